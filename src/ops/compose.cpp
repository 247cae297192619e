// Small pieces that the composite functions are built from.
#include "ops/compose.hpp"

#include <limits>

namespace ndgpu::ops {

Array call(std::string_view name, Op op, DType dtype, std::initializer_list<Operand> operands) {
  return record_map(name, common_device(name, operands), op, dtype, operands, nullptr);
}

Scalar identity_of(Op op, DType dtype) {
  if (op == Op::multiply || op == Op::logical_and) return 1;
  if (op == Op::bitwise_and) return -1;
  if (op == Op::fmin || op == Op::fmax)
    return is_inexact(dtype) ? NAN : identity_of(op == Op::fmin ? Op::minimum : Op::maximum, dtype);
  const bool lowest = op == Op::maximum || op == Op::exceeds;
  if (!lowest && op != Op::minimum && op != Op::precedes) return 0;
  const double infinity = (lowest ? -1 : 1) * std::numeric_limits<double>::infinity();
  if (is_inexact(dtype)) return std::complex<double>(infinity, infinity);
  if (kind_of(dtype) != Kind::signed_integer) return lowest ? 0 : -1;
  const uint64_t sign = bit(8 * itemsize(dtype) - 1);
  return lowest ? sign : sign - 1;
}

Op binary_op(std::string_view name, std::string_view ufunc) {
#define NDGPU_ROW(op, rule, cost) \
  if (ufunc == #op) return Op::op;
  NDGPU_BINARY_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW
  fail(ErrorKind::value, name, ": '", ufunc, "' is not an elementwise function of two operands");
}

Array view_of(const Array& x, Layout layout) {
  if (x.mutability() != Mutability::value) return {x, std::move(layout), x.mutability()};
  if (layout.rank() == 0) return x;
  layout.offset = 0;
  return {x.copy(), std::move(layout), Mutability::writable};
}

Array slice(const Array& x, int axis, const Slice& part) {
  std::vector<Index> indices(axis + 1, Slice{});
  indices[axis] = part;
  return x.view(indices);
}

Array drop_axis(const Array& x, int axis, int64_t position) {
  std::vector<Index> indices(axis + 1, Slice{});
  indices[axis] = position;
  return x.view(indices);
}

Array on_axis(const Array& vector, int axis, int rank) {
  return reshape(vector, with_extent(Dims::filled(rank, 1), axis, vector.size()));
}

Array iota(int64_t count, Device device, int axis, int rank) {
  const Dims shape = with_extent(Dims::filled(rank, 1), axis, count);
  check_shape("arange", shape, int64);
  const Layout positions = c_layout(shape);
  return within(device.engine().record({Primitive::map, Op::copy, int64},
                                       std::array{index_argument(positions)}, Layout(positions),
                                       int64, Mutability::writable),
                0, count - 1);
}

Array as_result(const Array& x) {
  if (x.ndim() > 0 || x.mutability() == Mutability::value) return x;
  return record_copy(x, {}, x.dtype(), Mutability::value);
}

Array blank(std::string_view name, const Dims& shape, DType dtype, Device device) {
  check_shape(name, shape, dtype);
  return device.engine().blank(c_layout(shape), dtype);
}

Array blank_ordered_as(std::string_view name, const Dims& shape, DType dtype,
                       std::span<const Array> models) {
  check_shape(name, shape, dtype);
  Dims order = axis_order(models.front().layout());
  if (std::ranges::any_of(models,
                          [&](const Array& it) { return axis_order(it.layout()) != order; }))
    order = first_integers(shape.size());
  return models.front().device().engine().blank(dense_layout(shape, order), dtype);
}

Array within(Array x, int64_t low, int64_t high) {
  x.device().engine().set_range(x, {low, high});
  return x;
}

Rows::Rows(std::string_view name, const Array& x, const Axes& axes, bool keepdims) : array(x) {
  const Mask reduced =
      checked_axes(name, axes.listed().value_or(first_integers(x.ndim())), x.ndim());
  Dims order;
  Dims shape;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (keepdims || !contains(reduced, axis))
      result_shape.push_back(contains(reduced, axis) ? 1 : x.shape()[axis]);
    if (contains(reduced, axis)) continue;
    order.push_back(axis);
    shape.push_back(x.shape()[axis]);
  }
  shape.push_back(1);
  for (const int axis : Members(reduced)) {
    order.push_back(axis);
    shape.back() *= x.shape()[axis];
  }
  array = reshape(permute_dims(x, order), shape);
}

DType common_dtype(std::string_view name, const Arrays& arrays) {
  if (arrays.empty()) fail(ErrorKind::value, name, ": at least one array is needed");
  const std::vector<Operand> operands(arrays.begin(), arrays.end());
  return common_dtype(operands, common_device(name, operands));
}

DType inexact(DType dtype, Device device) {
  return is_inexact(dtype) ? dtype : default_float(device);
}

Array array_of(const Operand& operand, const Array& model, MaybeDType dtype) {
  if (operand.array() == nullptr) return asarray(operand.scalar(), dtype, model.device());
  return dtype ? as(*operand.array(), *dtype) : *operand.array();
}

void require_integers(std::string_view name, const Array& x) {
  if (is_inexact(x.dtype())) fail(ErrorKind::type, name, ": needs integers, not ", x.dtype());
}

void require_rank(std::string_view name, const Array& x, int least, int most) {
  if (x.ndim() >= least && x.ndim() <= most) return;
  fail(ErrorKind::value, name, ": needs ",
       least == most      ? ""
       : x.ndim() < least ? "at least "
                          : "at most ",
       x.ndim() < least ? least : most, " axes, and the array has shape ", x.shape());
}

void require_range(std::string_view name, std::string_view what, const Operand& given, double least,
                   double most) {
  const Array* array = given.array();
  const bool valid = array != nullptr
                         ? all((*array >= least) & (*array <= most)).item<bool>()
                         : given.scalar().real() >= least && given.scalar().real() <= most;
  if (!valid) fail(ErrorKind::value, name, ": ", what, " must lie from ", least, " to ", most);
}

int choice_of(std::string_view name, std::string_view argument, std::string_view text,
              std::initializer_list<std::string_view> options) {
  const auto* found = std::ranges::find(options, text);
  if (found != options.end()) return static_cast<int>(found - options.begin());
  std::string list;
  for (const std::string_view it : options) list += text_of(list.empty() ? "'" : ", '", it, '\'');
  fail(ErrorKind::value, name, ": ", argument, " '", text, "' is not supported; it can be ", list);
}

}  // namespace ndgpu::ops
