// Splits a long reduction with few results in two: chunks of it side by side, then their totals.
#pragma once

#include "plan/draft.hpp"
#include "plan/plan.hpp"

namespace ndgpu::plan {

/// How many chunks the kernel's pass should be cut into. It follows from sizes alone, so a sum's
/// order is the same on every run.
int64_t chunk_count(const KernelIr& kernel, const PlanLimits& limits);

/// Returns a draft that reduces each chunk into new slots, and leaves `draft` to reduce those.
Draft split_off_chunks(Draft& draft, int64_t chunks, Graph& graph);

}  // namespace ndgpu::plan
