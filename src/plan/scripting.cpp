// Turns a tape of small entries into scripts: an instruction for each entry, with the temporaries
// in equal cells of one scratch buffer.
#include "plan/scripting.hpp"

#include "core/dtype.hpp"
#include "plan/placement.hpp"

namespace ndgpu {
namespace {

constexpr int64_t largest_map = 1 << 16;
/// A longer one is split into chunks when it is compiled, which changes the order of its terms.
constexpr int64_t longest_reduction = 1 << 14;
/// So that a stride fits in 32 bits.
constexpr int64_t largest_storage = 1 << 30;
constexpr int64_t most_scratch_bytes = 16 << 20;
/// A launch takes about as long as this many instructions.
constexpr int64_t launch_cost = 8;

/// The entry's dtype other than bool, or bool if it has none; nothing if it has several.
std::optional<DType> only_dtype(const Entry& entry) {
  DType only = entry.dtype != bool_ ? entry.dtype : entry.out.dtype;
  for (const Access& input : entry.inputs()) {
    if (only == bool_) only = input.dtype;
    if (input.kind == AccessKind::index || (input.dtype != bool_ && input.dtype != only)) return {};
  }
  if (is_half(only) || is_complex(only)) return {};
  return entry.out.dtype == bool_ || entry.out.dtype == only ? std::optional(only) : std::nullopt;
}

class Scripter {
 public:
  Scripter(const Tape& tape, const PlanLimits& limits)
      : tape_(tape), limits_(limits), homes_(tape.storages.size(), none) {}

  std::optional<ScriptPlan> run() {
    const Liveness liveness = find_liveness(tape_);
    if (!measure(liveness)) return {};
    for (int storage = 0; storage < std::ssize(homes_); ++storage) {
      const TapeStorage& it = tape_.storages[storage];
      if (!it.exists && !it.kept) continue;
      homes_[storage] = static_cast<int>(regions_.size());
      regions_.push_back({static_cast<int>(plan_.buffers.size())});
      plan_.buffers.push_back(
          {it.size * itemsize(it.dtype), it.exists ? storage : none, it.kept ? storage : none});
    }
    scratch_ = static_cast<int>(plan_.buffers.size());
    int64_t instructions = 0;
    int64_t partial_writes = 0;
    for (int position = 0; position < std::ssize(tape_.entries); ++position) {
      if (!liveness.needed[position]) continue;
      const Entry& entry = tape_.entries[position];
      if (homes_[entry.out.source] == none) homes_[entry.out.source] = take_cell();
      if (scratch_bytes_ > most_scratch_bytes || !add(entry)) return {};
      Script& script = plan_.scripts.back();
      if (script.instructions.size() == 1) script.first_entry = position;
      script.last_entry = position;
      for (const Access& input : entry.inputs()) {
        if (input.kind == AccessKind::array && liveness.last_use[input.source] == position) {
          free_cell(input.source);
        }
      }
      instructions += 1;
      partial_writes += covers_storage(entry, tape_) ? 0 : 1;
    }
    if (scratch_bytes_ != 0) plan_.buffers.push_back({scratch_bytes_});
    // As kernels, each write in place would be about one launch.
    plan_.piecemeal = partial_writes >= 8 && std::ssize(plan_.scripts) < 2 * partial_writes;
    plan_.beats_kernels = plan_.piecemeal && std::max(instructions / launch_cost,
                                                      std::ssize(plan_.scripts)) < partial_writes;
    return std::move(plan_);
  }

 private:
  /// A storage's own buffer, or a cell of the scratch buffer.
  struct Region {
    int buffer = none;
    int64_t start = 0;
    // How the last script to touch it did so.
    int script = none;
    bool written = false;
    /// Whether that was not always through `view`, as `dtype`.
    bool varied = false;
    const Layout* view = nullptr;
    DType dtype = bool_;
  };

  /// Sizes the cells, unless an entry is too large.
  bool measure(const Liveness& liveness) {
    for (int position = 0; position < std::ssize(tape_.entries); ++position) {
      if (!liveness.needed[position]) continue;
      const Entry& entry = tape_.entries[position];
      const TapeStorage& result = tape_.storages[entry.out.source];
      const int64_t count = tape_.views[entry.out.view].size();
      const bool reduces = entry.primitive == Primitive::reduce;
      if (entry.primitive != Primitive::map && !reduces) return false;
      if (is_rare(entry.op) || (reduces && entry.input_count == 3)) return false;
      bool punned = false;
      for_each_array(entry, [&](const Access& it, int) {
        punned |= it.dtype != tape_.storages[it.source].dtype;
      });
      if (punned) return false;
      if (reduces ? result.size != 1 || count > longest_reduction : count > largest_map)
        return false;
      if (result.exists || result.kept) continue;
      cell_bytes_ = std::max(cell_bytes_, round_up(result.size * itemsize(result.dtype), 16));
    }
    return std::ranges::all_of(tape_.storages,
                               [](const TapeStorage& it) { return it.size <= largest_storage; });
  }

  int take_cell() {
    if (free_cells_.empty()) {
      regions_.push_back({scratch_, std::exchange(scratch_bytes_, scratch_bytes_ + cell_bytes_)});
      return static_cast<int>(regions_.size()) - 1;
    }
    const int cell = free_cells_.back();
    free_cells_.pop_back();
    return cell;
  }

  void free_cell(int storage) {
    if (homes_[storage] == none || regions_[homes_[storage]].buffer != scratch_) return;
    free_cells_.push_back(std::exchange(homes_[storage], none));
  }

  /// Calls `visit` with each of the entry's arrays, and its number among the operands.
  template <class Visit>
  static void for_each_array(const Entry& entry, const Visit& visit) {
    visit(entry.out, 0);
    for (int i = 0; i < entry.input_count; ++i) {
      if (entry.in[i].kind == AccessKind::array) visit(entry.in[i], i + 1);
    }
  }

  /// Sets the count and strides, unless the axes cannot be merged into rows and columns.
  bool lay_out(const Entry& entry, ScriptInstruction& instruction) const {
    const Layout& guide =
        tape_.views[entry.primitive == Primitive::reduce ? entry.in[0].view : entry.out.view];
    instruction.count = instruction.columns = static_cast<std::int32_t>(guide.size());
    if (instruction.count == 1) return true;
    // Maps all go in C order, so that one view always gives an element to the same work item.
    const Dims axes = entry.primitive == Primitive::reduce ? plan::nested_axes(guide, ~Mask{0})
                                                           : first_integers(guide.rank());
    auto stride = &ScriptOperand::column_stride;
    int64_t run = 1;
    for (int i = axes.size() - 1; i >= 0; --i) {
      if (guide.shape[axes[i]] == 1) continue;
      bool continues = true;
      for_each_array(entry, [&](const Access& access, int operand) {
        continues &= tape_.views[access.view].strides[axes[i]] ==
                     instruction.operands[operand].*stride * run;
      });
      if (run > 1 && !continues) {
        if (stride == &ScriptOperand::row_stride) return false;
        stride = &ScriptOperand::row_stride;
        instruction.columns = static_cast<std::int32_t>(std::exchange(run, 1));
      }
      for_each_array(entry, [&](const Access& access, int operand) {
        if (run == 1)
          instruction.operands[operand].*stride = tape_.views[access.view].strides[axes[i]];
      });
      run *= guide.shape[axes[i]];
    }
    return true;
  }

  /// Notes the entry's accesses as part of the last script. Returns whether one work item would
  /// then touch what another writes.
  bool note_accesses(const Entry& entry) {
    const int script = static_cast<int>(plan_.scripts.size()) - 1;
    bool crosses = entry.primitive == Primitive::reduce;
    for_each_array(entry, [&](const Access& access, int operand) {
      Region& it = regions_[homes_[access.source]];
      const Layout& view = tape_.views[access.view];
      if (it.script != script)
        it = {it.buffer, it.start, script, false, false, &view, access.dtype};
      it.written |= operand == 0;
      it.varied = it.varied || it.dtype != access.dtype ||
                  (it.view != &view && !same_elements(*it.view, view));
      crosses |= it.written && it.varied;
    });
    return crosses;
  }

  /// The script that is to run the entry: the last one, if it can.
  Script& script_for(const Entry& entry, DType dtype, int64_t groups) {
    if (!plan_.scripts.empty()) {
      Script& last = plan_.scripts.back();
      crosses_ |= note_accesses(entry);
      if ((dtype == bool_ || last.dtype == bool_ || last.dtype == dtype) &&
          std::ssize(last.instructions) < limits_.script_length &&
          std::ssize(last.buffers) + entry.input_count < script_buffers &&
          (!crosses_ || std::max(last.groups, groups) == 1)) {
        return last;
      }
    }
    plan_.scripts.emplace_back().instructions.reserve(
        std::min<size_t>(limits_.script_length, tape_.entries.size()));
    crosses_ = note_accesses(entry);
    return plan_.scripts.back();
  }

  bool add(const Entry& entry) {
    ScriptInstruction instruction;
    const auto dtype = only_dtype(entry);
    if (!dtype || !lay_out(entry, instruction)) return false;
    instruction.code = script_code(entry.op, entry.dtype == bool_);
    int64_t groups = ceil_div(instruction.count, limits_.full_group);
    if (entry.primitive == Primitive::reduce) {
      groups = 1;
      instruction.lanes = instruction.count <= plan::short_fold
                              ? 1
                              : std::min(limits_.full_group, power_of_two_above(instruction.count));
    }
    Script& script = script_for(entry, *dtype, groups);
    if (*dtype != bool_) script.dtype = *dtype;
    script.costly |= is_costly(entry.op);
    script.groups = std::max(script.groups, groups);

    instruction.places.fill(script_buffers);
    for_each_array(entry, [&](const Access& access, int operand) {
      const Region& region = regions_[homes_[access.source]];
      const auto found = std::ranges::find(script.buffers, region.buffer);
      instruction.places[operand] = found - script.buffers.begin();
      if (found == script.buffers.end()) script.buffers.push_back(region.buffer);
      instruction.operands[operand].first =
          (region.start >> log2_of(itemsize(access.dtype))) + tape_.views[access.view].offset;
    });
    instruction.places[0] += entry.out.dtype == bool_ ? bool_place : 0;
    for (int i = 0; i < entry.input_count; ++i) {
      const Access& input = entry.in[i];
      instruction.places[i + 1] += input.dtype == bool_ ? bool_place : 0;
      if (input.kind == AccessKind::scalar)
        instruction.operands[i + 1].first = tape_.scalars[input.source][0];
    }
    script.instructions.push_back(instruction);
    return true;
  }

  const Tape& tape_;
  const PlanLimits& limits_;
  ScriptPlan plan_;
  /// Each storage's region, while it has one.
  std::vector<int> homes_;
  std::vector<Region> regions_;
  std::vector<int> free_cells_;
  int scratch_ = none;
  int64_t cell_bytes_ = 0;
  int64_t scratch_bytes_ = 0;
  /// Whether work items of the last script depend on each other.
  bool crosses_ = false;
};

}  // namespace

std::optional<ScriptPlan> make_scripts(const Tape& tape, const PlanLimits& limits) {
  if (limits.script_length == 0) return {};
  return Scripter(tape, limits).run();
}

}  // namespace ndgpu
