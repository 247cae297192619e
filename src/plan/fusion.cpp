// Groups a graph's nodes into kernels, in one pass from the last node to the first.
//
// By the time a node's turn comes, every draft that needs it has asked for it at some address. The
// node is then computed in place of those requests; or computed in the first of those drafts and
// stored for the rest; or it becomes a root, stored by a draft of its own or a sibling's.
#include "plan/fusion.hpp"

#include <limits>
#include <ranges>

#include "plan/folding.hpp"
#include "plan/hazards.hpp"
#include "plan/placement.hpp"

namespace ndgpu::plan {
namespace {

// A kernel stops growing before its registers or its compile time do.
constexpr int most_terms = 768;
constexpr int most_cost = 2000;
constexpr int most_open_terms = 48;
constexpr int most_stores = 24;
/// How many of the nearest drafts a root tries to join.
constexpr int sibling_reach = 4;
/// A loop over rows or elements makes any number of like roots, and each count of them that shares
/// a kernel is another kernel to compile.
constexpr int most_sibling_pieces = 4;

struct Request {
  int draft = none;
  int term = none;
};

/// A way to compute a node in a draft.
struct Fit {
  Placement placement;
  Fold fold{};
};

/// A pointer, an offset and strides.
int64_t argument_bytes(const Address& address) { return 16 + 8 * std::popcount(address.loops()); }

class Fuser {
 public:
  Fuser(const Graph& graph, const PlanLimits& limits)
      : graph_(graph),
        limits_(limits),
        requests_(graph.nodes.size()),
        hazards_(graph.slots.size(), drafts_) {}

  std::vector<Draft> run() {
    for (current_ = static_cast<int>(graph_.nodes.size()) - 1; current_ >= 0; --current_) {
      place(graph_.nodes[current_]);
    }
    std::ranges::reverse(drafts_);
    return std::move(drafts_);
  }

 private:
  void place(const Node& node) {
    const int slot = node.out.source;
    const bool stored = graph_.slots[slot].destination != none || !hazards_.reads(slot).empty();
    std::vector<Request>& requests = requests_[current_];
    cut_ = nullptr;
    if (requests.empty()) {
      cut_ = is_always_stored(node.primitive) ? "a scan or a scatter always stores its result"
             : !node.defines                  ? "it writes part of an array, in place"
             : hazards_.reads(slot).empty()
                 ? "a variable holds its result"
                 : "what uses its result takes it from memory: a gather, a sort, a library, or a "
                   "view as another dtype";
      if (stored) make_root(node, none);
      return;
    }
    if (!stored && try_compute(node, requests)) return;
    if (stored)
      cut_ = "its result must be stored, and the kernel that uses it cannot store all of it";

    // Drafts are made from last to first, so the highest number runs first.
    std::ranges::sort(requests, {},
                      [](const Request& it) { return std::pair(-it.draft, it.term); });
    const int first = requests.front().draft;
    const auto later = std::ranges::find_if(requests, [&](auto it) { return it.draft != first; });
    const std::span<const Request> nearest(requests.begin(), later);
    const auto cover = std::ranges::find_if(nearest, [&](auto it) { return covers(node, it); });
    const bool joined = cover != nearest.end() &&
                        (nearest.size() == 1 || demotion(node, *cover) == 0) &&
                        may_store(node, first) && try_compute(node, nearest);
    if (joined) {
      add_store(node, first, cover->term);
    } else {
      make_root(node, first);
    }
    for (auto it = joined ? later : requests.begin(); it != requests.end() && !stored; ++it) {
      if (it != requests.begin() && it[-1].draft == it->draft) continue;
      drafts_[it->draft].temporaries += 1;
      drafts_[it->draft].temporary_bytes += graph_.slots[slot].bytes();
    }
  }

  /// Computes `node` at every one of `requests`, or at none.
  bool try_compute(const Node& node, std::span<const Request> requests) {
    const auto refuse = [&](const char* why) {
      cut_ = why;
      return false;
    };
    if (!is_worth_computing(node, requests))
      return refuse(
          "its result is used many times over, and costs more to compute again than to load");
    fits_.clear();
    for (const Request& request : requests) {
      const Draft& draft = drafts_[request.draft];
      const Term& term = draft.terms[request.term];
      if (!has_room(draft, node, std::ssize(requests)))
        return refuse("the kernel that uses it has no room for more");
      const auto placement = Placement::at(node, term.address, draft.extents);
      if (!placement)
        return refuse("its result is read through a view that its own loops cannot follow");
      auto found = fit(node, request.draft, *placement, term);
      if (!found) {
        return refuse(
            node.folded != 0
                ? "its reduction does not fit in the loops of the kernel that uses it"
                : "an input is overwritten before the kernel that uses it would read that");
      }
      fits_.push_back(std::move(*found));
    }
    if (requests.size() == 1) demote(drafts_[requests[0].draft], demotion(node, requests[0]));
    for (size_t i = 0; i < requests.size(); ++i) compute(node, requests[i], fits_[i]);
    return true;
  }

  /// The outer loops that must become a final pass for the long reduction that `node` is, or
  /// finishes, to be computed once for all their iterations.
  Mask demotion(const Node& node, const Request& request) const {
    if (node.finishes == none) return 0;
    const Draft& draft = drafts_[request.draft];
    const Term& term = draft.terms[request.term];
    const auto fold = find_fold(draft, graph_.nodes[node.finishes], term.address.loops(),
                                term.passes_after, limits_);
    return fold ? fold->demoted : 0;
  }

  /// Whether computing `node` at each request beats storing it once and loading it.
  bool is_worth_computing(const Node& node, std::span<const Request> requests) const {
    const int64_t count = std::ssize(requests);
    if (node.fold_length > short_fold) return count == 1;
    if (count == 1 && demotion(node, requests.front()) != 0) return true;
    if (count > 1 && node.folded != 0 && node.weight > 32) return false;
    bool broadcast = false;
    bool uniform = true;
    bool same_row = true;
    Mask scopes = 0;
    for (const Request& request : requests) {
      const Draft& draft = drafts_[request.draft];
      const Mask loops = draft.terms[request.term].address.loops();
      const int scope = draft.scope_of(loops);
      // A short loop is unrolled, and what does not vary with it is shared.
      const bool tiled = draft.contracts && draft.scopes[scope].kind == ScopeKind::pass;
      broadcast |= draft.iterations(draft.scopes[scope].path & ~loops) >
                   (tiled ? limits_.tile_side : short_fold);
      uniform &= loops == 0;
      same_row &= request.draft == requests.front().draft && !contains(scopes, scope);
      scopes |= bit(scope);
    }
    if (broadcast) return node.weight <= (uniform ? 32 : 6);
    if (count == 1 || (count <= 16 && node.weight <= 12)) return true;
    // In these cases recomputing reads from cache, where storing would go out to memory.
    return (same_row || node.expands()) && node.weight * (count - 1) <= 96;
  }

  bool has_room(const Draft& draft, const Node& node, int64_t copies) const {
    const int64_t loops = std::ssize(draft.extents) + std::popcount(node.folded) * copies;
    const int64_t operands = copies * node.input_count + 1;
    const int64_t bytes = draft.argument_bytes + 32 * (loops + 2) + operands * (16 + 8 * loops);
    return std::ssize(draft.terms) < most_terms && draft.cost < most_cost && loops < max_rank &&
           draft.open_terms < most_open_terms && bytes <= limits_.argument_bytes &&
           (draft.temporaries <= 2 || draft.temporary_bytes <= memory_budget);
  }

  std::optional<Fit> fit(const Node& node, int draft, const Placement& placement,
                         const Term& term) const {
    for (const Edge& edge : node.inputs()) {
      if (edge.kind != AccessKind::array || !hazards_.is_written(edge.source)) continue;
      const Address address = placement.address(*edge.view);
      if (!hazards_.may_read(edge, draft, node.folded == 0 ? &address : nullptr)) return {};
    }
    if (node.folded == 0) return Fit{placement};
    if (node.primitive == Primitive::scan)
      return Fit{placement, {.kind = ScopeKind::pass, .sociable = false}};
    const auto fold =
        find_fold(drafts_[draft], node, term.address.loops(), term.passes_after, limits_);
    if (!fold) return {};
    return Fit{placement, *fold};
  }

  /// Whether the request visits each of `node`'s results exactly once, in a scope that can store.
  bool covers(const Node& node, const Request& request) const {
    const Draft& draft = drafts_[request.draft];
    const Address& address = draft.terms[request.term].address;
    const DraftScope& scope = draft.scopes[draft.scope_of(address.loops())];
    if (scope.kind == ScopeKind::serial || (draft.contracts && scope.kind == ScopeKind::pass))
      return false;
    if (scope.path != (address.loops() | demotion(node, request))) return false;
    Layout visited;
    for (const int loop : Members(address.loops())) {
      visited.shape.push_back(draft.extents[loop]);
      visited.strides.push_back(address.stride(loop));
    }
    return visited.size() == graph_.slots[node.out.source].size && is_dense(visited);
  }

  bool may_store(const Node& node, int draft) const {
    return !drafts_[draft].closed && std::ssize(drafts_[draft].stores) < most_stores &&
           hazards_.may_write(node.out, draft);
  }

  /// Stores `node` from a draft that runs before `reader`.
  void make_root(const Node& node, int reader) {
    const bool closed = is_always_stored(node.primitive);
    const Dims axes =
        nested_axes(node.primitive == Primitive::scatter ? c_layout(node.shape()) : *node.out.view,
                    ~node.folded);
    const int count = static_cast<int>(drafts_.size());
    const int farthest = std::max(reader + 1, count - sibling_reach);
    const auto siblings = std::views::iota(closed ? count : farthest, count) | std::views::reverse;
    for (const int draft : siblings) {
      if (would_share_pass(node, drafts_[draft]) && try_sibling(node, axes, draft)) return;
    }
    for (const int draft : siblings) {
      if (try_sibling(node, axes, draft)) return;
    }
    Draft& draft = drafts_.emplace_back();
    draft.position = current_;
    draft.closed = closed;
    draft.cut = cut_;
    DraftScope outer;
    for (const int64_t axis : axes) {
      outer.loops.push_back(draft.add_loop(node.shape()[axis]));
      outer.mask |= bit(outer.loops.back());
    }
    outer.path = outer.mask;
    outer.layout_order = outer.loops;
    draft.scopes.push_back(outer);
    try_root(node, axes, count, outer_scope);
  }

  /// Whether the draft has a pass for the long reduction that `node` finishes.
  bool would_share_pass(const Node& node, const Draft& draft) const {
    if (node.finishes == none) return false;
    const auto fold =
        find_fold(draft, graph_.nodes[node.finishes], draft.scopes[outer_scope].mask, 0, limits_);
    return fold && fold->shared_pass != none;
  }

  bool try_sibling(const Node& node, const Dims& axes, int number) {
    const Draft& draft = drafts_[number];
    const bool piece = !node.defines || node.out.view->size() == 1;
    if (piece && std::ssize(draft.stores) >= most_sibling_pieces) return false;
    if (!has_room(draft, node, 1) || !may_store(node, number)) return false;
    for (int scope = 0; scope < std::ssize(draft.scopes); ++scope) {
      if (try_root(node, axes, number, scope)) return true;
    }
    return false;
  }

  /// Always succeeds in a draft that is new.
  bool try_root(const Node& node, const Dims& axes, int number, int scope_number) {
    Draft& draft = drafts_[number];
    const DraftScope& scope = draft.scopes[scope_number];
    if (draft.contracts && scope.kind == ScopeKind::pass) return false;
    if (scope.kind == ScopeKind::serial || !same_extents(draft, scope.layout_order, node, axes)) {
      return false;
    }
    Placement placement(node);
    for (int i = 0; i < axes.size(); ++i) {
      placement.attach(static_cast<int>(scope.layout_order[i]), static_cast<int>(axes[i]));
    }
    Term term{AccessKind::array, node.out.dtype, node.out.source,
              placement.address(*node.out.view)};
    const auto pass = std::ranges::find(draft.passes, scope_number);
    if (pass != draft.passes.end())
      term.passes_after = static_cast<int>(pass - draft.passes.begin()) + 1;
    auto found = fit(node, number, placement, term);
    if (!found) return false;
    // A pass of its own would make a sibling's work wait on one worker in each group.
    const bool own_pass = found->fold.kind == ScopeKind::pass && found->fold.shared_pass == none;
    if (own_pass && !draft.terms.empty()) return false;
    const Request root{number, open_term(draft, std::move(term))};
    compute(node, root, *found);
    if (node.primitive == Primitive::scan)
      draft.terms[root.term].address = found->placement.address(*node.out.view);
    add_store(node, number, root.term);
    return true;
  }

  void compute(const Node& node, const Request& request, Fit& fit) {
    Draft& draft = drafts_[request.draft];
    Term& term = draft.terms[request.term];
    term.node = &node;
    draft.open_terms -= 1;
    draft.argument_bytes -= argument_bytes(term.address);
    draft.cost += cost_of(node.op, node.dtype);
    const int passes_after = node.folded == 0
                                 ? term.passes_after
                                 : apply_fold(draft, node, fit.fold, term, fit.placement);
    for (int i = 0; i < node.input_count; ++i) {
      const int argument = request_term(request.draft, node.inputs()[i], fit.placement);
      int& bound = draft.terms[argument].passes_after;
      bound = std::max(bound, passes_after);
      if (node.many != nullptr) {
        draft.terms[request.term].many.push_back(argument);
      } else {
        draft.terms[request.term].arguments[i] = argument;
      }
    }
  }

  /// The draft's term for `edge`, which is made unless the draft has asked for the same before.
  int request_term(int number, const Edge& edge, const Placement& placement) {
    Draft& draft = drafts_[number];
    Term term{edge.kind, edge.dtype, edge.source};
    if (edge.kind == AccessKind::scalar) {
      draft.argument_bytes += itemsize(edge.dtype);
      return draft.add(std::move(term));
    }
    term.address = placement.address(*edge.view);
    term.anywhere = edge.anywhere != nullptr;
    if (edge.kind == AccessKind::index) return open_term(draft, std::move(term));
    const auto is_same = [&](int other_draft, int other) {
      return other_draft == number && draft.terms[other].address == term.address &&
             !term.anywhere && !draft.terms[other].anywhere;
    };
    constexpr int recent = 64;
    if (edge.producer != none) {
      std::vector<Request>& requests = requests_[edge.producer];
      for (const Request& it : requests | std::views::reverse | std::views::take(recent)) {
        if (is_same(it.draft, it.term)) return it.term;
      }
      return requests.emplace_back(Request{number, open_term(draft, std::move(term))}).term;
    }
    for (const auto& it :
         hazards_.reads(edge.source) | std::views::reverse | std::views::take(recent)) {
      if (is_same(it.draft, it.item)) return it.item;
    }
    const int load = open_term(draft, std::move(term));
    hazards_.add_read(edge.source, {current_, number, load, &edge.reach()});
    return load;
  }

  static int open_term(Draft& draft, Term term) {
    draft.open_terms += 1;
    draft.argument_bytes += argument_bytes(term.address);
    return draft.add(std::move(term));
  }

  void add_store(const Node& node, int number, int term) {
    Draft& draft = drafts_[number];
    const int store = static_cast<int>(draft.stores.size());
    draft.stores.push_back(
        {term, node.out.source, draft.terms[term].address, node.out.anywhere != nullptr});
    draft.argument_bytes += argument_bytes(draft.stores.back().address);
    hazards_.add_write(node.out.source, {current_, number, store, &node.out.reach()});
  }

  const Graph& graph_;
  const PlanLimits& limits_;
  int current_ = 0;
  /// Why the current node is not computed where it is used.
  const char* cut_ = nullptr;
  std::vector<Draft> drafts_;
  /// For each node, the terms that stand for its result.
  std::vector<std::vector<Request>> requests_;
  Hazards hazards_;
  std::vector<Fit> fits_;
};

}  // namespace

std::vector<Draft> fuse_nodes(const Graph& graph, const PlanLimits& limits) {
  return Fuser(graph, limits).run();
}

}  // namespace ndgpu::plan
