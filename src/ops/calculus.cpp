// Differences, integrals, interpolation and polynomials.
#include "ops/selection.hpp"

namespace ndgpu {
namespace {

using namespace ops;

/// The derivative at point `index` of the parabola through three points. It is NumPy's weighted sum
/// of the three values, so that infinities and NaNs propagate as they do there.
Array compute_parabola_slope(const std::array<Array, 3>& f, const Array& first_step,
                             const Array& second_step, int index) {
  const Array& p = first_step;
  const Array& q = second_step;
  const Array before = index == 0 ? -(2 * p + q) : index == 1 ? -q : q;
  const Array middle = index == 0 ? p + q : index == 1 ? q - p : -(p + q);
  const Array after = index == 0 ? -p : index == 1 ? p : 2 * q + p;
  return before / (p + q) / p * f[0] + middle / p / q * f[1] + after / (p + q) / q * f[2];
}

/// The line through (`x0`, `y0`) and (`x1`, `y1`) at `x`, for real values. Where an infinity makes
/// the form that starts from the left point NaN, it starts from the right one, as NumPy does.
Array interpolate_linearly(const Array& x, const Array& x0, const Array& x1, const Array& y0,
                           const Array& y1) {
  const Array step = x1 - x0;
  const Array slope = ratio_where(step != 0, y1 - y0, step, 0);
  const Array from_left = slope * (x - x0) + y0;
  const Array from_right = where((y0 == y1) & !isnan(x), y0, slope * (x - x1) + y1);
  return where(x == x0, y0, where(isnan(from_left), from_right, from_left));
}

/// `angles` has the result's dtype. `half` is half the period, rounded down for integers.
Array unwrap_angles(const Array& angles, const Operand& discont, int64_t axis, const Scalar& period,
                    const Scalar& half, bool is_half_exact) {
  const int along = checked_axis("unwrap", axis, angles.ndim());
  const Array steps = diff(angles, 1, along, slice(angles, along, {0, 1}));
  Array wrapped = (steps + half) % period - half;
  if (is_half_exact) wrapped = where((-wrapped == half) & (steps > 0), half, wrapped);
  const Array is_first = iota(angles.shape()[along], angles.device(), along, angles.ndim()) == 0;
  const Array corrections = where(is_first | (abs(steps) < discont), 0, wrapped - steps);
  return angles + cumsum(corrections, along, angles.dtype());
}

}  // namespace

Array diff(const Array& a, int64_t n, int64_t axis, const MaybeOperand& prepend,
           const MaybeOperand& append) {
  if (n < 0) fail(ErrorKind::value, "diff: the order, ", n, ", is negative");
  if (n == 0) return a;
  const int along = checked_axis("diff", axis, a.ndim());
  const auto end = [&](const Operand& given) {
    const Array it = array_of(given, a);
    return it.ndim() == 0 ? broadcast_to(it, with_extent(a.shape(), along, 1)) : it;
  };
  Arrays parts{a};
  if (prepend) parts.insert(parts.begin(), end(*prepend));
  if (append) parts.push_back(end(*append));
  Array result = parts.size() > 1 ? concat(parts, along) : a;
  for (int64_t left = std::min(n, result.shape()[along]); left > 0; --left) {
    const Array later = slice(result, along, {1});
    const Array earlier = slice(result, along, {0, -1});
    result = result.dtype() == bool_ ? later != earlier : later - earlier;
  }
  return result;
}

Array gradient(const Array& f, const Operand& spacing, int64_t axis, int64_t edge_order) {
  const int along = checked_axis("gradient", axis, f.ndim());
  const int64_t length = f.shape()[along];
  if (edge_order != 1 && edge_order != 2)
    fail(ErrorKind::value, "gradient: edge_order is ", edge_order, ", not 1 or 2");
  if (length <= edge_order)
    fail(ErrorKind::value, "gradient: axis ", along, " of shape ", f.shape(), " needs at least ",
         edge_order + 1, " elements");
  const Array given = array_of(spacing, f);
  const bool even = given.ndim() == 0;
  if (!even && given.shape() != Dims{length})
    fail(ErrorKind::value, "gradient: coordinates of shape ", given.shape(), " do not match size ",
         length);
  const DType dtype = inexact(f.dtype(), f.device());
  const Array values = as(f, accumulator(dtype));
  const DType real = part_of(values.dtype());
  const Array steps =
      even ? as(given, real)
           : on_axis(diff(as(given, promote_types(inexact(given.dtype(), f.device()), real))),
                     along, f.ndim());
  const auto value = [&](int64_t first, int64_t count) {
    return slice(values, along, {first, first + count});
  };
  const auto step = [&](int64_t first, int64_t count) {
    return even ? steps : slice(steps, along, {first, first + count});
  };
  const auto slope = [&](int64_t first, int64_t count, int at) {
    return compute_parabola_slope(
        {value(first, count), value(first + 1, count), value(first + 2, count)}, step(first, count),
        step(first + 1, count), at);
  };
  const auto chord = [&](int64_t first) {
    return (value(first + 1, 1) - value(first, 1)) / step(first, 1);
  };
  Array interior = (value(2, length - 2) - value(0, length - 2)) / (2 * step(0, 1));
  // Evenly spaced coordinates take the central difference too, which skips a NaN in the middle.
  if (!even) interior = where(all(steps == step(0, 1)), interior, slope(0, length - 2, 1));
  return concat({edge_order == 1 ? chord(0) : slope(0, 1, 0), interior,
                 edge_order == 1 ? chord(length - 2) : slope(length - 3, 1, 2)},
                along, dtype);
}

Array trapezoid(const Array& y, const MaybeArray& x, const Operand& dx, int64_t axis) {
  const int along = checked_axis("trapezoid", axis, y.ndim());
  const Array heights = slice(y, along, {1}) + slice(y, along, {0, -1});
  if (!x) return sum(heights * dx / 2.0, {.axis = along});
  return sum(
      heights * (x->ndim() == 1 ? on_axis(diff(*x), along, y.ndim()) : diff(*x, 1, axis)) / 2.0,
      {.axis = along});
}

Array interp(const Array& x, const Array& xp, const Array& fp, const MaybeOperand& left,
             const MaybeOperand& right, const MaybeOperand& period) {
  require_rank("interp", xp, 1, 1);
  if (xp.shape() != fp.shape() || xp.size() == 0)
    fail(ErrorKind::value, "interp: xp and fp need one shape that is not empty, and have ",
         xp.shape(), " and ", fp.shape());
  const DType real = default_float(x.device());
  const Array at = as(x, real);
  const Array knots = as(xp, real);
  const Array values = as(fp, promote_types(fp.dtype(), real));
  if (period) {
    const double length = std::abs(scalar_of(*period).real());
    if (length == 0) fail(ErrorKind::value, "interp: the period cannot be zero");
    const Array order = argsort(knots % length);
    const Array phases = take(knots % length, order);
    return interp(at % length,
                  concat({phases(Slice{-1}) - length, phases, phases(Slice{0, 1}) + length}),
                  pad(take(values, order), {1}, {1}, "wrap"));
  }
  const Array first = maximum(searchsorted(knots, at, "right") - 1, 0);
  const Array second = minimum(first + 1, xp.size() - 1);
  const auto pick = [&](const Array& from, const Array& where) {
    return gather_along(from, where, 0);
  };
  const auto interpolate = [&](const Array& ordinates) {
    return interpolate_linearly(at, pick(knots, first), pick(knots, second), pick(ordinates, first),
                                pick(ordinates, second));
  };
  Array result = is_complex(values.dtype())
                     ? call("interp", Op::make_complex, real,
                            {interpolate(ndgpu::real(values)), interpolate(imag(values))})
                     : interpolate(values);
  if (xp.size() == 1) result = broadcast_to(reshape(values, {}), at.shape());
  result = where(at < knots(0), left ? array_of(*left, x, values.dtype()) : values(0), result);
  return as_result(
      where(at > knots(-1), right ? array_of(*right, x, values.dtype()) : values(-1), result));
}

Array polyval(const Array& p, const Array& x) {
  require_rank("polyval", p, 1, max_rank);
  Array result = zeros_like(x);
  for (int64_t i = 0; i < p.shape()[0]; ++i) result = result * x + drop_axis(p, 0, i);
  return result;
}

Array unwrap(const Array& p, const MaybeOperand& discont, int64_t axis, double period) {
  return unwrap_angles(as_inexact(p), discont.value_or(period / 2), axis, period, period / 2, true);
}

Array unwrap_integers(const Array& p, int64_t period, const MaybeOperand& discont, int64_t axis) {
  const auto real_period = static_cast<double>(period);
  if (p.dtype() == bool_) return unwrap_integers(p.astype(int64), period, discont, axis);
  if (kind_of(p.dtype()) != Kind::signed_integer) return unwrap(p, discont, axis, real_period);
  return unwrap_angles(p, discont.value_or(real_period / 2), axis, period, period >> 1,
                       period % 2 == 0);
}

}  // namespace ndgpu
