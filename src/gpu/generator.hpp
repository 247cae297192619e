// Writes a kernel's source, for CUDA and OpenCL alike.
#pragma once

#include <string>
#include <vector>

#include "driver/gpu_driver.hpp"
#include "gpu/arguments.hpp"
#include "gpu/schedule.hpp"

namespace ndgpu::gpu {

struct Source {
  std::string text;
  /// The members of its argument struct, in order.
  std::vector<Field> fields;
};

/// It reads only what `structure_key` covers.
Source generate(const KernelIr& kernel, const Schedule& schedule, const GpuInfo& gpu);

}  // namespace ndgpu::gpu
