// A kernel while it is being put together, from its stores back to its loads.
#pragma once

#include <array>
#include <vector>

#include "plan/graph.hpp"

namespace ndgpu::plan {

/// Something that the kernel needs in each iteration. It is a load, a scalar or an index until a
/// node is computed in its place.
struct Term {
  AccessKind kind = AccessKind::array;
  DType dtype = bool_;
  /// The slot, or the scalar.
  int source = none;
  Address address{};
  const Node* node = nullptr;
  std::array<int, max_inputs> arguments{none, none, none};
  /// The scope that a reduction folds.
  int scope = none;
  /// How many of the passes, counted from the last, need it or come after one that does.
  int passes_after = 0;
  /// As in `Edge`.
  bool anywhere = false;
  /// In place of `arguments`, for the map of a snippet.
  std::vector<int> many{};
};

struct DraftScope {
  ScopeKind kind = ScopeKind::outer;
  /// Its own loops, outermost first.
  Dims loops;
  Mask mask = 0;
  /// Its loops and those of the scopes around it.
  Mask path = 0;
  /// For the outer scope and passes: `path`, as the data is laid out.
  Dims layout_order;
};

struct DraftStore {
  int term = none;
  int slot = none;
  Address address;
  bool anywhere = false;
};

struct Draft {
  /// The last node in it. Drafts run in the order of their positions.
  int position = 0;
  std::vector<int64_t> extents;
  std::vector<DraftScope> scopes;
  /// The scopes that reduce, from the last to run back to the first.
  std::vector<int> passes;
  /// Whether some outer loops became a final pass, to share a reduction between their iterations.
  bool has_store_pass = false;
  /// Whether a pass is too long, or lies the wrong way, for another to follow it.
  bool single_pass = false;
  /// Whether it is a scan's, a scatter's or a sort's, and so takes no sibling and no other store.
  bool closed = false;
  /// Whether its pass is a contraction's, which is tiled only if it has the pass to itself.
  bool contracts = false;
  std::vector<Term> terms;
  std::vector<DraftStore> stores;

  /// Terms that are loads, or may still become so.
  int open_terms = 0;
  int64_t argument_bytes = 0;
  int64_t cost = 0;
  /// Intermediate results that are kept in memory for it to load.
  int temporaries = 0;
  int64_t temporary_bytes = 0;
  /// Whether its first loop deals out the iterations of its pass; see `KernelIr::chunked`.
  bool chunked = false;
  /// As in `KernelIr`.
  const char* cut = nullptr;

  int add_loop(int64_t extent) {
    extents.push_back(extent);
    return static_cast<int>(extents.size()) - 1;
  }

  int add(Term term) {
    terms.push_back(std::move(term));
    return static_cast<int>(terms.size()) - 1;
  }

  int64_t iterations(Mask loops) const {
    int64_t count = 1;
    for (const int loop : Members(loops)) count = saturating_product(count, extents[loop]);
    return count;
  }

  /// The innermost scope that has one of these loops.
  int scope_of(Mask loops) const {
    int scope = outer_scope;
    for (int other = 1; other < std::ssize(scopes); ++other) {
      if ((scopes[other].mask & loops) == 0) continue;
      if (scope == outer_scope || scopes[other].kind == ScopeKind::serial) scope = other;
    }
    return scope;
  }
};

}  // namespace ndgpu::plan
