// Evenly spaced samples between ends that may be arrays, on a linear or a logarithmic scale.
#include <cmath>

#include "ops/compose.hpp"

namespace ndgpu {
namespace {

using namespace ops;

bool is_scalar(const Operand& end) { return end.array() == nullptr; }

Device select_device(std::string_view name, const Operand& start, const Operand& stop,
                     MaybeDevice requested) {
  return requested ? *requested : common_device(name, std::array{start, stop});
}

Array convert_end(const Operand& end, DType dtype, Device device) {
  return is_scalar(end) ? asarray(end.scalar(), dtype, device)
                        : as(end.array()->to_device(device), dtype);
}

/// `base ** exponents` as `dtype`. A cast to an integer truncates, so the error of `pow` must not
/// take an exact power below its value.
Array compute_powers(double base, const Array& exponents, DType dtype) {
  Array powers = pow(base, exponents);
  if (!is_integer(dtype) || is_complex(powers.dtype()) || base != std::floor(base)) return powers;
  return where(exponents == abs(floor(exponents)), round(powers), powers);
}

}  // namespace

Array linspace_between(const Operand& start, const Operand& stop, int64_t num, bool endpoint,
                       MaybeDType dtype, MaybeDevice device) {
  if (is_scalar(start) && is_scalar(stop))
    return linspace(start.scalar(), stop.scalar(), num, endpoint, dtype, device);
  if (num < 0) fail(ErrorKind::value, "linspace: the number of samples, ", num, ", is negative");
  const Device target = select_device("linspace", start, stop, device);
  const DType computed = inexact(common_dtype(std::array{start, stop}, target), target);
  const Array first = convert_end(start, computed, target);
  const Array last = convert_end(stop, computed, target);
  const Array length = last - first;
  const int64_t interval_count = std::max<int64_t>(endpoint ? num - 1 : num, 1);
  const Array step = length / interval_count;
  const Array index = iota(num, target, 0, length.ndim() + 1);
  const Array multiplier = as(index, computed);
  // If any step is zero it may have underflowed, and then NumPy divides first for all of them.
  Array samples =
      where(any(step == 0), multiplier / interval_count * length, multiplier * step) + first;
  if (endpoint && num > 1) samples = where(index == num - 1, last, samples);
  const DType result = dtype.value_or(computed);
  return as(is_integer(result) ? floor(samples) : samples, result);
}

Array logspace(const Operand& start, const Operand& stop, int64_t num, bool endpoint, double base,
               MaybeDType dtype, MaybeDevice device) {
  const Array exponents = linspace_between(start, stop, num, endpoint, {}, device);
  const DType result = dtype.value_or(exponents.dtype());
  return as(compute_powers(base, exponents, result), result);
}

Array geomspace(const Operand& start, const Operand& stop, int64_t num, bool endpoint,
                MaybeDType dtype, MaybeDevice device) {
  for (const Operand& end : {start, stop}) {
    if (!(is_scalar(end) ? end.scalar().as<bool>() : all(*end.array()).item<bool>()))
      fail(ErrorKind::value, "geomspace: start and stop cannot be zero");
  }
  const Device target = select_device("geomspace", start, stop, device);
  const Scalar least_precise = Scalar().typed(
      promote_types(default_float(target), dtype && is_complex(*dtype) ? complex64 : float32));
  const DType computed = common_dtype(std::array<Operand, 3>{start, stop, least_precise}, target);
  const Array first = convert_end(start, computed, target);
  const Array last = convert_end(stop, computed, target);
  const Array direction = sign(first);
  const auto compute_exponents = [&] {
    if (!is_scalar(start) || !is_scalar(stop) || is_complex(computed))
      return linspace_between(log10(abs(first)), log10(last / direction), num, endpoint);
    // The host's logarithm of a power of ten is exact.
    const double origin = start.scalar().real();
    return linspace(std::log10(std::abs(origin)),
                    std::log10(stop.scalar().real() * std::copysign(1.0, origin)), num, endpoint,
                    {}, target);
  };
  const DType result = dtype.value_or(computed);
  Array terms = compute_powers(10, compute_exponents(), result) * direction;
  const Array index = iota(num, target, 0, terms.ndim());
  if (endpoint) terms = where(index == num - 1, last, terms);
  return as(where(index == 0, first, terms), result);
}

}  // namespace ndgpu
