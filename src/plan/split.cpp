// Splits a long reduction with few results in two.
#include "plan/split.hpp"

#include <functional>

namespace ndgpu::plan {

int64_t chunk_count(const KernelIr& kernel, const PlanLimits& limits) {
  constexpr int first_pass = outer_scope + 1;
  if (kernel.scans || kernel.pass_count() != 1 || kernel.reductions(first_pass).empty()) return 1;
  const int64_t length = kernel.longest_pass();
  if (const int64_t chunks = limits.tile_chunks(kernel, limits); chunks > 0) return chunks;
  const int64_t results = kernel.iterations(kernel.outer_loops());
  const Grain grain = kernel.grain();
  if (grain == Grain::columns && limits.is_small_table(results, length)) return 1;
  const int64_t abreast = grain == Grain::rows      ? 1
                          : grain == Grain::columns ? limits.group_columns
                                                    : limits.group_columns / 8;
  const int64_t groups = ceil_div(results, abreast);
  int64_t chunks = 1;
  // Long rows are cut even where they fill the device, or the last few would have it to themselves.
  const bool long_rows = grain == Grain::rows && length >= 4 * limits.group_elements;
  if (groups < (long_rows ? 16 : 4) * limits.units) {
    const int64_t elements = saturating_product(std::min(results, abreast), length);
    chunks = std::min({ceil_div(limits.units * limits.groups_per_unit, groups),
                       elements / limits.group_elements, length / short_fold});
  }
  // A group has a few hundred accumulators for one result, but only one for each column.
  const int64_t longest_chunk = longest_run * (grain == Grain::columns ? 1 : 512);
  return std::max(chunks, ceil_div(length, longest_chunk));
}

Draft split_off_chunks(Draft& draft, int64_t chunks, Graph& graph) {
  const int pass = draft.passes.front();
  const int chunk = draft.add_loop(chunks);
  Address address;
  int64_t size = 1;
  const Dims outer_loops = draft.scopes[outer_scope].loops;
  for (int i = outer_loops.size() - 1; i >= 0; --i) {
    address.add(static_cast<int>(outer_loops[i]), size);
    size *= draft.extents[outer_loops[i]];
  }
  address.add(chunk, size);

  Draft partial = draft;
  partial.chunked = true;
  partial.cut = "a long reduction has few results, so it is added up in chunks first";
  DraftScope& outer = partial.scopes[outer_scope];
  outer.loops = {chunk};
  for (const int64_t loop : outer_loops) outer.loops.push_back(loop);
  outer.mask |= bit(chunk);
  const auto in_pass = [&](const DraftStore& store) {
    return partial.scope_of(store.address.loops()) == pass;
  };
  std::erase_if(partial.stores, std::not_fn(in_pass));
  std::erase_if(draft.stores, in_pass);
  draft.scopes[pass].loops = {chunk};
  draft.scopes[pass].mask = bit(chunk);

  // Makes `partial` store a reduction by `op`, and returns the term by which `draft` loads it.
  const auto hand_over = [&](int term, Op op, DType dtype) {
    Term reduction = partial.terms[term];
    Node& node = graph.own_nodes.emplace_back(*reduction.node);
    if (op != std::exchange(node.op, op)) reduction.arguments[2] = none;
    node.out.dtype = dtype;
    reduction.node = &node;
    const int slot = static_cast<int>(graph.slots.size());
    graph.slots.push_back({size * chunks, dtype});
    partial.stores.push_back({partial.add(reduction), slot, address});
    return draft.add({AccessKind::array, dtype, slot, address});
  };
  for (int term = 0; term < std::ssize(draft.terms); ++term) {
    if (draft.terms[term].scope != pass) continue;
    const Node& node = *draft.terms[term].node;
    const Op best = node.op == Op::precedes ? Op::minimum : Op::maximum;
    const int totals = hand_over(term, is_ranking(node.op) ? best : node.op, node.dtype);
    const int positions = is_ranking(node.op) ? hand_over(term, node.op, int64) : none;
    draft.terms[term].arguments = {totals, draft.terms[term].arguments[1], positions};
  }
  return partial;
}

}  // namespace ndgpu::plan
