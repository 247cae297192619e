// Which of a node's elements each iteration of a kernel's loops computes.
#pragma once

#include <optional>
#include <span>

#include "plan/graph.hpp"

namespace ndgpu::plan {

/// Each loop steps along one axis of the node.
class Placement {
 public:
  /// At the node's first element, and moved by no loop.
  explicit Placement(const Node& node) : node_(&node) {}
  /// The placement that computes the element at `address` in the node's slot, if there is one:
  /// a loop cannot run across two axes that the operands do not lay out as one.
  static std::optional<Placement> at(const Node& node, const Address& address,
                                     std::span<const int64_t> extents);

  void attach(int loop, int axis, int64_t step = 1);
  /// The address of the placed element under one of the node's views.
  Address address(const Layout& view) const;

 private:
  const Node* node_;
  /// Set if every view has the result's strides, or none, so that axes need not be told apart.
  std::optional<Address> flat_;
  Dims start_;
  Dims axis_of_loop_;
  Dims step_of_loop_;
};

/// The node's axes in `axes` that have more than one element, by falling stride in `guide`.
Dims nested_axes(const Layout& guide, Mask axes);

}  // namespace ndgpu::plan
