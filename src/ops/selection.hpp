// Elements chosen by arrays of indices, and the gathers and scatters that reach them.
#pragma once

#include "ops/compose.hpp"

namespace ndgpu::ops {

inline bool has_array(std::span<const Index> indices) {
  return std::ranges::any_of(
      indices, [](const Index& it) { return std::holds_alternative<ArrayIndex>(it); });
}

/// `indices` as int64 positions from 0 up to the extent. Any that is out of bounds gives 0, and an
/// error at the next wait.
Array checked_positions(const Array& indices, const IndexBounds& bounds);

/// `x` at `positions` along `axis`, which broadcast against its other axes. They are not checked.
Array gather_along(const Array& x, const Array& positions, int axis);
/// The same along several axes at once.
struct Pick {
  Array positions;
  int axis;
};
Array gather_along(const Array& x, std::span<const Pick> picks);
/// Combines `values` by `op` into the vector `result`, which is being built, at `positions`, of the
/// same shape. They are not checked, and may be `no_element`.
void scatter_into(const Array& result, Op op, const Array& positions, const Operand& values);
/// The sum of the weights, or the number of elements, that fall in each of `count` bins. `bins` is
/// a vector, and negative for an element that falls in none.
Array tally(const Array& bins, int64_t count, const MaybeArray& weights);
/// Those of `values` where `mask`, of the same shape, is true. It waits for their number.
Array compact(const Array& values, const Array& mask);

/// What NumPy's indexing selects when some of the indices are arrays.
class Selection {
 public:
  /// `name` must last, as a literal does.
  Selection(std::string_view name, const Array& x, std::span<const Index> indices);

  Array read() const;
  /// `op` is `copy`, or one of the `fold_ops`.
  void write(Op op, const Operand& source) const;

  /// The same selection, with a mask of the whole array turned into indices. The functions below
  /// need that. An occurrence is a position in the broadcast index arrays, counted in C order.
  Selection resolve_mask() const;
  /// The same, with private copies of the indices, and the occurrences on one axis.
  Selection flatten() const;
  /// The axis of the occurrences in `broadcast_values`, and in `read` after `flatten`.
  int get_occurrence_axis() const { return place_; }
  Array broadcast_values(const Array& values) const;
  /// For each occurrence, a number that identifies the elements that it selects.
  Array get_target_numbers() const { return ravel(displacement(true)); }
  /// For each occurrence, the last one that selects the same elements.
  Array find_last_occurrences() const;
  /// After `flatten`: the selection of `occurrences` alone, which must select different elements.
  Selection take_distinct(const Array& occurrences) const;

 private:
  /// An axis, or several that lie as one, and the positions along it.
  struct Picked {
    Array positions;
    int64_t extent;
    int64_t stride;
  };

  void add_mask(const Array& mask, const Layout& axes);
  /// The view of the axes that are not picked, with `shape` of stride 0 among them.
  Layout around(const Dims& shape) const;
  /// `picked` of the picks' shape, as it broadcasts against `around`.
  Array aligned(const Array& picked) const;
  /// The sum of the positions, by the strides of the array or by those of the picked axes alone.
  Array displacement(bool dense) const;
  /// `around`, with the occurrences on one axis, so that their order is that of one loop.
  Layout get_flat_layout() const { return around({Layout{shape_, {}}.size()}); }

  std::string_view name_;
  const Array& x_;
  std::vector<Picked> picks_;
  /// What the picks broadcast to.
  Dims shape_;
  /// The axes that are not picked. Those of `shape_` go in front of number `place_`.
  Layout rest_;
  int place_ = 0;
  /// Whether no element can be selected twice.
  bool distinct_ = true;
  /// The mask, if it is the only index and covers every axis.
  const Array* whole_mask_ = nullptr;
};

}  // namespace ndgpu::ops
