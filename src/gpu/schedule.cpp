// Chooses which loops to unroll, which accesses to widen, and when to tile.
#include "gpu/schedule.hpp"

#include <cstdlib>

#include "core/dtype.hpp"
#include "core/lru_cache.hpp"

namespace ndgpu::gpu {
namespace {

constexpr int vector_bytes = 16;
constexpr int64_t tiny_extent = 16;
/// Below this many iterations a kernel takes about as long as its launch, however it is written.
/// It then gets the most general code, which serves the most sizes and layouts.
constexpr int64_t worth_specialising = 1 << 16;
/// Limits on `code_size`, which compile time follows.
constexpr int64_t most_for_vectors = 1000;
constexpr int64_t most_for_rows = 2000;
constexpr int64_t most_for_constants = 3000;
/// The elements of a row that one work item holds.
constexpr int held_elements = 16;

/// Whether `kernel` is a scatter that combines elements wider than the device's atomic operations.
/// A 64-bit integer sum needs only 32-bit ones; see skeletons/scatter_carry.h.
bool lacks_atomics(const KernelIr& kernel, const GpuInfo& gpu) {
  const Store& store = kernel.stores.front();
  const auto op = static_cast<Op>(store.op);
  if (store.displacement == none || op == Op::copy) return false;
  const DType dtype = kernel.operands[store.operand].dtype;
  return itemsize(dtype) > (gpu.has_int64_atomics ? 8 : 4) && (op != Op::add || !is_integer(dtype));
}

class Scheduler {
 public:
  Scheduler(const KernelIr& kernel, const PlanLimits& limits, const GpuInfo& gpu)
      : kernel_(kernel),
        limits_(limits),
        largest_group_(limits.full_group),
        outer_(kernel.outer_loops() & ~Mask{kernel.chunked ? 1U : 0U}),
        large_(kernel.chunked || saturating_product(kernel.iterations(outer_),
                                                    kernel.longest_pass()) >= worth_specialising) {
    schedule_.loops.resize(kernel.extents.size());
    schedule_.operands.reserve(kernel.operands.size());
    schedule_.stride_twins.reserve(kernel.operands.size() * kernel.extents.size());
    schedule_.group = std::min<int64_t>(usual_group, largest_group_);
    schedule_.scatters_serially = lacks_atomics(kernel, gpu);
    large_ &= !schedule_.scatters_serially;
  }

  Schedule run() {
    if (large_) schedule_.tiling = make_tiling(kernel_, limits_);
    if (schedule_.tiling) {
      shape_tiles(*schedule_.tiling);
    } else if (!large_ || !slide_windows()) {
      shape_loops();
    }
    for (const KernelOperand& operand : kernel_.operands) add_operand(operand);
    schedule_.wide = is_wide();
    return std::move(schedule_);
  }

 private:
  void shape_loops() {
    if (large_ && !kernel_.scans) specialise_tiny_loops();
    if (kernel_.pass_count() > 0) {
      shape_passes();
    } else if (large_ && adds_into_few()) {
      schedule_.tallies = schedule_.full_groups = true;
      vectorise(outer_);
    } else if (large_ && !tile() && !stack_rows()) {
      vectorise(outer_);
    }
  }

  /// Gives `loops` the shape, unless the code would grow past `limit`.
  bool try_shape(Mask loops, LoopShape shape, int64_t limit) {
    for (const int loop : Members(loops)) {
      if (shape.whole) shape.unroll = shape.run = kernel_.extents[loop];
      schedule_.loops[loop] = shape;
    }
    if (code_size(kernel_, schedule_, loops) <= limit) return true;
    for (const int loop : Members(loops)) schedule_.loops[loop] = {};
    return false;
  }

  void shape_tiles(const Tiling& tiling) {
    const auto run = static_cast<std::uint8_t>(tiling.run);
    for (const int64_t loop : {tiling.sides[0].loops[0], tiling.sides[1].loops[0], tiling.sum[0]})
      schedule_.loops[loop] = {run, run, false, kernel_.extents[loop] % run == 0};
    schedule_.group = tiling.sides[0].lanes * tiling.sides[1].lanes * tiling.slices;
    schedule_.full_groups = true;
  }

  /// Where a sum's loop and an outer one step through an operand alike, as in a convolution, a work
  /// item takes several results, whose windows share most of their loads.
  bool slide_windows() {
    constexpr int64_t widest_window = 64;
    if (kernel_.chunked || kernel_.scopes.size() != 2 || !contracts()) return false;
    int64_t longest_step = 0;
    for (const KernelOperand& operand : kernel_.operands) {
      for (const int outer : Members(operand.address.loops() & outer_)) {
        for (const int inner : Members(kernel_.scopes.back().loops)) {
          const int64_t step = operand.address.stride(outer);
          if (step != operand.address.stride(inner) || std::abs(step) <= longest_step ||
              kernel_.extents[outer] < 32 || kernel_.extents[inner] > widest_window) {
            continue;
          }
          longest_step = std::abs(step);
          window_ = {outer, inner};
        }
      }
    }
    if (longest_step == 0 || !try_shape(bit(window_[1]), {.whole = true}, most_for_constants))
      return false;
    try_shape(bit(window_[0]), {8, 8, false, false, true}, most_for_constants);
    return true;
  }

  bool adds_into_few() const {
    const Store& store = kernel_.stores.front();
    const KernelOperand& target = kernel_.operands[store.operand];
    // A 16-bit float is rounded after each addition to the target, which partial sums would change.
    const bool has_table =
        is_integer(target.dtype) || target.dtype == float32 || target.dtype == float64;
    return !limits_.is_cramped && store.op == static_cast<int>(Op::add) && has_table &&
           target.reach * itemsize(target.dtype) <= tally_bytes &&
           target.reach * 64 <= kernel_.iterations(outer_);
  }

  void shape_passes() {
    const Grain grain = kernel_.grain();
    if (kernel_.scans) {
      shape_scan(grain);
    } else if (kernel_.outer_loops() == 0) {
      // Term i goes to lane i, counted round the group, whatever is fused with the reduction. So
      // the interpreter can give the same bits.
      schedule_.group = largest_group_;
      schedule_.full_groups = true;
    } else if (grain == Grain::columns) {
      schedule_.small_table = !kernel_.chunked && limits_.is_small_table(kernel_.iterations(outer_),
                                                                         kernel_.longest_pass());
      if (!schedule_.small_table) vectorise(outer_);
    } else if (grain == Grain::cached) {
      share_loads();
    } else if (!hold_rows()) {
      for (const Scope& scope : kernel_.scopes) {
        if (scope.kind == ScopeKind::pass) vectorise(scope.loops);
      }
    }
  }

  /// Each work item adds up a run of its own, so that the lanes need to meet less often.
  void shape_scan(Grain grain) {
    const Store& store = kernel_.stores.front();
    const Value& fold = kernel_.values[store.value];
    const int loop = highest(kernel_.pass_loops());
    schedule_.looks_back = schedule_.full_groups =
        limits_.shares_scans && !kernel_.is_ordered() &&
        kernel_.operands[store.operand].address.stride(loop) == 1 &&
        kernel_.values[fold.argument[1]].kind == ValueKind::scalar &&
        kernel_.extents[loop] >= 1 << 14 && kernel_.iterations(outer_) < 1024;
    if (grain == Grain::columns && !schedule_.looks_back) vectorise(outer_);
    const std::uint8_t run =
        grain == Grain::columns ? 4 : std::clamp(vector_bytes / itemsize(fold.dtype), 2, 8);
    if (kernel_.extents[loop] >= 4 * run) try_shape(bit(loop), {run, run}, most_for_vectors);
  }

  /// Gives each work item several results, which share each load of the data that all of them read.
  void share_loads() {
    const int loop = longest(outer_);
    if (loop == none || kernel_.extents[loop] < 4096) return;
    int64_t own_loads = 0;
    for (const KernelOperand& it : kernel_.operands) {
      if (it.address.stride(loop) != 0) own_loads += schedule_.copies(it.address.loops());
    }
    if (own_loads > 8 || !try_shape(bit(loop), {4}, most_for_vectors))
      try_shape(bit(loop), {2}, most_for_vectors);
  }

  /// Reads a row once for all the passes over it, if a group's registers have room.
  bool hold_rows() {
    const Mask loops = kernel_.pass_loops();
    if (kernel_.pass_count() < 2 || std::popcount(loops) != kernel_.pass_count()) return false;
    const int64_t length = kernel_.longest_pass();
    int run = held_elements;
    for (const int loop : Members(loops)) {
      if (kernel_.extents[loop] != length) return false;
      run = std::min(run, std::max(aligned_run(loop), 1));
    }
    if (length % run != 0) run = 1;
    const int64_t lanes = ceil_div(length, held_elements);
    const int64_t most_lanes = std::min<int64_t>(largest_group_, 4096 / std::max(widest(loops), 4));
    const LoopShape shape{static_cast<std::uint8_t>(held_elements), static_cast<std::uint8_t>(run)};
    if (lanes > most_lanes || !try_shape(loops, shape, most_for_rows)) return false;
    if (lanes > schedule_.group) schedule_.group = power_of_two_below(most_lanes);
    return schedule_.full_groups = schedule_.holds_rows = true;
  }

  void specialise_tiny_loops() {
    for (const Scope& scope : kernel_.scopes) {
      if (scope.kind != ScopeKind::serial || kernel_.iterations(scope.loops) > tiny_extent)
        continue;
      try_shape(scope.loops, {.whole = true}, most_for_constants);
    }
    for (const int loop : Members(outer_)) {
      const bool tiny = kernel_.extents[loop] * schedule_.copies(outer_) <= tiny_extent;
      // The work items of a tiny product of matrices take a row each.
      const bool is_row = loop == highest(outer_) && contracts();
      if (tiny && (is_row || has_costly_invariant(loop)))
        try_shape(bit(loop), {.whole = true}, most_for_constants);
    }
  }

  bool contracts() const {
    return std::ranges::contains(kernel_.values, ValueKind::product, &Value::kind);
  }

  bool has_costly_invariant(int loop) const {
    for (int value = 0; value < std::ssize(kernel_.values); ++value) {
      const bool costly =
          kernel_.cost(value) >= 8 || kernel_.values[value].kind == ValueKind::reduce;
      if (costly && kernel_.varies[value] != 0 && !contains(kernel_.varies[value], loop))
        return true;
    }
    return false;
  }

  int longest(Mask loops) const {
    int best = none;
    for (const int loop : Members(schedule_.counted(loops))) {
      if (best == none || kernel_.extents[loop] >= kernel_.extents[best]) best = loop;
    }
    return best;
  }

  /// Whether runs of `count` along `loop` are contiguous and aligned.
  static bool packs(const Address& address, int loop, int64_t count) {
    if (address.stride(loop) != 1 || address.offset % count != 0) return false;
    for (const int other : Members(address.loops() & ~bit(loop))) {
      if (address.stride(other) % count != 0) return false;
    }
    return true;
  }

  /// The largest element of the buffers that move with any of `loops`.
  int widest(Mask loops) const {
    int bytes = 0;
    for (const KernelOperand& operand : kernel_.operands) {
      if (operand.buffer == none || (operand.address.loops() & loops) == 0) continue;
      bytes = std::max(bytes, itemsize(operand.dtype));
    }
    return bytes == 0 ? 4 : bytes;
  }

  /// How many iterations of `loop` make a vector, if every operand can be moved that way; else 0.
  int aligned_run(int loop) const {
    const int count = vector_bytes / widest(bit(loop));
    // The next work item should have the next element of a row that is gathered or scattered.
    const auto moves_singly = [&](const KernelOperand& it) {
      return it.indirect && it.address.stride(loop) != 0;
    };
    if (std::ranges::any_of(kernel_.operands, moves_singly)) return 0;
    const bool packed = std::ranges::all_of(kernel_.operands, [&](const KernelOperand& it) {
      return it.buffer == none || it.indirect || it.address.stride(loop) == 0 ||
             packs(it.address, loop, count);
    });
    return large_ && packed ? count : 0;
  }

  /// Gives each work item several iterations of one of `loops`, to keep more loads in flight.
  void vectorise(Mask loops) {
    const Mask counted = schedule_.counted(loops);
    if (counted == 0) return;
    if (counted != loops && contracts()) return;
    int loop = highest(counted);
    if (kernel_.extents[loop] < tiny_extent) loop = longest(loops);
    const int run = aligned_run(loop);
    for (std::uint8_t count = run != 0 ? run : 4; count > 1; count /= 2) {
      const LoopShape shape{count, std::clamp<std::uint8_t>(run, 1, count)};
      if (try_shape(bit(loop), shape, most_for_vectors)) return;
    }
  }

  /// Gives each work item of a stencil several rows, which find each other's loads in the cache.
  bool stack_rows() {
    const Mask counted = schedule_.counted(outer_);
    if (std::popcount(counted) < 2 || kernel_.extents[highest(counted)] < 32) return false;
    const int x = highest(counted);
    const int y = highest(counted & ~bit(x));
    const auto has_row_below = [&](const KernelOperand& a) {
      return std::ranges::any_of(kernel_.operands, [&](const KernelOperand& b) {
        const int64_t step = a.address.stride(y);
        const int64_t distance = b.address.offset - a.address.offset;
        return a.buffer != none && a.buffer == b.buffer && a.address.strides == b.address.strides &&
               step != 0 && (distance == step || distance == 2 * step);
      });
    };
    if (kernel_.extents[y] < tiny_extent || std::ranges::none_of(kernel_.operands, has_row_below))
      return false;
    return try_shape(bit(y), {4, 4}, most_for_vectors);
  }

  bool tile() {
    const Mask counted = schedule_.counted(outer_);
    if (std::popcount(counted) < 2 || kernel_.extents[highest(counted)] < tiny_extent) return false;
    const int x = highest(counted);
    for (const KernelOperand& operand : kernel_.operands) {
      if (operand.buffer == none || std::abs(operand.address.stride(x)) < tiny_extent) continue;
      for (const int y : Members(counted)) {
        if (std::abs(operand.address.stride(y)) != 1 || kernel_.extents[y] < tiny_extent) continue;
        // A row of a work item's square is one vector, or if it cannot be, half of one.
        const bool aligned = packs(kernel_.operands[kernel_.stores.front().operand].address, x,
                                   vector_bytes / widest(bit(x)));
        for (std::uint8_t side =
                 std::clamp(vector_bytes / widest(bit(x)) / (aligned ? 1 : 2), 1, 4);
             side > 0; side /= 2) {
          if (!try_shape(bit(x) | bit(y), {side, side}, most_for_vectors)) continue;
          schedule_.tile_x = x;
          schedule_.tile_y = y;
          return true;
        }
      }
    }
    return false;
  }

  /// The first operand that is `alike`, in a large kernel. In a small one, chance agreements would
  /// only multiply its variants.
  template <class Alike>
  int twin_of(const KernelOperand& operand, const Alike& alike) const {
    const KernelOperand* first = kernel_.operands.data();
    const bool shares = large_ || schedule_.holds_rows;
    return static_cast<int>((shares ? std::find_if(first, &operand, alike) : &operand) - first);
  }

  void add_operand(const KernelOperand& operand) {
    const Address& address = operand.address;
    OperandShape shape{.moves = address.loops()};
    shape.twin = twin_of(operand, [&](const KernelOperand& it) {
      return it.buffer == operand.buffer && it.address.offset == address.offset;
    });
    for (int loop = 0; loop < kernel_.loop_count(); ++loop) {
      const bool slides = loop == window_[1] && address.stride(loop) == address.stride(window_[0]);
      const int like = slides ? window_[0] : loop;
      const int twin = twin_of(operand, [&](const KernelOperand& it) {
        return it.address.stride(like) == address.stride(like);
      });
      schedule_.stride_twins.push_back(twin * kernel_.loop_count() + like);
      if (address.stride(loop) != 1) continue;
      shape.unit |= bit(loop);
      const int run = schedule_.loops[loop].overlaps ? 1 : schedule_.loops[loop].run;
      const int pack =
          std::min(run & -run, operand.buffer == none ? 4 : vector_bytes / itemsize(operand.dtype));
      if (operand.indirect || pack == 1 || !packs(address, loop, pack)) continue;
      shape.packed_loop = static_cast<std::int16_t>(loop);
      shape.pack = static_cast<std::int16_t>(pack);
    }
    schedule_.operands.push_back(shape);
  }

  bool is_wide() const {
    constexpr int64_t limit =
        (int64_t{1} << 31) - (1 << 22);  // Counters run a little past the end.
    for (int scope = 0; scope < std::ssize(kernel_.scopes); ++scope) {
      const int64_t count = kernel_.iterations(kernel_.scopes[scope].loops);
      if (std::max(count, scope_trips(kernel_, schedule_, scope)) > limit) return true;
    }
    return std::ranges::any_of(kernel_.operands, [&](const KernelOperand& operand) {
      return kernel_.last_element(operand) > limit;
    });
  }

  const KernelIr& kernel_;
  const PlanLimits& limits_;
  int64_t largest_group_;
  /// The outer loops, but for one that deals out chunks.
  Mask outer_;
  bool large_;
  /// The outer loop and the inner one of a sliding window.
  std::array<int, 2> window_{none, none};
  Schedule schedule_;
};

}  // namespace

Mask Schedule::counted(Mask among) const {
  for (const int loop : Members(among)) among &= loops[loop].whole ? ~bit(loop) : ~Mask{0};
  return among;
}

int64_t Schedule::copies(Mask among) const {
  int64_t count = 1;
  for (const int loop : Members(among)) count = saturating_product(count, loops[loop].unroll);
  return count;
}

Schedule make_schedule(const KernelIr& kernel, const PlanLimits& limits, const GpuInfo& gpu) {
  return Scheduler(kernel, limits, gpu).run();
}

int64_t trips(const KernelIr& kernel, const Schedule& schedule, int loop) {
  const bool tiled = loop == schedule.tile_x || loop == schedule.tile_y;
  return ceil_div(kernel.extents[loop],
                  schedule.loops[loop].unroll * (tiled ? tile_side : schedule.piece_of(loop)));
}

int64_t scope_trips(const KernelIr& kernel, const Schedule& schedule, int scope) {
  int64_t count = scope == outer_scope && schedule.tile_x != none ? tile_side * tile_side : 1;
  for (const int loop : Members(kernel.scopes[scope].loops)) {
    count = saturating_product(count, trips(kernel, schedule, loop));
  }
  return count;
}

int64_t code_size(const KernelIr& kernel, const Schedule& schedule, Mask loops) {
  int64_t size = 0;
  for (int value = 0; value < std::ssize(kernel.values); ++value) {
    const Value& it = kernel.values[value];
    const Mask varies =
        kernel.varies[value] | (it.kind == ValueKind::reduce ? kernel.scopes[it.source].loops : 0);
    if ((varies & loops) == 0) continue;
    size = saturating_sum(size, saturating_product(kernel.cost(value), schedule.copies(varies)));
  }
  return size;
}

std::string structure_key(const KernelIr& kernel, const Schedule& schedule) {
  std::string key;
  key.reserve(64 + sizeof(Value) * kernel.values.size() + 32 * kernel.operands.size());
  append_key(key, std::array<int64_t, 15>{schedule.tiling ? 1 : 0, schedule.looks_back ? 1 : 0,
                                          schedule.tallies ? 1 : 0, kernel.scans ? 1 : 0,
                                          kernel.loop_count(), std::ssize(kernel.scopes),
                                          std::ssize(kernel.operands), std::ssize(kernel.values),
                                          std::ssize(kernel.stores), kernel.chunked ? 1 : 0,
                                          schedule.tile_x, schedule.tile_y, schedule.wide ? 1 : 0,
                                          schedule.group, schedule.holds_rows ? 1 : 0});
  for (const Scope& scope : kernel.scopes) {
    append_key(key, scope.kind);
    append_key(key, scope.loops);
  }
  for (const KernelOperand& operand : kernel.operands) {
    append_key(key, operand.buffer);
    append_key(key, operand.dtype);
  }
  if (const auto& tiling = schedule.tiling) {
    append_key(key, tiling->depth);
    append_key<int64_t>(key, tiling->sum);
    append_key<int64_t>(key, tiling->batch);
    for (const TileSide& side : tiling->sides) {
      append_key(
          key, std::array{side.factor, side.lanes, side.each, side.piece, side.along_sum ? 1 : 0});
      append_key<int64_t>(key, side.loops);
    }
  }
  for (const Snippet* snippet : kernel.snippets) {
    append_key(key, 2 * snippet->text.size() + (snippet->ordered ? 1 : 0));
    key += snippet->text;
  }
  append_key<Value>(key, kernel.values);
  append_key<Store>(key, kernel.stores);
  append_key<LoopShape>(key, schedule.loops);
  append_key<OperandShape>(key, schedule.operands);
  append_key<std::int32_t>(key, schedule.stride_twins);
  return key;
}

}  // namespace ndgpu::gpu
