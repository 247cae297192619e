// Simulates the memory use of eager execution, and bisects tapes by it.
#include "plan/partition.hpp"

namespace ndgpu {
namespace {

/// Bytes in use relative to the start of the tape. They are doubles because arrays that are never
/// stored can add up to more than 2^63.
struct EagerUsage {
  double during_entry = 0;
  double after_entry = 0;
};

/// Returns an element for each needed entry.
std::vector<EagerUsage> simulate_eager_execution(const Tape& tape, const Liveness& liveness) {
  std::vector<bool> is_allocated(tape.storages.size());
  double live_bytes = 0;
  const auto set_allocated = [&](size_t number, bool allocated) {
    if (is_allocated[number] == allocated) return;
    is_allocated[number] = allocated;
    const TapeStorage& storage = tape.storages[number];
    live_bytes +=
        (allocated ? 1 : -1) * static_cast<double>(storage.size) * itemsize(storage.dtype);
  };
  for (size_t number = 0; number < tape.storages.size(); ++number) {
    is_allocated[number] = tape.storages[number].exists;
    if (!tape.storages[number].kept && liveness.last_use[number] == none)
      set_allocated(number, false);
  }
  std::vector<EagerUsage> usage;
  for (int index = 0; index < std::ssize(tape.entries); ++index) {
    if (!liveness.needed[index]) continue;
    const Entry& entry = tape.entries[index];
    set_allocated(entry.out.source, true);
    const double during_entry = live_bytes;
    for (const Access& input : tape.inputs(entry)) {
      if (input.kind == AccessKind::array && liveness.last_use[input.source] == index &&
          !tape.storages[input.source].kept)
        set_allocated(input.source, false);
    }
    usage.push_back({during_entry, live_bytes});
  }
  return usage;
}

}  // namespace

double compute_excess_bytes(const Tape& tape, const Plan& plan, const PlanLimits& limits) {
  double plan_bytes = 0;
  for (const PlanBuffer& buffer : plan.buffers)
    plan_bytes += buffer.source == none ? static_cast<double>(buffer.bytes) : 0;
  double eager_peak = 0;
  for (const EagerUsage& usage : simulate_eager_execution(tape, find_liveness(tape)))
    eager_peak = std::max(eager_peak, usage.during_entry);
  // Eager execution needs a sort's scratch buffers too.
  double scratch_peak = 0;
  for (const KernelIr& kernel : plan.kernels) {
    const auto* sorting = kernel.routine ? std::get_if<Sorting>(&*kernel.routine) : nullptr;
    if (sorting == nullptr) continue;
    double scratch_bytes = 0;
    for (const int64_t bytes : limits.sort_scratch(*sorting, limits))
      scratch_bytes += static_cast<double>(bytes);
    scratch_peak = std::max(scratch_peak, scratch_bytes);
  }
  return plan_bytes - eager_peak - scratch_peak;
}

TapePartition::TapePartition(const Tape& tape) : tape_(tape), liveness_(find_liveness(tape)) {
  for (int index = 0; index < std::ssize(tape.entries); ++index) {
    if (liveness_.needed[index]) needed_entries_.push_back(index);
  }
  for (const EagerUsage& usage : simulate_eager_execution(tape, liveness_))
    live_bytes_.push_back(usage.after_entry);
  current_ = {0, needed_entries_.size()};
}

bool TapePartition::is_dead(int storage) const {
  return liveness_.last_use[storage] == none && !tape_.storages[storage].kept;
}

void TapePartition::bisect() {
  const auto [begin, end] = current_;
  const size_t count = end - begin;
  if (count < 2) {
    if (count == 1) remaining_.push_back(current_);
    return;
  }
  // Among the middle half, so that the recursion's depth is logarithmic.
  const size_t margin = std::max<size_t>(count / 4, 1);
  const auto rank_split = [&](size_t split) {
    return std::pair(live_bytes_[split - 1], std::max(split - begin, end - split));
  };
  size_t best = begin + margin;
  for (size_t split = best + 1; split <= end - margin; ++split) {
    if (rank_split(split) < rank_split(best)) best = split;
  }
  remaining_.push_back({best, end});
  remaining_.push_back({begin, best});
}

bool TapePartition::advance() {
  if (remaining_.empty()) return false;
  current_ = remaining_.back();
  remaining_.pop_back();
  return true;
}

Tape TapePartition::make_tape(std::vector<int>& storages) const {
  const auto indices =
      std::span(needed_entries_).subspan(current_.begin, current_.end - current_.begin);
  Tape part = extract_entries(tape_, indices, storages);
  for (size_t number = 0; number < storages.size(); ++number)
    part.storages[number].kept |= liveness_.last_use[storages[number]] > indices.back();
  return part;
}

}  // namespace ndgpu
