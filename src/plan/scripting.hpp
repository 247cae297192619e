// Turns a tape of small entries into scripts, which need no kernel of their own.
#pragma once

#include <optional>

#include "ir/script.hpp"
#include "plan/plan.hpp"

namespace ndgpu {

struct ScriptPlan {
  /// To be run in order.
  std::vector<Script> scripts;
  std::vector<PlanBuffer> buffers;
  /// Whether the tape writes many small pieces, which takes longer to plan than to interpret.
  bool piecemeal = false;
  /// Whether, besides, kernels would be slower even once they are planned and compiled.
  bool beats_kernels = false;
};

/// Nothing if an entry is too large, mixes dtypes, or reduces to more than one value. The results
/// have the same bits as those of `make_plan`.
std::optional<ScriptPlan> make_scripts(const Tape& tape, const PlanLimits& limits);

}  // namespace ndgpu
