// Where a reduction's loops go in a draft.
#include "plan/folding.hpp"

#include <cstdlib>

namespace ndgpu::plan {
namespace {

/// The view that says how the data being reduced is laid out.
const Layout& guide_of(const Node& node) { return *node.in[0].view; }

/// Whether one group can take a row of `length` through several passes: the row stays in cache,
/// and either there are rows for every group or each is soon done.
bool suits_rows(const Node& node, int64_t rows, int64_t length, const PlanLimits& limits) {
  const Dims axes = nested_axes(guide_of(node), ~Mask{0});
  if (contains(node.folded, axes.back())) {
    return length <= 1 << 14 || (rows >= 4 * limits.units && length <= 1 << 20);
  }
  return length <= 64 || saturating_product(rows, length) <= 1 << 14 ||
         limits.is_small_table(rows, length);
}

/// A worker that folds alone reads with a stride, which is only cheap if it is short or cached.
bool suits_one_worker(const Node& node, int64_t workers) {
  if (node.fold_length <= 2 * short_fold) return true;
  return node.expands() && node.fold_length <= (workers >= 1 << 14 ? 1024 : 128);
}

}  // namespace

void demote(Draft& draft, Mask demoted) {
  if (demoted == 0) return;
  DraftScope& outer = draft.scopes[outer_scope];
  DraftScope pass{ScopeKind::pass, {}, demoted, outer.path, outer.layout_order};
  Dims kept;
  for (const int64_t loop : outer.loops)
    (contains(demoted, loop) ? pass.loops : kept).push_back(loop);
  outer = {ScopeKind::outer, kept, outer.mask & ~demoted, outer.mask & ~demoted, kept};
  draft.scopes.push_back(pass);
  draft.has_store_pass = true;
}

bool same_extents(const Draft& draft, const Dims& loops, const Node& node, const Dims& axes) {
  return std::ranges::equal(loops, axes, [&](int64_t loop, int64_t axis) {
    return draft.extents[loop] == node.shape()[axis];
  });
}

std::optional<Fold> find_fold(const Draft& draft, const Node& node, Mask loops, int passes_after,
                              const PlanLimits& limits) {
  if (std::ssize(draft.extents) + std::popcount(node.folded) >= max_rank) return {};
  if (node.fold_length <= short_fold) return Fold{};
  const int home = draft.scope_of(loops);
  if (node.contracts() && (home != outer_scope || !draft.passes.empty() || draft.has_store_pass ||
                           (draft.scopes[outer_scope].mask & ~loops) != 0)) {
    return {};
  }
  if (home != outer_scope) {
    const Mask path = draft.scopes[home].path;
    if (draft.iterations(path & ~loops) > short_fold) return {};
    return suits_one_worker(node, draft.iterations(path)) ? std::optional(Fold{}) : std::nullopt;
  }

  if (draft.closed || draft.contracts) return {};
  Fold fold{.kind = ScopeKind::pass, .demoted = draft.scopes[outer_scope].mask & ~loops};
  const bool first = draft.passes.empty();
  if (fold.demoted != 0 && (!first || draft.has_store_pass)) return {};
  const Dims folded = nested_axes(guide_of(node), node.folded);
  for (int pass = passes_after; pass < std::ssize(draft.passes); ++pass) {
    if (!same_extents(draft, draft.scopes[draft.passes[pass]].loops, node, folded)) continue;
    fold.shared_pass = pass;
    return fold;
  }
  const int64_t length = std::max(node.fold_length, draft.iterations(fold.demoted));
  fold.sociable = suits_rows(node, draft.iterations(loops), length, limits);
  if (first && fold.demoted == 0 && !draft.has_store_pass) return fold;
  return fold.sociable && !draft.single_pass ? std::optional(fold) : std::nullopt;
}

int apply_fold(Draft& draft, const Node& node, const Fold& fold, Term& term, Placement& placement) {
  const Dims axes = nested_axes(guide_of(node), node.folded);
  if (fold.shared_pass == none) {
    DraftScope scope{fold.kind};
    for (const int64_t axis : axes) {
      scope.loops.push_back(draft.add_loop(node.shape()[axis]));
      scope.mask |= bit(scope.loops.back());
    }
    scope.path = scope.mask | draft.scopes[draft.scope_of(term.address.loops())].path;
    draft.scopes.push_back(scope);
    term.scope = static_cast<int>(draft.scopes.size()) - 1;
  } else {
    term.scope = draft.passes[fold.shared_pass];
  }
  DraftScope& scope = draft.scopes[term.scope];
  for (int i = 0; i < axes.size(); ++i) {
    placement.attach(static_cast<int>(scope.loops[i]), static_cast<int>(axes[i]));
  }
  if (fold.kind == ScopeKind::serial) return term.passes_after;
  if (fold.shared_pass != none) return fold.shared_pass + 1;

  const Address data = placement.address(guide_of(node));
  for (const int loop : Members(scope.path)) scope.layout_order.push_back(loop);
  std::ranges::stable_sort(scope.layout_order, std::greater{}, [&](int64_t loop) {
    return std::abs(data.stride(static_cast<int>(loop)));
  });
  draft.contracts = node.contracts();
  draft.single_pass |= !fold.sociable;
  draft.passes.push_back(term.scope);
  return static_cast<int>(draft.passes.size());
}

}  // namespace ndgpu::plan
