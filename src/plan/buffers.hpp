// Gives each stored slot a buffer, reusing those whose contents are no longer needed.
#pragma once

#include <span>
#include <vector>

#include "plan/graph.hpp"
#include "plan/plan.hpp"

namespace ndgpu::plan {

/// Rewrites the kernels' `buffers` from slots to the buffers returned.
std::vector<PlanBuffer> assign_buffers(std::span<const Slot> slots, std::span<KernelIr> kernels);

}  // namespace ndgpu::plan
