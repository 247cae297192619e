// Functions that make arrays. All but a copy from the host are entries on the tape, so they fuse
// into their users and take no memory of their own.
#include <cmath>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/layout.hpp"
#include "ndgpu/operators.hpp"
#include "ops/compose.hpp"
#include "ops/typing.hpp"

namespace ndgpu {
namespace {

using ops::as;
using ops::exact;
using ops::Wide;

/// In C order, or in the order of `model`.
Array filled(std::string_view name, const Dims& shape, const Layout* model, const Operand& value,
             DType dtype, Device device) {
  check_shape(name, shape, dtype);
  Layout layout = model != nullptr ? dense_like(*model) : c_layout(shape);
  if (value.array() != nullptr) {
    Array source = value.array()->to_device(device);
    while (source.ndim() > shape.size() && source.shape()[0] == 1) source = squeeze(source, 0);
    return ops::record_copy(broadcast_to(source, shape), std::move(layout), dtype,
                            Mutability::writable);
  }
  ops::check_storable(name, value.scalar(), dtype);
  Argument scalar = argument_of(value.scalar(), dtype);
  if (is_poisoning() && name.starts_with("empty"))
    scalar.bits.fill(dtype == bool_ ? 1 : ~uint64_t{0});
  return device.engine().record({Primitive::map, Op::copy, dtype}, {&scalar, 1}, std::move(layout),
                                dtype, Mutability::writable);
}

/// `op` of each position of `view` and a scalar, as a new array.
Array from_positions(std::string_view name, const Layout& view, Op op, const Scalar& operand,
                     DType computed, DType dtype, Device device) {
  check_shape(name, view.shape, dtype);
  return device.engine().record({Primitive::map, op, computed},
                                std::array{index_argument(view), argument_of(operand, computed)},
                                c_layout(view.shape), dtype, Mutability::writable);
}

/// `start + i * step`, computed in `computed`.
Array ramp(std::string_view name, int64_t count, const Scalar& start, const Scalar& step,
           DType computed, Device device) {
  const Array steps =
      from_positions(name, {{count}, {1}}, Op::multiply, step, computed, computed, device);
  return add(steps, decode(encode(start, computed).data(), computed));
}

}  // namespace

Array asarray(const void* data, const Dims& shape, DType dtype, MaybeDevice device) {
  check_shape("asarray", shape, dtype);
  return or_default(device).engine().upload(data, c_layout(shape), dtype);
}

Array as_indices(const int64_t* data, const Dims& shape, MaybeDevice device) {
  Array indices = asarray(data, shape, int64, device);
  if (indices.size() == 0) return indices;
  const auto [low, high] = std::ranges::minmax(std::span(data, indices.size()));
  indices.device().engine().set_range(indices, {low, high, true});
  return indices;
}

Array asarray(const Scalar& value, MaybeDType dtype, MaybeDevice device) {
  const Device target = or_default(device);
  return filled("asarray", {}, nullptr, value, dtype.value_or(ops::dtype_for(value, target)),
                target);
}

Array full(const Dims& shape, const Operand& value, MaybeDType dtype, MaybeDevice device) {
  const Array* array = value.array();
  const Device target = array != nullptr ? device.value_or(array->device()) : or_default(device);
  const DType own = array != nullptr ? array->dtype() : ops::dtype_for(value.scalar(), target);
  return filled("full", shape, nullptr, value, dtype.value_or(own), target);
}

Array full_like(const Array& model, const Operand& value, MaybeDType dtype, MaybeDevice device) {
  return filled("full_like", model.shape(), &model.layout(), value, dtype.value_or(model.dtype()),
                device.value_or(model.device()));
}

#define NDGPU_ROW(name, value)                                                              \
  Array name(const Dims& shape, MaybeDType dtype, MaybeDevice device) {                     \
    const Device target = or_default(device);                                               \
    return filled(#name, shape, nullptr, value, dtype.value_or(ops::default_float(target)), \
                  target);                                                                  \
  }                                                                                         \
  Array name##_like(const Array& model, MaybeDType dtype, MaybeDevice device) {             \
    return filled(#name "_like", model.shape(), &model.layout(), value,                     \
                  dtype.value_or(model.dtype()), device.value_or(model.device()));          \
  }
NDGPU_FILLS(NDGPU_ROW)
#undef NDGPU_ROW

Array arange(const Scalar& start, const Scalar& stop, const Scalar& step, MaybeDType dtype,
             MaybeDevice device) {
  const Device target = or_default(device);
  const Kind kind = std::max({start.kind(), stop.kind(), step.kind()});
  if (kind == Kind::complex) fail(ErrorKind::type, "arange: the bounds and the step must be real");
  if (step.real() == 0) fail(ErrorKind::value, "arange: the step cannot be zero");
  const bool whole = kind < Kind::real && !start.is_huge() && !stop.is_huge() && !step.is_huge();
  const double length = std::ceil((stop.real() - start.real()) / step.real());
  if (!(length < static_cast<double>(very_large))) {
    fail(ErrorKind::value, "arange: from ", start.real(), " to ", stop.real(), " by ", step.real(),
         " is too many elements");
  }
  auto count = static_cast<int64_t>(std::max(length, 0.0));
  if (whole) {
    const Wide sign = step.real() > 0 ? 1 : -1;
    count = static_cast<int64_t>(
        std::max<Wide>((exact(stop) - exact(start) + exact(step) - sign) / exact(step), 0));
  }
  const DType result = dtype.value_or(whole ? int64 : ops::default_float(target));
  if (count > 0) ops::check_storable("arange", start, result);
  if (whole && result == int64) {
    const auto first = start.as<int64_t>();
    const auto last = static_cast<int64_t>(first + exact(step) * std::max<int64_t>(count - 1, 0));
    return ops::within(ramp("arange", count, start, step, int64, target), std::min(first, last),
                       std::max(first, last));
  }
  if (whole && !is_inexact(result))
    return as(ramp("arange", count, start, step, int64, target), result);

  // NumPy's step is the difference of its first two elements, after their cast.
  const auto cast = [&](double value) {
    return decode(encode(value, result).data(), result).real();
  };
  const double first = cast(start.real());
  const DType computed = !is_inexact(result) ? int64 : is_half(result) ? float32 : part_of(result);
  return as(
      ramp("arange", count, first, cast(start.real() + step.real()) - first, computed, target),
      result);
}

Array linspace(const Scalar& start, const Scalar& stop, int64_t num, bool endpoint,
               MaybeDType dtype, MaybeDevice device) {
  if (num < 0) fail(ErrorKind::value, "linspace: the number of samples, ", num, ", is negative");
  const Device target = or_default(device);
  const DType computed =
      ops::inexact(ops::common_dtype(std::array<Operand, 2>{start, stop}, target), target);
  const auto make_scalar = [&](const Scalar& value) {
    return decode(encode(value, computed).data(), computed);
  };
  // NumPy rounds to the ends' dtype after each operation.
  const auto round_to_dtype = [&](const Scalar& value) {
    return make_scalar(value).as<std::complex<double>>();
  };
  const auto interval_count = static_cast<double>(std::max<int64_t>(endpoint ? num - 1 : num, 1));
  const std::complex<double> length = round_to_dtype(round_to_dtype(stop) - round_to_dtype(start));
  const std::complex<double> step = round_to_dtype(length / interval_count);
  const bool step_underflows = step == 0.0 && length != 0.0;
  Array samples = step_underflows ? ramp("linspace", num, 0, 1, computed, target) / interval_count *
                                            make_scalar(length) +
                                        make_scalar(start)
                                  : ramp("linspace", num, start, step, computed, target);
  if (endpoint && num > 1) {
    const Array last =
        from_positions("linspace", {{num}, {1}}, Op::equal, num - 1, int64, bool_, target);
    samples = where(last, make_scalar(stop), samples);
  }
  const DType result = dtype.value_or(computed);
  return as(is_integer(result) ? floor(samples) : samples, result);
}

Array eye(int64_t rows, std::optional<int64_t> columns, int64_t k, MaybeDType dtype,
          MaybeDevice device) {
  const Device target = or_default(device);
  const Layout column_less_row{{rows, columns.value_or(rows)}, {-1, 1}};
  return from_positions("eye", column_less_row, Op::equal, k, int64,
                        dtype.value_or(ops::default_float(target)), target);
}

}  // namespace ndgpu
