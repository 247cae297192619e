// The planner's stages, in order.
#include "plan/plan.hpp"

#include "plan/buffers.hpp"
#include "plan/fusion.hpp"
#include "plan/graph.hpp"
#include "plan/lowering.hpp"
#include "plan/split.hpp"

namespace ndgpu {

namespace {

Routine routine_of(const plan::Node& node) {
  if (node.primitive == Primitive::product)
    return Product{node.dtype, *node.out.view, *node.in[0].view, *node.in[1].view};
  const int64_t length = node.shape().back();
  return Sorting{node.out.view->size() / length, length, node.dtype, node.op == Op::greater,
                 node.primitive == Primitive::argsort};
}

/// Its operands and stores say only which buffers are read and written.
KernelIr routine_kernel(const plan::Node& node, const PlanLimits& limits, plan::Graph& graph) {
  KernelIr kernel{.routine = routine_of(node),
                  .entries = {node.entry},
                  .cut = "a sort or a library's product takes and gives stored arrays"};
  const auto use = [&](int slot, bool writes) {
    if (std::ranges::contains(kernel.buffers, slot)) return;
    const int number = static_cast<int>(kernel.buffers.size());
    kernel.buffers.push_back(slot);
    kernel.operands.push_back({number, graph.slots[slot].dtype});
    if (writes) kernel.stores.push_back({number});
  };
  for (const plan::Edge& input : node.inputs()) use(input.source, false);
  use(node.out.source, true);
  if (const auto* sorting = std::get_if<Sorting>(&*kernel.routine)) {
    for (const int64_t bytes : limits.sort_scratch(*sorting, limits)) {
      graph.slots.push_back({bytes, uint8});
      use(static_cast<int>(graph.slots.size()) - 1, true);
    }
  }
  return kernel;
}

}  // namespace

Plan make_plan(const Tape& tape, const PlanLimits& limits) {
  plan::Graph graph = plan::build_graph(tape);
  Plan result;
  for (plan::Draft& draft : plan::fuse_nodes(graph, limits)) {
    if (const plan::Node& root = *draft.terms.front().node; is_routine(root.primitive)) {
      result.kernels.push_back(routine_kernel(root, limits, graph));
      continue;
    }
    KernelIr kernel = plan::lower(draft);
    for (int64_t chunks = 0; (chunks = plan::chunk_count(kernel, limits)) > 1;) {
      result.kernels.push_back(plan::lower(plan::split_off_chunks(draft, chunks, graph)));
      kernel = plan::lower(draft);
    }
    if (KernelOperand& target = kernel.operands[kernel.stores.front().operand]; target.indirect)
      target.reach = graph.slots[kernel.buffers[target.buffer]].bytes() / itemsize(target.dtype);
    result.kernels.push_back(std::move(kernel));
  }
  result.buffers = plan::assign_buffers(graph.slots, result.kernels);
  return result;
}

}  // namespace ndgpu
