// Joining arrays, and splitting them into views.
#include "ops/compose.hpp"

namespace ndgpu {
namespace {

using namespace ops;

template <class Change>
Arrays each(const Arrays& arrays, const Change& change) {
  Arrays changed;
  changed.reserve(arrays.size());
  for (const Array& it : arrays) changed.push_back(change(it));
  return changed;
}

Array join(std::string_view name, const Arrays& arrays, int64_t given_axis, MaybeDType dtype) {
  const DType common = common_dtype(name, arrays);
  const Array& first = arrays.front();
  require_rank(name, first, 1, max_rank);
  const int axis = checked_axis(name, given_axis, first.ndim());
  Dims shape = with_extent(first.shape(), axis, 0);
  int64_t length = 0;
  for (const Array& it : arrays) {
    if (it.ndim() != first.ndim() || with_extent(it.shape(), axis, 0) != shape) {
      fail(ErrorKind::value, name, ": shapes ", first.shape(), " and ", it.shape(),
           " differ other than along axis ", axis);
    }
    if (dtype && !casts_within_kind(it.dtype(), *dtype)) {
      fail(ErrorKind::type, name, ": cannot cast ", it.dtype(), " to ", *dtype,
           " by the 'same_kind' rule");
    }
    length = saturating_sum(length, it.shape()[axis]);
  }
  Array result =
      blank_ordered_as(name, with_extent(shape, axis, length), dtype.value_or(common), arrays);
  int64_t start = 0;
  for (const Array& it : arrays) {
    fill_in(slice(result, axis, {start, start + it.shape()[axis]}), it);
    start += it.shape()[axis];
  }
  return result;
}

}  // namespace

Array concat(const Arrays& arrays, MaybeInt axis, MaybeDType dtype) {
  return join("concat", axis ? arrays : each(arrays, ravel), axis.value_or(0), dtype);
}

Array stack(const Arrays& arrays, int64_t axis, MaybeDType dtype) {
  return join("stack",
              each(arrays,
                   [&](const Array& it) {
                     if (it.shape() != arrays.front().shape())
                       fail(ErrorKind::value, "stack: shapes ", arrays.front().shape(), " and ",
                            it.shape(), " differ");
                     return expand_dims(it, {axis});
                   }),
              axis, dtype);
}

Array vstack(const Arrays& tup, MaybeDType dtype) {
  return join("vstack", each(tup, atleast_2d), 0, dtype);
}

Array hstack(const Arrays& tup, MaybeDType dtype) {
  return join("hstack", each(tup, atleast_1d), !tup.empty() && tup.front().ndim() > 1 ? 1 : 0,
              dtype);
}

Array dstack(const Arrays& tup) { return join("dstack", each(tup, atleast_3d), 2, {}); }

Array column_stack(const Arrays& tup) {
  return join(
      "column_stack",
      each(tup, [](const Array& it) { return it.ndim() < 2 ? transpose(atleast_2d(it)) : it; }), 1,
      {});
}

Array append(const Array& arr, const Array& values, MaybeInt axis) {
  return concat({arr, values}, axis);
}

Array atleast_1d(const Array& a) { return a.ndim() < 1 ? expand_dims(a, {0}) : a; }
Array atleast_2d(const Array& a) { return a.ndim() < 2 ? expand_dims(atleast_1d(a), {0}) : a; }
Array atleast_3d(const Array& a) { return a.ndim() < 3 ? expand_dims(atleast_2d(a), {2}) : a; }

Arrays broadcast_arrays(const Arrays& arrays) {
  Dims shape;
  for (const Array& it : arrays) shape = broadcast_shapes(shape, it.shape());
  return each(arrays,
              [&](const Array& it) { return it.shape() == shape ? it : broadcast_to(it, shape); });
}

Arrays unstack(const Array& x, int64_t axis) {
  const int along = checked_axis("unstack", axis, x.ndim());
  Arrays parts;
  parts.reserve(x.shape()[along]);
  for (int64_t i = 0; i < x.shape()[along]; ++i) parts.push_back(as_result(drop_axis(x, along, i)));
  return parts;
}

Arrays array_split(const Array& ary, int64_t sections, int64_t axis) {
  const int along = checked_axis("array_split", axis, ary.ndim());
  if (sections < 1)
    fail(ErrorKind::value, "array_split: the number of sections, ", sections, ", must be positive");
  const int64_t length = ary.shape()[along];
  const auto start = [&](int64_t i) {
    return i * (length / sections) + std::min(i, length % sections);
  };
  Arrays parts;
  parts.reserve(sections);
  for (int64_t i = 0; i < sections; ++i)
    parts.push_back(slice(ary, along, {start(i), start(i + 1)}));
  return parts;
}

Arrays split(const Array& ary, int64_t sections, int64_t axis) {
  const int64_t length = ary.shape()[checked_axis("split", axis, ary.ndim())];
  if (sections > 0 && length % sections != 0)
    fail(ErrorKind::value, "split: size ", length, " does not divide into ", sections,
         " equal sections; see array_split");
  return array_split(ary, sections, axis);
}

}  // namespace ndgpu
