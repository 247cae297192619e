// How a contraction is cut into tiles; see skeletons/contraction.h.
#pragma once

#include "ir/backend.hpp"

namespace ndgpu::gpu {

/// How many of the largest groups a unit's registers should have room for.
inline constexpr int resident_tiles = 3;

/// A tile's extent along the loops of one factor. Loops are counted in runs along the innermost.
struct TileSide {
  int factor = none;
  /// Innermost first.
  Dims loops;
  int64_t runs = 0;
  /// The work items along it, and the runs that each takes.
  int lanes = 1;
  int each = 1;
  /// If not 0, only this many runs of the first loop are innermost. The rest follow the second
  /// loop.
  int piece = 0;
  /// Whether the factor lies along the sum in memory, rather than along these loops.
  bool along_sum = false;

  int64_t tiles() const { return ceil_div(runs, int64_t{lanes} * each); }
};

struct Tiling {
  int fold = none;
  /// The elements in a run.
  int run = 1;
  /// Neighbouring work items lie along the first side, as neighbouring results do.
  std::array<TileSide, 2> sides;
  /// The loops of the sum, innermost first, and how many of its runs a step takes.
  Dims sum;
  int depth = 1;
  /// How many parts of a group compute the same tile, each from its share of a step.
  int slices = 1;
  /// The other outer loops, one iteration of which is a tile's, innermost first.
  Dims batch;
  int64_t tiles = 0;
};

/// Nothing unless the kernel is a contraction that suits tiles.
std::optional<Tiling> make_tiling(const KernelIr& kernel, const PlanLimits& limits);
/// As `PlanLimits::tile_chunks`.
int64_t tile_chunks(const KernelIr& kernel, const PlanLimits& limits);

}  // namespace ndgpu::gpu
