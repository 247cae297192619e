// How a kernel's loops are laid over a GPU, as far as that is compiled into its code. Sizes,
// strides and offsets are not: they are arguments.
#pragma once

#include <string>
#include <vector>

#include "driver/gpu_driver.hpp"
#include "gpu/tiling.hpp"

namespace ndgpu::gpu {

/// One work item takes `unroll` of a loop's iterations together, in evenly spaced runs of `run`
/// neighbours. A run can be moved in one access, and the next work item has the next run.
struct LoopShape {
  std::uint8_t unroll = 1;
  std::uint8_t run = 1;
  /// Whether that is all of them, so the extent is a constant.
  bool whole = false;
  /// Whether the extent is a multiple of `unroll`, so that every copy exists.
  bool exact = false;
  /// Whether the last work item starts early, so that every copy exists. It stores only its own.
  bool overlaps = false;
};

struct OperandShape {
  /// The loops along which its stride is not 0, and those along which it is 1.
  Mask moves = 0;
  Mask unit = 0;
  /// The operand whose offset it shares, so that the same element has the same address in the code.
  std::int32_t twin = 0;
  /// It is moved `pack` aligned elements at a time along this loop.
  std::int16_t packed_loop = none;
  std::int16_t pack = 1;
};

struct Schedule {
  std::vector<LoopShape> loops;
  std::vector<OperandShape> operands;
  /// For each operand and loop, the place in this list of the stride that it shares.
  std::vector<std::int32_t> stride_twins;
  /// The most work items in a group, and whether there are always that many.
  int group = 0;
  bool full_groups = false;
  /// Whether every pass is one trip over the same row, which stays in registers between them. The
  /// row is then a whole number of runs.
  bool holds_rows = false;
  /// Whether it reduces the columns of a table that is so small that a group may take just one.
  bool small_table = false;
  /// Two outer loops that work items cover in square tiles, when operands disagree on layout.
  int tile_x = none;
  int tile_y = none;
  /// Whether each group scans a chunk of a row, and learns from the others what comes before it.
  bool looks_back = false;
  /// Whether a scatter adds into a table in group memory, which each group adds to the target
  /// once it has done all of its items.
  bool tallies = false;
  /// Whether one work item does a whole scatter, because the device has no atomic operation for it.
  bool scatters_serially = false;
  /// Set for a contraction that groups compute in tiles.
  std::optional<Tiling> tiling;
  /// Whether indices need 64 bits.
  bool wide = false;

  /// The loops that are counted at run time.
  Mask counted(Mask among) const;
  /// The runs of `loop` that each of its trips covers.
  int piece_of(int loop) const {
    return tiling && tiling->sides[0].loops[0] == loop ? std::max(tiling->sides[0].piece, 1) : 1;
  }
  /// How many copies of a value's code there are, if it varies with these loops.
  int64_t copies(Mask among) const;
};

/// Work items in each direction of a tile.
inline constexpr int64_t tile_side = 16;

inline constexpr int usual_group = 256;
/// The trips of each work item in a group that looks back. Its chunk should stay in the cache.
inline constexpr int64_t look_back_steps = 4;
/// The group memory that OpenCL promises.
inline constexpr int64_t tally_bytes = 32 << 10;

/// The items of a serial scatter in one launch, which keeps it far below a GPU watchdog's timeout.
inline constexpr int64_t serial_batch_size = 1 << 14;

/// The size of a group that works alone.
inline int full_group(const GpuInfo& gpu) {
  return static_cast<int>(std::min<int64_t>(
      power_of_two_below(std::min(gpu.largest_group, gpu.group_bytes / 32)), 1024));
}

Schedule make_schedule(const KernelIr& kernel, const PlanLimits& limits, const GpuInfo& gpu);
/// How many steps `loop` is counted in: tiles, for a tiled one.
int64_t trips(const KernelIr& kernel, const Schedule& schedule, int loop);
/// The product of the trips of a scope's loops.
int64_t scope_trips(const KernelIr& kernel, const Schedule& schedule, int scope);
/// About how many instructions the values that vary with any of `loops` come to.
int64_t code_size(const KernelIr& kernel, const Schedule& schedule, Mask loops);
/// Equal for two kernels exactly when their source is.
std::string structure_key(const KernelIr& kernel, const Schedule& schedule);

}  // namespace ndgpu::gpu
