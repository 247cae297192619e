// Gives each stored slot a buffer, reusing those whose contents are no longer needed.
#include "plan/buffers.hpp"

#include <map>

namespace ndgpu::plan {
namespace {

class Assigner {
 public:
  Assigner(std::span<const Slot> slots, std::span<KernelIr> kernels)
      : slots_(slots),
        kernels_(kernels),
        last_use_(slots.size(), none),
        buffer_of_(slots.size(), none) {}

  std::vector<PlanBuffer> run() {
    for (int step = 0; step < std::ssize(kernels_); ++step) {
      for (const int slot : kernels_[step].buffers) last_use_[slot] = step;
    }
    for (int slot = 0; slot < std::ssize(slots_); ++slot) {
      if (slots_[slot].source == none) continue;
      buffer_of_[slot] = std::ssize(buffers_);
      buffers_.push_back({slots_[slot].bytes(), slots_[slot].source, slots_[slot].destination});
      if (dies_at(slot, none)) free_.emplace(slots_[slot].bytes(), buffer_of_[slot]);
    }
    for (int step = 0; step < std::ssize(kernels_); ++step) assign(kernels_[step], step);
    return std::move(buffers_);
  }

 private:
  bool dies_at(int slot, int step) const {
    return last_use_[slot] == step && slots_[slot].destination == none;
  }

  void assign(KernelIr& kernel, int step) {
    for (const Store& store : kernel.stores) {
      const int slot = kernel.buffers[kernel.operands[store.operand].buffer];
      if (buffer_of_[slot] != none) continue;
      const int donor = find_donor(kernel, kernel.operands[store.operand], step);
      if (donor != none) {
        buffer_of_[slot] = buffer_of_[kernel.buffers[donor]];
        merge(kernel, donor, kernel.operands[store.operand].buffer);
      } else {
        buffer_of_[slot] = take(slots_[slot]);
      }
      buffers_[buffer_of_[slot]].destination = slots_[slot].destination;
    }
    for (int& slot : kernel.buffers) {
      const int buffer = buffer_of_[slot];
      if (dies_at(slot, step)) free_.emplace(buffers_[buffer].bytes, buffer);
      slot = buffer;
    }
  }

  /// A buffer of the kernel that dies there, and is only read at the element being stored.
  int find_donor(const KernelIr& kernel, const KernelOperand& store, int step) const {
    const Slot& result = slots_[kernel.buffers[store.buffer]];
    if (kernel.routine || store.indirect || store.dtype != result.dtype ||
        kernel.iterations(store.address.loops()) != result.size)
      return none;
    // An idle lane reads another's elements, and must not gather by what has replaced them, nor
    // give that to a snippet.
    if (kernel.pass_count() > 0 && (!kernel.snippets.empty() ||
                                    std::ranges::any_of(kernel.operands, &KernelOperand::indirect)))
      return none;
    for (int buffer = 0; buffer < std::ssize(kernel.buffers); ++buffer) {
      const int slot = kernel.buffers[buffer];
      if (!dies_at(slot, step) || buffer_of_[slot] == none) continue;
      if (slots_[slot].dtype != result.dtype || slots_[slot].size != result.size) continue;
      const bool in_step = std::ranges::all_of(kernel.operands, [&](const KernelOperand& it) {
        return it.buffer != buffer ||
               (it.address == store.address && !it.indirect && it.dtype == store.dtype);
      });
      if (in_step && !kernel.writes(buffer)) return buffer;
    }
    return none;
  }

  /// A kernel's buffers never alias, so a donor and its heir become one.
  static void merge(KernelIr& kernel, int donor, int heir) {
    for (KernelOperand& operand : kernel.operands) {
      if (operand.buffer == donor) operand.buffer = heir;
      if (operand.buffer > donor) operand.buffer -= 1;
    }
    kernel.buffers.erase(kernel.buffers.begin() + donor);
  }

  /// A free buffer of about the right size, or a new one. A result must fit closely, since it
  /// keeps its buffer; one that is not yet allocated can still grow.
  int take(const Slot& slot) {
    const int64_t bytes = slot.bytes();
    auto found = free_.lower_bound(bytes);
    if (found == free_.end() ||
        found->first - bytes > (slot.destination == none ? bytes : bytes / 8)) {
      found = found == free_.begin() ? free_.end() : std::prev(found);
      const bool grows = found != free_.end() && found->first >= bytes / 2 &&
                         buffers_[found->second].source == none;
      if (!grows) {
        buffers_.push_back({bytes});
        return static_cast<int>(buffers_.size()) - 1;
      }
      buffers_[found->second].bytes = bytes;
    }
    return free_.extract(found).mapped();
  }

  std::span<const Slot> slots_;
  std::span<KernelIr> kernels_;
  std::vector<int> last_use_;
  std::vector<int> buffer_of_;
  std::vector<PlanBuffer> buffers_;
  std::multimap<int64_t, int> free_;
};

}  // namespace

std::vector<PlanBuffer> assign_buffers(std::span<const Slot> slots, std::span<KernelIr> kernels) {
  return Assigner(slots, kernels).run();
}

}  // namespace ndgpu::plan
