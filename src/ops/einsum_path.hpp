// The order in which to contract several tensors, two at a time.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/numbers.hpp"
#include "ndgpu/types.hpp"

namespace ndgpu::ops {

/// As in NumPy: each step removes two tensors from the list, and appends their contraction.
using Path = std::vector<std::array<int, 2>>;

/// A path with few multiplications: the fewest, for up to ten tensors. Tensors are given by their
/// sets of labels, and `extents` has each label's. Paths are cached.
Path find_path(std::span<const Mask> tensors, Mask output, const Dims& extents);

}  // namespace ndgpu::ops
