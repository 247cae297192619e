// Small pieces that the composite functions are built from.
#pragma once

#include <initializer_list>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/layout.hpp"
#include "ndgpu/operators.hpp"
#include "ops/map.hpp"
#include "ops/typing.hpp"

namespace ndgpu::ops {

using ndgpu::part_of;

/// An elementwise function, by NumPy's rules.
Array elementwise(Op op, std::span<const Operand> operands);
/// `op` of operands that are cast to `dtype`.
Array call(std::string_view name, Op op, DType dtype, std::initializer_list<Operand> operands);
/// Reduces by one of the `fold_ops`.
Array fold(Op op, const Array& x, const ReduceOptions& options);
/// The running totals of `x` along `axis`, in `dtype`.
Array scan(Op op, const Array& x, int axis, DType dtype);
/// The same two by a user's snippet, in the dtype of `x`.
Array fold(std::string_view name, const SnippetCall& call, const Scalar& identity, const Array& x,
           const ReduceOptions& options);
Array scan(const SnippetCall& call, const Scalar& identity, const Array& x, int axis);
/// The value that changes nothing in a fold, or that loses in a ranking.
Scalar identity_of(Op op, DType dtype);
/// The binary operation that has this name in the array API.
Op binary_op(std::string_view name, std::string_view ufunc);

/// A view of a value is a view of a copy, since the value must never change.
Array view_of(const Array& x, Layout layout);
/// `x[start:stop:step]` along an axis.
Array slice(const Array& x, int axis, const Slice& part);
/// The view without `axis`, at this position along it.
Array drop_axis(const Array& x, int axis, int64_t position);
/// A vector's view that lies along `axis` of `rank` axes.
Array on_axis(const Array& vector, int axis, int rank);
/// 0, 1, ... along `axis` of `rank` axes.
Array iota(int64_t count, Device device, int axis = 0, int rank = 1);
/// A 0-d result as the immutable value that NumPy would return; any other as it is.
Array as_result(const Array& x);
/// A C-ordered array that must be written, by `fill_in` or a scatter, before it is read.
Array blank(std::string_view name, const Dims& shape, DType dtype, Device device);
/// With its axes nested as those of all `models` are, so that they can be copied straight in.
Array blank_ordered_as(std::string_view name, const Dims& shape, DType dtype,
                       std::span<const Array> models);
/// Notes that all of a new array's values lie in this range, so that they need no check as indices.
Array within(Array x, int64_t low, int64_t high);

/// An array and one of its axes; without an axis, the flattened array.
struct Lines {
  Lines(std::string_view name, const Array& x, MaybeInt given)
      : array(given && x.ndim() > 0 ? x : ravel(x)),
        axis(checked_axis(name, given.value_or(0), array.ndim())) {}
  int64_t length() const { return array.shape()[axis]; }

  Array array;
  int axis;
};

/// `x` with the reduced axes joined as the last, and the shape that a reduction of it has.
struct Rows {
  Rows(std::string_view name, const Array& x, const Axes& axes, bool keepdims);

  Array array;
  Dims result_shape;
};

DType common_dtype(std::string_view name, const Arrays& arrays);
/// `dtype` if it is inexact, else the default float.
DType inexact(DType dtype, Device device);
inline Array as_inexact(const Array& x) { return as(x, inexact(x.dtype(), x.device())); }
inline Array conjugated(const Array& x) { return is_complex(x.dtype()) ? conj(x) : x; }
/// `top / bottom` where `valid`, else `otherwise`. It makes no NaN for checking mode to trap.
inline Array ratio_where(const Array& valid, const Operand& top, const Array& bottom,
                         const Operand& otherwise) {
  return where(valid, divide(top, where(valid, bottom, 1)), otherwise);
}
/// The operand's array, or its scalar as a 0-d array beside `model`.
Array array_of(const Operand& operand, const Array& model, MaybeDType dtype = {});
/// The operand's number, which for an array means waiting for its only element.
inline Scalar scalar_of(const Operand& it) {
  return it.array() != nullptr ? it.array()->item() : it.scalar();
}
__extension__ using Wide = __int128;
/// An integer's value, whether it is signed or not.
inline Wide exact(const Scalar& value) {
  return value.real() < 0 ? Wide{static_cast<int64_t>(value.bits())} : Wide{value.bits()};
}
void require_integers(std::string_view name, const Array& x);
void require_rank(std::string_view name, const Array& x, int least, int most);
/// Throws unless all of `given` lies from `least` to `most`. An array's check waits for it.
void require_range(std::string_view name, std::string_view what, const Operand& given, double least,
                   double most);
/// The number of `text` among `options`.
int choice_of(std::string_view name, std::string_view argument, std::string_view text,
              std::initializer_list<std::string_view> options);

inline Dims with_extent(Dims shape, int axis, int64_t extent) {
  shape[axis] = extent;
  return shape;
}
inline Dims subset(const Dims& dims, int first, int end) {
  return Dims(std::span(dims.begin() + first, dims.begin() + end));
}
inline Dims joined(Dims first, const Dims& second) {
  for (const int64_t it : second) first.push_back(it);
  return first;
}

}  // namespace ndgpu::ops
