// The planner: a pure function from a tape to kernels over numbered buffers.
#pragma once

#include <vector>

#include "ir/backend.hpp"
#include "ir/kernel.hpp"
#include "ir/tape.hpp"

namespace ndgpu {

/// How much memory fusion may keep alive beyond what running each operation at once would.
inline constexpr int64_t memory_budget = int64_t{256} << 20;

struct PlanBuffer {
  int64_t bytes = 0;
  /// The storage that owns it before the plan runs; `none` if it must be allocated.
  int source = none;
  /// The storage that owns it afterwards; `none` if it is then free.
  int destination = none;
};

struct Plan {
  /// To be run in order.
  std::vector<KernelIr> kernels;
  std::vector<PlanBuffer> buffers;
};

Plan make_plan(const Tape& tape, const PlanLimits& limits);

}  // namespace ndgpu
