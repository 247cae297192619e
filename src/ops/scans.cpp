// Running totals, and the methods of NumPy's binary ufuncs.
#include <cmath>

#include "ops/compose.hpp"

namespace ndgpu {
namespace {

using namespace ops;

struct Folding {
  Op op;
  Scalar identity;
  /// A user's, which must take its terms in order.
  const SnippetCall* call = nullptr;
};

Array scan_by(const Folding& by, const Array& x, int axis, DType dtype);

/// Scans along the last axis into the new `result`, each row from its element of `start`.
void record_scan(const Folding& by, const Array& x, const Operand& start, const Array& result) {
  const Array* array = start.array();
  const Layout view = array != nullptr ? *stretched(array->layout(), x.shape()) : Layout{};
  x.device().engine().record_into(
      {Primitive::scan, by.op, result.dtype(), by.call},
      std::array{argument_of(x), array != nullptr ? argument_of(*array, view)
                                                  : argument_of(start.scalar(), result.dtype())},
      result);
}

/// The last axis as `count` chunks of `length`.
Array in_chunks(const Array& x, int64_t count, int64_t length) {
  Layout layout = x.layout();
  const int64_t stride = layout.strides.back();
  layout.shape.back() = count;
  layout.strides.back() = stride * length;
  layout.shape.push_back(length);
  layout.strides.push_back(stride);
  return {x, std::move(layout), x.mutability()};
}

/// Few long rows would leave most of a device idle. So unless it can share them, they are cut into
/// chunks, which are scanned side by side from the totals of those before.
void scan_rows(const Folding& by, const Array& x, const Array& result) {
  const Scalar& start = by.identity;
  const int last = x.ndim() - 1;
  const int64_t length = x.shape()[last];
  const int64_t rows = x.size() / length;
  const int64_t abreast = std::clamp<int64_t>(std::abs(result.layout().strides[last]), 1, 32);
  const int64_t chunk = 16384 / power_of_two_below(abreast);
  const PlanLimits limits = x.device().engine().limits();
  const bool shared = abreast == 1 && by.call == nullptr && limits.shares_scans;
  const bool fills_device = rows / abreast >= std::min<int64_t>(256, 16 * limits.units);
  if (shared || length < 4 * chunk || fills_device || x.ndim() == max_rank) {
    record_scan(by, x, start, result);
    return;
  }
  // The rest then has at least two elements, as a scan must.
  const int64_t count = (length - 2) / chunk;
  const Array chunks = in_chunks(x, count, chunk);
  const DType dtype = result.dtype();
  const bool typed = by.op == Op::add || by.op == Op::multiply;
  const Array totals = scan_by(
      by,
      by.call != nullptr ? drop_axis(scan_by(by, chunks, last + 1, dtype), last + 1, chunk - 1)
                         : fold(by.op, as(chunks, dtype),
                                {.axis = -1, .dtype = typed ? MaybeDType(dtype) : std::nullopt}),
      last, dtype);
  const Array before = iota(count, x.device()) - 1;
  const Array starts = where(before < 0, decode(encode(start, dtype).data(), dtype),
                             take(totals, before, last, "clip"));
  record_scan(by, chunks, expand_dims(starts, {-1}), in_chunks(result, count, chunk));
  record_scan(by, slice(x, last, {count * chunk}), slice(totals, last, {-1}),
              slice(result, last, {count * chunk}));
}

Array scan_by(const Folding& by, const Array& x, int axis, DType dtype) {
  if (x.shape()[axis] < 2 || x.size() == 0) return x.astype(dtype);
  check_shape("cumsum", x.shape(), dtype);
  const Array result =
      x.device().engine().blank(dense_layout(x.shape(), axis_order(x.layout())), dtype);
  scan_rows(by, moveaxis(x, {axis}, {-1}), moveaxis(result, {axis}, {-1}));
  return result;
}

Array cumulative(std::string_view name, Op op, const Array& x, MaybeInt axis, MaybeDType dtype,
                 bool include_initial) {
  if (!axis && x.ndim() > 1)
    fail(ErrorKind::value, name, ": shape ", x.shape(), " has several axes, so one must be given");
  const Lines lines(name, x, axis);
  Array totals = scan(op, lines.array, lines.axis, dtype.value_or(summing_dtype(x.dtype())));
  if (!include_initial) return totals;
  const Dims shape = with_extent(totals.shape(), lines.axis, 1);
  return concat({full(shape, identity_of(op, totals.dtype()), totals.dtype(), x.device()), totals},
                lines.axis);
}

DType get_loop_dtype(Op op, DType dtype, Device device) {
  return computing_dtype(op, std::array{Operand(Scalar().typed(dtype))}, dtype, device);
}

/// What NumPy starts from when it reduces by an operation that is not one of the `fold_ops`.
std::optional<Scalar> get_sequential_identity(Op op) {
  if (op == Op::hypot || op == Op::gcd) return 0;
  if (op == Op::logaddexp || op == Op::logaddexp2) return -INFINITY;
  return {};
}

}  // namespace

Array ops::scan(Op op, const Array& x, int axis, DType dtype) {
  if (is_half(dtype)) return scan(op, as(x, dtype), axis, float32).astype(dtype);
  // -0 + x is x, even if x is -0.
  return scan_by({op, op == Op::add ? Scalar(std::complex(-0.0, -0.0)) : identity_of(op, dtype)}, x,
                 axis, dtype);
}

Array ops::scan(const SnippetCall& call, const Scalar& identity, const Array& x, int axis) {
  return scan_by({Op::snippet, identity, &call}, x, axis, x.dtype());
}

Array cumulative_sum(const Array& x, MaybeInt axis, MaybeDType dtype, bool include_initial) {
  return cumulative("cumulative_sum", Op::add, x, axis, dtype, include_initial);
}

Array cumulative_prod(const Array& x, MaybeInt axis, MaybeDType dtype, bool include_initial) {
  return cumulative("cumulative_prod", Op::multiply, x, axis, dtype, include_initial);
}

Array cumulative_min(const Array& x, MaybeInt axis) {
  return cumulative("cumulative_min", Op::minimum, x, axis, x.dtype(), false);
}

Array cumulative_max(const Array& x, MaybeInt axis) {
  return cumulative("cumulative_max", Op::maximum, x, axis, x.dtype(), false);
}

Array cumsum(const Array& a, MaybeInt axis, MaybeDType dtype) {
  return cumulative("cumsum", Op::add, axis ? a : ravel(a), axis, dtype, false);
}

Array cumprod(const Array& a, MaybeInt axis, MaybeDType dtype) {
  return cumulative("cumprod", Op::multiply, axis ? a : ravel(a), axis, dtype, false);
}

Array nancumsum(const Array& a, MaybeInt axis, MaybeDType dtype) {
  return cumsum(where(isnan(a), false, a), axis, dtype);
}

Array nancumprod(const Array& a, MaybeInt axis, MaybeDType dtype) {
  return cumprod(where(isnan(a), true, a), axis, dtype);
}

Array ufunc_accumulate(std::string_view ufunc, const Array& array, int64_t axis, MaybeDType dtype) {
  const Op op = binary_op("accumulate", ufunc);
  const int along = checked_axis("accumulate", axis, array.ndim());
  const bool sums = op == Op::add || op == Op::multiply;
  const DType common = dtype.value_or(sums ? summing_dtype(array.dtype()) : array.dtype());
  const DType computed = get_loop_dtype(op, common, array.device());
  if (is_fold(op)) return scan(op, array, along, computed);
  const Array result = array.astype(computed);
  for (int64_t i = 1; i < array.shape()[along]; ++i) {
    const Array next = drop_axis(result, along, i);
    fill_in(next, elementwise(op, std::array<Operand, 2>{drop_axis(result, along, i - 1), next}));
  }
  return result;
}

Array ufunc_reduce(std::string_view ufunc, const Array& array, const Axes& axis, MaybeDType dtype,
                   bool keepdims, const MaybeOperand& initial, const MaybeArray& where) {
  const Op op = binary_op("reduce", ufunc);
  const std::optional<Scalar> start = initial ? scalar_of(*initial) : get_sequential_identity(op);
  if (is_fold(op)) {
    const bool typed = op == Op::add || op == Op::multiply;
    return fold(op, typed || !dtype ? array : as(array, *dtype),
                {.axis = axis,
                 .keepdims = keepdims,
                 .dtype = typed ? dtype : std::nullopt,
                 .where = where ? &*where : nullptr,
                 .initial = start});
  }
  if (where) fail(ErrorKind::type, "reduce: where is not supported for ", ufunc);
  const DType computed = get_loop_dtype(op, dtype.value_or(array.dtype()), array.device());
  const Axes reduced = array.ndim() == 0 ? Axes() : axis;
  Rows rows("reduce", as(array, computed), reduced, keepdims);
  const int last = rows.array.ndim() - 1;
  if (start) {
    const Dims shape = with_extent(rows.array.shape(), last, 1);
    rows.array = concat({full(shape, *start, computed, array.device()), rows.array}, last);
  }
  if (rows.array.shape().back() == 0)
    fail(ErrorKind::value, "reduce: ", ufunc, " of no elements needs an initial value");
  return as_result(reshape(drop_axis(ufunc_accumulate(ufunc, rows.array, last, dtype), last, -1),
                           rows.result_shape)
                       .copy());
}

Array ufunc_outer(std::string_view ufunc, const Array& a, const Array& b) {
  const Array column = reshape(a, joined(a.shape(), Dims::filled(b.ndim(), 1)));
  return elementwise(binary_op("outer", ufunc), std::array<Operand, 2>{column, b});
}

}  // namespace ndgpu
