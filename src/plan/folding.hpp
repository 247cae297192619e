// Where a reduction's loops go in a draft: in a pass of their own, in a sibling's, or inside one
// worker.
#pragma once

#include <optional>

#include "plan/draft.hpp"
#include "plan/placement.hpp"
#include "plan/plan.hpp"

namespace ndgpu::plan {

struct Fold {
  ScopeKind kind = ScopeKind::serial;
  /// The pass to join, as a position in `Draft::passes`.
  int shared_pass = none;
  /// Outer loops that the result does not depend on, and that become a final pass.
  Mask demoted = 0;
  /// Whether a new pass can have others around it.
  bool sociable = true;
};

/// How `draft` could compute the reduction `node` once for each iteration of `loops`.
std::optional<Fold> find_fold(const Draft& draft, const Node& node, Mask loops, int passes_after,
                              const PlanLimits& limits);

/// Turns these outer loops, if any, into a final pass.
void demote(Draft& draft, Mask demoted);

/// Gives `term` its scope, and attaches that scope's loops to `placement`. Returns the
/// `passes_after` of the reduction's inputs.
int apply_fold(Draft& draft, const Node& node, const Fold& fold, Term& term, Placement& placement);

/// Whether these loops have the extents of these axes, in order.
bool same_extents(const Draft& draft, const Dims& loops, const Node& node, const Dims& axes);

}  // namespace ndgpu::plan
