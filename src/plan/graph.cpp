// Turns a tape into nodes over slots, in one pass from first entry to last.
#include "plan/graph.hpp"

#include "core/dtype.hpp"
#include "core/layout.hpp"

namespace ndgpu::plan {
namespace {

constexpr int64_t load_weight = 4;
constexpr int64_t gather_weight = 8;
/// Below this, copying the border costs more in launches than a second pass does in traffic.
constexpr int64_t least_swapped_size = 1 << 16;

class GraphBuilder {
 public:
  explicit GraphBuilder(const Tape& tape) : tape_(tape), states_(tape.storages.size()) {
    graph_.nodes.reserve(tape.entries.size());
    graph_.slots.reserve(tape.storages.size());
    for (int storage = 0; storage < std::ssize(states_); ++storage) {
      if (!tape.storages[storage].exists) continue;
      states_[storage].slot = new_slot(storage);
      graph_.slots.back().source = storage;
    }
    for (int entry = 0; entry < std::ssize(tape.entries); ++entry) {
      states_[tape.entries[entry].out.source].last_write = entry;
    }
  }

  Graph build() {
    for (int entry = 0; entry < std::ssize(tape_.entries); ++entry) add(entry);
    for (int storage = 0; storage < std::ssize(states_); ++storage) {
      if (tape_.storages[storage].kept) graph_.slots[states_[storage].slot].destination = storage;
    }
    return std::move(graph_);
  }

 private:
  struct StorageState {
    int slot = none;
    int producer = none;
    int last_write = none;
    /// An earlier slot that differs from the current one only inside `spare_region`.
    int spare = none;
    const Layout* spare_region = nullptr;
  };

  int new_slot(int storage) {
    graph_.slots.push_back({tape_.storages[storage].size, tape_.storages[storage].dtype});
    return static_cast<int>(graph_.slots.size()) - 1;
  }

  bool is_punned(const Access& access) const {
    return access.dtype != tape_.storages[access.source].dtype;
  }

  const Layout* whole(int storage) {
    return &graph_.own_views.emplace_back(Layout{{tape_.storages[storage].size}, {1}, 0});
  }

  void add(int position) {
    const Entry& entry = tape_.entries[position];
    Node node{
        .primitive = entry.primitive, .op = entry.op, .dtype = entry.dtype, .entry = position};
    const Layout& view = tape_.views[entry.out.view];
    node.out = {AccessKind::array, entry.out.dtype, none, &view};
    if (entry.op == Op::snippet) node.call = &tape_.calls[entry.call];
    if (entry.input_count == 0)
      node.many = graph_.long_inputs.emplace_back(node.call->inputs.size()).data();
    for (const Access& access : tape_.inputs(entry)) add_input(node, make_edge(node, access));
    node.weight += cost_of(node.op, node.dtype);

    StorageState& state = states_[entry.out.source];
    if (entry.primitive == Primitive::scatter || is_punned(entry.out))
      node.out.anywhere = whole(entry.out.source);
    if (entry.primitive == Primitive::gather) node.weight += gather_weight;
    if (entry.primitive == Primitive::scan) {
      node.folded = bit(view.rank() - 1);
      node.fold_length = view.shape.back();
    }
    if (entry.primitive == Primitive::reduce) {
      for (int axis = 0; axis < view.rank(); ++axis) {
        if (view.strides[axis] != 0 || view.shape[axis] == 1) continue;
        node.folded |= bit(axis);
        node.fold_length *= view.shape[axis];
      }
      node.weight = saturating_product(node.weight, node.fold_length);
      if (node.fold_length > short_fold) node.finishes = static_cast<int>(graph_.nodes.size());
    }
    node.defines = covers_storage(entry, tape_);
    if (node.defines) {
      state.slot = new_slot(entry.out.source);
      state.producer =
          is_always_stored(entry.primitive) ? none : static_cast<int>(graph_.nodes.size());
      node.is_final = state.last_write == position && tape_.storages[entry.out.source].kept;
      state.spare = none;
    } else {
      // A new storage may be written in pieces.
      if (state.slot == none) state.slot = new_slot(entry.out.source);
      if (node.out.anywhere != nullptr || !swap_slots(node, entry.out.source)) state.spare = none;
      state.producer = none;
    }
    node.out.source = state.slot;
    graph_.nodes.push_back(node);
  }

  /// The edge by which `node` reads `access`, as its next input.
  Edge make_edge(const Node& node, const Access& access) {
    Edge edge{access.kind, access.dtype, access.source};
    if (access.kind == AccessKind::scalar) return edge;
    edge.view = &tape_.views[access.view];
    if (access.kind == AccessKind::index) return edge;
    const StorageState& state = states_[access.source];
    edge.source = state.slot;
    const bool is_gathered = node.primitive == Primitive::gather && node.input_count == 0;
    if (!is_gathered && !is_routine(node.primitive) && is_complex_part(access))
      return extract_complex_part(access, node.entry);
    if (is_punned(access) || is_gathered) {
      edge.anywhere = whole(access.source);
    } else if (!is_routine(node.primitive)) {
      edge.producer = state.producer;
    }
    return edge;
  }

  /// Whether the access is to only the real, or only the imaginary, parts of a complex storage.
  bool is_complex_part(const Access& access) const {
    const DType dtype = tape_.storages[access.source].dtype;
    if (!is_complex(dtype) || access.dtype != part_of(dtype)) return false;
    const Layout& view = tape_.views[access.view];
    // Overlapping windows have more elements than their storage.
    return std::ranges::all_of(view.strides, [](int64_t stride) { return stride % 2 == 0; }) &&
           distinct_elements(view) <= tape_.storages[access.source].size;
  }

  /// Adds a node that takes the parts from whole complex elements. Unlike a load through another
  /// dtype, that fuses with what computes the elements.
  Edge extract_complex_part(const Access& access, int entry) {
    const Layout& view = tape_.views[access.view];
    Layout& elements = graph_.own_views.emplace_back(view);
    elements.offset /= 2;
    for (int axis = 0; axis < view.rank(); ++axis) {
      elements.strides[axis] /= 2;
      if (view.strides[axis] == 0) elements.shape[axis] = 1;
    }
    const Layout& parts = graph_.own_views.emplace_back(dense_like(elements));
    const int slot = static_cast<int>(graph_.slots.size());
    graph_.slots.push_back({parts.size(), access.dtype});
    const DType dtype = tape_.storages[access.source].dtype;
    Node node{.op = view.offset % 2 == 0 ? Op::real : Op::imag,
              .dtype = dtype,
              .defines = true,
              .out = {AccessKind::array, access.dtype, slot, &parts},
              .entry = entry};
    const StorageState& state = states_[access.source];
    add_input(node, {AccessKind::array, dtype, state.slot, &elements, state.producer});
    graph_.nodes.push_back(node);
    return {AccessKind::array, access.dtype, slot,
            &graph_.own_views.emplace_back(*stretched(parts, view.shape)),
            static_cast<int>(graph_.nodes.size()) - 1};
  }

  void add_input(Node& node, const Edge& edge) {
    (node.many != nullptr ? node.many : node.in.data())[node.input_count++] = edge;
    if (edge.kind != AccessKind::array) return;
    for (const Edge& earlier : node.inputs().first(node.input_count - 1)) {
      if (earlier.source == edge.source && earlier.view == edge.view) return;
    }
    const int64_t elements = distinct_elements(*edge.view);
    const bool broadcast = elements < edge.view->size();
    int64_t weight = broadcast ? 1 : load_weight;
    int64_t footprint = elements;
    if (edge.producer != none && !broadcast) {
      const Node& producer = graph_.nodes[edge.producer];
      if (producer.fold_length <= short_fold && !producer.is_final) {
        weight = producer.weight;
        footprint = producer.footprint;
      }
      if (node.primitive == Primitive::map && node.finishes == none)
        node.finishes = producer.finishes;
    }
    node.weight = saturating_sum(node.weight, weight);
    node.footprint = saturating_sum(node.footprint, footprint);
  }

  /// Whether the expression that `write` stores reads `slot` at other elements than it writes.
  bool is_stencil(const Node& write, int slot) const {
    constexpr size_t most_visited = 128;
    std::vector<const Node*> nodes{&write};
    for (size_t next = 0; next < nodes.size() && next < most_visited; ++next) {
      for (const Edge& edge : nodes[next]->inputs()) {
        if (edge.kind != AccessKind::array) continue;
        if (edge.source == slot) {
          const Layout& region = *write.out.view;
          if (edge.anywhere != nullptr) return true;
          if (!same_elements(*edge.view, region) && may_overlap(*edge.view, region)) return true;
        } else if (edge.producer != none && graph_.nodes[edge.producer].fold_length <= short_fold &&
                   distinct_elements(*edge.view) == edge.view->size()) {
          // What is broadcast is small, and cheaper to store first than the border is to copy.
          nodes.push_back(&graph_.nodes[edge.producer]);
        }
      }
    }
    return false;
  }

  /// A stencil over most of its own storage cannot run in place in one pass, but can write to
  /// another slot that has the rest of the storage in it.
  bool swap_slots(const Node& write, int storage) {
    StorageState& state = states_[storage];
    const Layout& region = *write.out.view;
    const int old = state.slot;
    const int64_t size = graph_.slots[old].size;
    if (size < least_swapped_size || tape_.storages[storage].shared || region.size() < size / 2 ||
        !is_stencil(write, old))
      return false;
    if (state.spare != none && same_elements(*state.spare_region, region)) {
      std::swap(state.slot, state.spare);
      return true;
    }
    auto border = complement(region, size);
    if (!border) return false;
    state.slot = new_slot(storage);
    state.spare = old;
    state.spare_region = &region;
    const DType dtype = write.out.dtype;
    for (Layout& piece : *border) {
      const Layout* view = &graph_.own_views.emplace_back(std::move(piece));
      graph_.nodes.push_back({.dtype = dtype,
                              .input_count = 1,
                              .out = {AccessKind::array, dtype, state.slot, view},
                              .in = {Edge{AccessKind::array, dtype, old, view}},
                              .weight = load_weight,
                              .footprint = view->size()});
    }
    return true;
  }

  const Tape& tape_;
  std::vector<StorageState> states_;
  Graph graph_;
};

}  // namespace

Graph build_graph(const Tape& tape) { return GraphBuilder(tape).build(); }

}  // namespace ndgpu::plan
