// Which of a node's elements each iteration of a kernel's loops computes.
#include "plan/placement.hpp"

#include <cstdlib>

#include "core/layout.hpp"

namespace ndgpu::plan {
namespace {

bool is_flat(const Node& node) {
  if (node.primitive != Primitive::map) return false;
  return std::ranges::all_of(node.inputs(), [&](const Edge& edge) {
    return edge.view == nullptr || edge.view == node.out.view ||
           edge.view->strides == node.out.view->strides || distinct_elements(*edge.view) == 1;
  });
}

}  // namespace

Dims nested_axes(const Layout& guide, Mask axes) {
  Dims nested;
  for (int axis = 0; axis < guide.rank(); ++axis) {
    if (!contains(axes, axis) || guide.shape[axis] == 1) continue;
    nested.push_back(axis);
    for (int64_t* it = &nested.back(); it != nested.begin(); --it) {
      if (std::abs(guide.strides[it[-1]]) >= std::abs(guide.strides[*it])) break;
      std::swap(it[-1], *it);
    }
  }
  return nested;
}

std::optional<Placement> Placement::at(const Node& node, const Address& address,
                                       std::span<const int64_t> extents) {
  Placement placement(node);
  if (is_flat(node)) {
    placement.flat_ = address;
    return placement;
  }
  const Layout& out = *node.out.view;
  const Dims axes = nested_axes(out, ~node.folded);
  placement.start_ = Dims::filled(out.rank(), 0);
  int64_t rest = address.offset;
  for (const int64_t axis : axes) {
    placement.start_[axis] = rest / out.strides[axis];
    rest %= out.strides[axis];
  }
  Dims low = placement.start_;
  Dims high = placement.start_;
  for (const int loop : Members(address.loops())) {
    const int64_t stride = address.stride(loop);
    const int64_t axis = *std::ranges::find_if(
        axes, [&](int64_t it) { return out.strides[it] <= std::abs(stride); });
    const int64_t step = stride / out.strides[axis];
    (step < 0 ? low : high)[axis] += step * (extents[loop] - 1);
    if (stride % out.strides[axis] != 0 || low[axis] < 0 || high[axis] >= out.shape[axis])
      return {};
    placement.attach(loop, static_cast<int>(axis), step);
  }
  return placement;
}

void Placement::attach(int loop, int axis, int64_t step) {
  while (axis_of_loop_.size() <= loop) {
    axis_of_loop_.push_back(0);
    step_of_loop_.push_back(0);
  }
  axis_of_loop_[loop] = axis;
  step_of_loop_[loop] = step;
}

Address Placement::address(const Layout& view) const {
  if (flat_) {
    if (&view != node_->out.view && view.strides != node_->out.view->strides)
      return {view.offset, {}};
    return {flat_->offset + view.offset, flat_->strides};
  }
  Address address{view.offset, {}};
  for (int axis = 0; axis < start_.size(); ++axis)
    address.offset += start_[axis] * view.strides[axis];
  for (int loop = 0; loop < axis_of_loop_.size(); ++loop) {
    address.add(loop, step_of_loop_[loop] * view.strides[axis_of_loop_[loop]]);
  }
  return address;
}

}  // namespace ndgpu::plan
