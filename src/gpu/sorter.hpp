// Kernels that sort rows: by merging, or by radix if they are long.
#pragma once

#include <map>

#include "device/compiler.hpp"
#include "ir/backend.hpp"

namespace ndgpu::gpu {

/// As `PlanLimits::sort_scratch`.
Dims sort_scratch(const Sorting& sorting, const PlanLimits& limits);

class Sorters {
 public:
  Sorters(const GpuInfo& gpu, Compiler& compiler) : gpu_(gpu), compiler_(compiler) {}

  std::unique_ptr<Executable> prepare(const Sorting& sorting, const PlanLimits& limits);

 private:
  const GpuInfo& gpu_;
  Compiler& compiler_;
  /// By dtype, and whether it descends, gives positions, and goes by radix.
  std::map<std::tuple<DType, bool, bool, bool>, std::vector<std::unique_ptr<GpuFunction>>>
      functions_;
};

}  // namespace ndgpu::gpu
