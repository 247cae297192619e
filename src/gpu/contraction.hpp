// Writes the source of a contraction that runs in tiles.
#pragma once

#include "gpu/generator.hpp"

namespace ndgpu::gpu {

Source generate_contraction(const KernelIr& kernel, const Schedule& schedule, const Tiling& tiling,
                            const GpuInfo& gpu);

}  // namespace ndgpu::gpu
