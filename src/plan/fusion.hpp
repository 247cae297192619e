// Groups a graph's nodes into kernels.
#pragma once

#include <vector>

#include "plan/draft.hpp"
#include "plan/graph.hpp"
#include "plan/plan.hpp"

namespace ndgpu::plan {

/// The drafts, in the order that they run. They point into `graph`.
std::vector<Draft> fuse_nodes(const Graph& graph, const PlanLimits& limits);

}  // namespace ndgpu::plan
