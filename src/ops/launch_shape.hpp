// Settles the blocks and the grid of a user's launch, and checks them against the device.
#pragma once

#include "driver/gpu_driver.hpp"
#include "ndgpu/kernel.hpp"

namespace ndgpu::ops {

struct Launchable {
  std::string_view name;
  const GpuFunction& function;
  const GpuDriver& driver;
  /// The group memory that the launch adds to the kernel's own.
  int64_t group_bytes = 0;
  /// `block_by_occupancy` where that is 0.
  int64_t usual_block = 0;
  int64_t largest_block = very_large;
};

/// 256 work items, unless another size keeps more of them resident.
int64_t block_by_occupancy(const GpuFunction& function, int64_t group_bytes);
/// `items` stands in for a size that is not given. Nothing if there is no work item.
std::optional<LaunchShape> launch_shape(const Launchable& kernel, const Launch& how,
                                        std::optional<int64_t> items);

}  // namespace ndgpu::ops
