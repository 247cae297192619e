// The shape of a user's launch.
#include "ops/launch_shape.hpp"

#include "core/error.hpp"

namespace ndgpu::ops {
namespace {

using Extents = std::array<int64_t, 3>;

Extents checked(std::string_view name, const char* what, const Dims& given, int64_t least) {
  if (given.size() > 3 || std::ranges::any_of(given, [&](int64_t it) { return it < least; }))
    fail(ErrorKind::value, name, ": the ", what, " needs up to 3 extents of at least ", least,
         ", not ", given);
  Extents all{1, 1, 1};
  std::ranges::copy(given, all.begin());
  return all;
}

int64_t product(const Extents& it) {
  return saturating_product(saturating_product(it[0], it[1]), it[2]);
}

/// With few work items, smaller blocks reach more of the device's units.
Extents chosen_block(const Launchable& kernel, const std::optional<Extents>& size) {
  int64_t items = kernel.group_bytes == 0 ? kernel.usual_block
                                          : block_by_occupancy(kernel.function, kernel.group_bytes);
  if (!size) return {items, 1, 1};
  while (items > 64 && product(*size) / items < kernel.driver.info().units) items /= 2;
  if ((*size)[1] * (*size)[2] == 1) return {items, 1, 1};
  const auto side = [&](int axis, int64_t most) {
    return power_of_two_above(std::clamp<int64_t>((*size)[axis], 1, most));
  };
  const int64_t x = side(0, std::min<int64_t>(items, 32));
  const int64_t y = side(1, items / x);
  return {x, y, side(2, std::min<int64_t>(items / x / y, 64))};
}

}  // namespace

int64_t block_by_occupancy(const GpuFunction& function, int64_t group_bytes) {
  const int64_t usual =
      power_of_two_below(std::min<int64_t>(256, function.resources().largest_group));
  const int64_t fullest = function.fullest_group(1024, group_bytes);
  return function.resident_items(usual, group_bytes) >=
                 function.resident_items(fullest, group_bytes)
             ? usual
             : fullest;
}

std::optional<LaunchShape> launch_shape(const Launchable& kernel, const Launch& how,
                                        std::optional<int64_t> items) {
  const std::string_view name = kernel.name;
  const GpuInfo& gpu = kernel.driver.gpu_info();
  const Resources& resources = kernel.function.resources();
  if (!how.grid.empty() && !how.size.empty())
    fail(ErrorKind::value, name, ": give a size or a grid, not both");
  if (how.grid.empty() && how.size.empty() && !items)
    fail(ErrorKind::value, name,
         ": give a size or a grid, since there is no array to take one from");
  if (kernel.group_bytes + resources.group_bytes > gpu.group_bytes) {
    fail(ErrorKind::value, name, ": needs ", kernel.group_bytes + resources.group_bytes,
         " bytes of group memory, and the limit is ", gpu.group_bytes);
  }
  std::optional<Extents> size;
  if (how.grid.empty())
    size = how.size.empty() ? Extents{*items, 1, 1} : checked(name, "size", how.size, 0);
  LaunchShape shape{
      checked(name, "grid", how.grid, 0),
      how.block.empty() ? chosen_block(kernel, size) : checked(name, "block", how.block, 1),
      kernel.group_bytes};
  // OpenCL's drivers may run larger groups than they vouch for, and refuse those that they cannot.
  const int64_t largest =
      std::min(kernel.largest_block,
               gpu.dialect == Dialect::cuda ? resources.largest_group : gpu.largest_group);
  if (product(shape.group_size) > largest) {
    fail(ErrorKind::value, name, ": a block of ", how.block, " has ", product(shape.group_size),
         " work items, and the limit for this kernel is ", largest);
  }
  for (int axis = 0; size && axis < 3; ++axis)
    shape.groups[axis] = ceil_div((*size)[axis], shape.group_size[axis]);
  if (saturating_product(product(shape.groups), product(shape.group_size)) == very_large)
    fail(ErrorKind::value, name, ": a grid of ", Dims(shape.groups),
         " blocks is past any device's limit");
  return product(shape.groups) == 0 ? std::nullopt : std::optional(shape);
}

}  // namespace ndgpu::ops
