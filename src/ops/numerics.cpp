// Elementwise functions that are made of others, and comparisons of whole arrays.
#include <cmath>
#include <numbers>

#include "ops/compose.hpp"

namespace ndgpu {
namespace {

using namespace ops;

/// `change` of a real array, or of each part of a complex one.
template <class Change>
Array on_parts(const Array& x, const Change& change) {
  if (!is_complex(x.dtype())) return change(x);
  return call("complex", Op::make_complex, part_of(x.dtype()), {change(real(x)), change(imag(x))});
}

double largest_finite(DType dtype) {
  if (is_half(dtype)) return dtype == float16 ? 65504.0 : 0x1.fep127;
  return dtype == float32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
}

/// Riemann's zeta function for `s` from -1/2 to 1, by Euler-Maclaurin summation.
Array sum_zeta_series(const Array& s) {
  constexpr int term_count = 10;
  // The Bernoulli numbers B(2k) over (2k)!.
  constexpr double coefficients[] = {1.0 / 12,         -1.0 / 720,     1.0 / 30240,
                                     -1.0 / 1209600,   1.0 / 47900160, -691.0 / 1307674368000,
                                     1.0 / 74724249600};
  const auto compute_term = [&](int n) { return exp(s * -std::log(n)); };
  Array total = compute_term(term_count) * (term_count / (s - 1) + 0.5);
  for (int n = term_count - 1; n > 0; --n) total = total + compute_term(n);
  Array derivative = compute_term(term_count) * s / term_count;
  int order = 1;
  for (const double coefficient : coefficients) {
    total = total + derivative * coefficient;
    derivative = derivative * (s + order) * (s + (order + 1)) / (term_count * term_count);
    order += 2;
  }
  return total;
}

}  // namespace

Array isclose(const Operand& a, const Operand& b, const Operand& rtol, const Operand& atol,
              bool equal_nan) {
  const Device device = common_device("isclose", std::array{a, b, rtol, atol});
  // Integers in `b` become floats before they meet `a`, so they never take its narrower float.
  const Scalar widened_b = Scalar().typed(inexact(common_dtype({&b, 1}, device), device));
  const bool is_weak = b.array() == nullptr && !b.scalar().dtype();
  const DType dtype =
      inexact(common_dtype(std::array{a, is_weak ? b : Operand(widened_b)}, device), device);
  const Array model = zeros({}, dtype, device);
  const Array x = array_of(a, model, dtype);
  const Array y = array_of(b, model, dtype);
  const Array close = ((abs(x - y) <= abs(y) * rtol + atol) & isfinite(y)) | (x == y);
  return equal_nan ? close | (isnan(x) & isnan(y)) : close;
}

bool allclose(const Operand& a, const Operand& b, const Operand& rtol, const Operand& atol,
              bool equal_nan) {
  const Array verdict = all(isclose(a, b, rtol, atol, equal_nan));
  return verdict.item<bool>();
}

bool array_equal(const Array& a1, const Array& a2, bool equal_nan) {
  if (a1.shape() != a2.shape()) return false;
  const Array verdict = all(equal_nan ? (a1 == a2) | (isnan(a1) & isnan(a2)) : a1 == a2);
  return verdict.item<bool>();
}

Array nan_to_num(const Array& x, bool copy, const Operand& nan, const MaybeOperand& posinf,
                 const MaybeOperand& neginf) {
  if (!is_inexact(x.dtype())) return copy ? x.copy() : x;
  const double largest = largest_finite(part_of(x.dtype()));
  const Array result = on_parts(x, [&](const Array& it) {
    return as(where(isnan(it), nan,
                    where(isinf(it),
                          where(it > 0, array_of(posinf.value_or(largest), it, it.dtype()),
                                neginf.value_or(-largest)),
                          it)),
              it.dtype());
  });
  if (copy || x.mutability() == Mutability::value) return as_result(result);
  assign(x, result);
  return x;
}

Array around(const Array& a, int64_t decimals) {
  if (decimals == 0 || (decimals > 0 && !is_inexact(a.dtype()))) return round(a);
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  return as(on_parts(as_inexact(a),
                     [&](const Array& it) {
                       return decimals > 0 ? round(it * scale) / scale : round(it / scale) * scale;
                     }),
            a.dtype());
}

Array angle(const Array& z, bool deg) {
  const Array radians = is_complex(z.dtype()) ? atan2(imag(z), real(z)) : atan2(0, z);
  return deg ? rad2deg(radians) : radians;
}

Array sinc(const Array& x) {
  const Array turn = as_inexact(x) * std::numbers::pi;
  return as_result(ratio_where(turn != 0, sin(turn), turn, 1));
}

Array isposinf(const Array& x) { return isinf(x) & !signbit(x); }
Array isneginf(const Array& x) { return isinf(x) & signbit(x); }
Array isreal(const Array& x) {
  return is_complex(x.dtype()) ? imag(x) == 0 : as_result(ones_like(x, bool_));
}
Array iscomplex(const Array& x) {
  return is_complex(x.dtype()) ? imag(x) != 0 : as_result(zeros_like(x, bool_));
}

Array float_power(const Operand& x1, const Operand& x2) {
  const std::array operands{x1, x2};
  const Device device = common_device("float_power", operands);
  return call("float_power", Op::pow,
              promote_types(common_dtype(operands, device), default_float(device)), {x1, x2});
}

Array ldexp(const Array& x1, const Array& x2) {
  require_integers("ldexp", x2);
  const DType dtype = computing_dtype(Op::fabs, std::array{Operand(x1)}, x1.dtype(), x1.device());
  return as(call("ldexp", Op::scale_by_power, is_half(dtype) ? float32 : dtype, {x1, x2}), dtype);
}

Arrays frexp(const Array& x) {
  const DType dtype = computing_dtype(Op::fabs, std::array{Operand(x)}, x.dtype(), x.device());
  const Array exponent =
      call("frexp", Op::exponent_of, is_half(dtype) ? float32 : dtype, {x}).astype(int32);
  return {ldexp(x, -exponent), exponent};
}

Arrays modf(const Array& x) {
  const Array values =
      as(x, computing_dtype(Op::fabs, std::array{Operand(x)}, x.dtype(), x.device()));
  const Array whole = trunc(values);
  return {copysign(where(isinf(values), 0, values - whole), values), whole};
}

Array spacing(const Array& x) {
  const Array values =
      as(x, computing_dtype(Op::fabs, std::array{Operand(x)}, x.dtype(), x.device()));
  return nextafter(values, as(where(values < 0, -INFINITY, INFINITY), values.dtype())) - values;
}

Array betainc(const Operand& a, const Operand& b, const Operand& x) {
  return elementwise(Op::betainc, std::array{a, b, x});
}

Array polygamma(const Array& n, const Array& x) {
  const Array order = as_inexact(n);
  return as_result(where(n == 0, digamma(as(x, common_dtype("polygamma", {order, x}))),
                         (2 * (order % 2) - 1) * gamma(order + 1) * zeta(order + 1, x)));
}

Array riemann_zeta(const Array& x) {
  constexpr double pi = std::numbers::pi;
  const DType dtype = computing_dtype(Op::zeta, {}, x.dtype(), x.device());
  const Array s = as(x, default_float(x.device()));
  // Below -1/2, the functional equation gives the value from that at 1 - s.
  const Array is_reflected = s < -0.5;
  const Array is_critical = (s >= -0.5) & (s < 1);
  const Array hurwitz = zeta(where(is_reflected, 1 - s, where(is_critical, 2, s)), 1);
  const Array negative = where(is_reflected, s, -1);
  const Array sine = sin(fmod(negative, 4) * (pi / 2));
  // The factor's square root is used twice, since it overflows later than the factor does.
  const Array root = exp((gammaln(1 - negative) + negative * std::log(2 * pi)) / 2);
  const Array reflected = where(fmod(negative, 2) == 0, 0, root * (sine * hurwitz / pi) * root);
  const Array critical = sum_zeta_series(where(is_critical, s, 0));
  return as_result(
      as(where(is_reflected, reflected, where(is_critical, critical, hurwitz)), dtype));
}

}  // namespace ndgpu
