// The functions and methods that give another view of an array.
#include "convert.hpp"

namespace ndgpu::python {
namespace {

using Order = std::optional<std::string>;

/// A method's `(2, 3)` or `2, 3`.
Dims spread_dims(const nb::args& values) {
  return to_dims(values.size() == 1 ? nb::handle(values[0]) : nb::handle(values));
}

Array transposed(const Array& x, const Axes& axes) {
  return axes.listed() ? permute_dims(x, *axes.listed()) : transpose(x);
}
/// Reads and writes the elements in Fortran's order, if that is wanted.
Array reshaped(const Array& x, Dims shape, const Order& order, std::optional<bool> copy) {
  if (!is_fortran(order, &x)) return reshape(x, shape, copy);
  std::ranges::reverse(shape);
  return transpose(reshape(transpose(x), shape, copy));
}

Array sort_axes_by_stride(const Array& x) {
  Dims axes;
  for (int axis = 0; axis < x.ndim(); ++axis) axes.push_back(axis);
  std::ranges::stable_sort(axes, std::greater{},
                           [&](std::int64_t axis) { return std::abs(x.layout().strides[axis]); });
  return permute_dims(x, axes);
}

Array flattened(const ArrayLike& object, const Order& order) {
  const Array x = to_array(object);
  if (order != "K") return ravel(is_fortran(order, &x) ? transpose(x) : x);
  // "K" is the order of iteration, which is the layout of an elementwise result. It differs from
  // the order of strides on a broadcast axis.
  const Array sorted = sort_axes_by_stride(x);
  return ravel(sorted.is_contiguous() ? sorted : sort_axes_by_stride(positive(x)));
}

Array copied(const ArrayLike& object, const std::string& order) {
  const Array x = to_array(object);
  return order == "K"            ? x.astype(x.dtype())
         : is_fortran(order, &x) ? transpose(transpose(x).copy())
                                 : x.copy();
}

Array matrix_transpose(const Array& x) { return swapaxes(x, -1, -2); }

}  // namespace

void bind_views(nb::module_& module, nb::class_<Array>& type) {
  module
      .def(
          "reshape",
          [](const ArrayLike& x, const DimsLike& shape, const Order& order,
             std::optional<bool> copy) {
            return reshaped(to_array(x), to_dims(shape), order, copy);
          },
          "x"_a, "shape"_a, "order"_a.none() = "C", nb::kw_only(), "copy"_a = nb::none())
      .def("ravel", flattened, "x"_a, "order"_a.none() = "C")
      .def(
          "copy",
          [](const ArrayLike& x, const Order& order) { return copied(x, order.value_or("K")); },
          "x"_a, "order"_a.none() = "K")
      .def(
          "permute_dims",
          [](const ArrayLike& x, const DimsLike& axes) {
            return permute_dims(to_array(x), to_dims(axes));
          },
          "x"_a, "axes"_a)
      .def(
          "transpose",
          [](const ArrayLike& x, const DimsLike& axes) {
            return transposed(to_array(x), to_axes(axes));
          },
          "x"_a, "axes"_a = nb::none())
      .def(
          "matrix_transpose", [](const ArrayLike& x) { return matrix_transpose(to_array(x)); },
          "x"_a)
      .def(
          "swapaxes",
          [](const ArrayLike& x, std::int64_t first, std::int64_t second) {
            return swapaxes(to_array(x), first, second);
          },
          "x"_a, "axis1"_a, "axis2"_a)
      .def(
          "expand_dims",
          [](const ArrayLike& x, const DimsLike& axis) {
            return expand_dims(to_array(x), to_dims(axis));
          },
          "x"_a, "axis"_a = 0)
      .def(
          "squeeze",
          [](const ArrayLike& x, const DimsLike& axis) {
            return squeeze(to_array(x), to_axes(axis));
          },
          "x"_a, "axis"_a = nb::none())
      .def(
          "broadcast_to",
          [](const ArrayLike& x, const DimsLike& shape) {
            return broadcast_to(to_array(x), to_dims(shape));
          },
          "x"_a, "shape"_a)
      .def(
          "broadcast_shapes",
          [](const nb::args& shapes) {
            Dims common;
            for (const nb::handle shape : shapes) common = broadcast_shapes(common, to_dims(shape));
            return from_dims(common);
          },
          nb::sig("def broadcast_shapes(*shapes: " NDGPU_DIMS_HINT ") -> tuple[int, ...]"));
  type.def_prop_ro("T", transpose)
      .def_prop_ro("mT", matrix_transpose)
      .def(
          "reshape",
          [](const Array& self, const nb::args& shape, const Order& order,
             std::optional<bool> copy) { return reshaped(self, spread_dims(shape), order, copy); },
          "shape"_a, "order"_a.none() = "C", "copy"_a = nb::none(),
          nb::sig("def reshape(self, *shape: " NDGPU_DIMS_HINT
                  ", order: str | None = 'C', copy: bool | None = None) -> Array"))
      .def("ravel", flattened, "order"_a.none() = "C")
      .def(
          "flatten",
          [](const ArrayLike& self, const Order& order) { return flattened(self, order).copy(); },
          "order"_a.none() = "C")
      .def(
          "copy",
          [](const ArrayLike& self, const Order& order) {
            return copied(self, order.value_or("C"));
          },
          "order"_a.none() = "C")
      .def(
          "transpose",
          [](const Array& self, const nb::args& axes) {
            return transposed(self,
                              axes.size() == 0 || axes[0].is_none() ? Axes() : spread_dims(axes));
          },
          nb::sig("def transpose(self, *axes: " NDGPU_DIMS_HINT " | None) -> Array"))
      .def(
          "swapaxes",
          [](const Array& self, std::int64_t first, std::int64_t second) {
            return swapaxes(self, first, second);
          },
          "axis1"_a, "axis2"_a)
      .def(
          "squeeze",
          [](const Array& self, const DimsLike& axis) { return squeeze(self, to_axes(axis)); },
          "axis"_a = nb::none());
}

}  // namespace ndgpu::python
