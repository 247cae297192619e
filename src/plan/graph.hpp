// The tape with its versions made explicit. A storage passes through a series of slots: a write
// that covers it starts a new slot, and a partial write changes the current one in place.
#pragma once

#include <array>
#include <list>
#include <span>
#include <vector>

#include "ir/kernel.hpp"
#include "ir/tape.hpp"

namespace ndgpu::plan {

struct Slot {
  int64_t size = 0;
  DType dtype = bool_;
  /// The storage whose buffer it starts with, if it has contents from before the tape.
  int source = none;
  /// The storage whose last slot it is, if that is kept.
  int destination = none;

  int64_t bytes() const { return size * itemsize(dtype); }
};

struct Edge {
  AccessKind kind = AccessKind::none;
  DType dtype = bool_;
  /// The slot, or the scalar.
  int source = none;
  const Layout* view = nullptr;
  /// The node that computed every element that is read; `none` if only memory has them.
  int producer = none;
  /// The whole slot, if `view` does not say which of its elements are touched: for a gather, a
  /// scatter, or a dtype other than the slot's.
  const Layout* anywhere = nullptr;

  const Layout& reach() const { return anywhere != nullptr ? *anywhere : *view; }
};

/// An entry, over slots.
struct Node {
  Primitive primitive = Primitive::map;
  Op op = Op::copy;
  DType dtype = bool_;
  /// Whether it writes all of a new slot, so that it need never be stored.
  bool defines = false;
  /// Whether that slot is what a kept storage ends with.
  bool is_final = false;
  int input_count = 0;
  Edge out;
  std::array<Edge, max_inputs> in{};
  /// The axes that a reduction or a scan folds, and how many elements that is for each result.
  Mask folded = 0;
  int64_t fold_length = 1;
  /// The cost of computing one element from stored data.
  int64_t weight = 0;
  /// How many stored elements it is computed from, counting an operand each time it is used.
  int64_t footprint = 0;
  /// The long reduction that it is, or whose results it takes one for one, as a mean takes a sum's.
  int finishes = none;
  /// Its place on the tape, if it has one.
  int entry = none;
  const SnippetCall* call = nullptr;
  /// In place of `in`, for the map of a snippet.
  Edge* many = nullptr;

  std::span<const Edge> inputs() const {
    return {many != nullptr ? many : in.data(), static_cast<size_t>(input_count)};
  }
  const Dims& shape() const { return out.view->shape; }
  bool contracts() const {
    return primitive == Primitive::reduce && op == Op::add && input_count == 3;
  }
  /// Whether it works through far more elements than it reads, as a broadcast does.
  bool expands() const { return footprint <= out.view->size() / 8; }
};

/// Reductions up to this long run inside one worker, like any other arithmetic.
inline constexpr int64_t short_fold = 16;

struct Graph {
  std::vector<Slot> slots;
  std::vector<Node> nodes;
  /// Views that are not the tape's, and nodes made up after fusion.
  std::list<Layout> own_views;
  std::list<Node> own_nodes;
  std::list<std::vector<Edge>> long_inputs;
};

/// The graph points into `tape`.
Graph build_graph(const Tape& tape);

}  // namespace ndgpu::plan
