// The functions of `linalg` that are made of others: norms, powers, ranks and least squares.
#include <cmath>

#include "ops/compose.hpp"
#include "ops/factorisations.hpp"

namespace ndgpu {
namespace {

using namespace ops;

Array adjoint(const Array& x) { return conjugated(swapaxes(x, -1, -2)); }

void require_matrices(std::string_view name, const Array& x) {
  if (x.ndim() < 2)
    fail(ErrorKind::linalg, name, ": needs matrices, and the array has shape ", x.shape());
}

/// What a singular value must exceed to count: `ratio` of the largest.
Array cutoff(const Array& values, const Operand& ratio) {
  return max(values, {.axis = -1, .keepdims = true, .initial = 0}) *
         expand_dims(array_of(ratio, values, values.dtype()), {-1});
}

/// The share of the largest singular value of `a` that rounding to `dtype` can explain.
double get_default_ratio(const Array& a, DType dtype) {
  return (needs_float64(dtype) ? 0x1p-52 : 0x1p-23) *
         static_cast<double>(std::max(a.shape()[-1], a.shape()[-2]));
}

}  // namespace

Array linalg_vector_norm(const Array& x, const Axes& axis, bool keepdims, double ord) {
  const DType dtype = part_of(inexact(x.dtype(), x.device()));
  const Array wide = as(x, accumulator(inexact(x.dtype(), x.device())));
  const ReduceOptions over{.axis = axis, .keepdims = keepdims};
  const auto norm = [&] {
    if (ord == 2)
      return sqrt(sum(
          is_complex(x.dtype()) ? square(real(wide)) + square(imag(wide)) : square(wide), over));
    if (ord == 0) return sum(wide != 0, over);
    if (ord == 1) return sum(abs(wide), over);
    if (std::isfinite(ord)) return pow(sum(pow(abs(wide), ord), over), 1 / ord);
    return ord < 0 ? min(abs(wide), over)
                   : max(abs(wide), {.axis = axis, .keepdims = keepdims, .initial = 0});
  };
  return as(norm(), dtype);
}

Array linalg_matrix_norm(const Array& x, bool keepdims, std::string_view ord) {
  require_rank("matrix_norm", x, 2, max_rank);
  const int chosen =
      choice_of("matrix_norm", "ord", ord, {"1", "-1", "inf", "-inf", "2", "-2", "nuc", "fro"});
  if (ord == "fro") return linalg_vector_norm(x, Dims{-2, -1}, keepdims);
  const Array sizes =
      chosen < 4 ? linalg_vector_norm(x, chosen < 2 ? -2 : -1, false, 1) : linalg_svdvals(x);
  const Array norm = ord == "nuc"      ? sum(sizes, {.axis = -1})
                     : chosen % 2 == 0 ? max(sizes, {.axis = -1, .initial = 0})
                                       : min(sizes, {.axis = -1});
  return keepdims ? expand_dims(norm, {-2, -1}) : norm;
}

Array linalg_cond(const Array& x, std::string_view p) {
  require_matrices("cond", x);
  if (x.shape().back() * x.shape()[x.ndim() - 2] == 0)
    fail(ErrorKind::linalg, "cond: shape ", x.shape(), " is empty");
  const DType dtype = part_of(get_linalg_dtype("cond", {x}));
  if (p == "2" || p == "-2") {
    const Array values = compute_unrounded_svd("cond", x, false)[0];
    const Array largest = values(ellipsis, 0);
    const Array smallest = values(ellipsis, -1);
    const Array ratio = p == "2" ? ratio_where(smallest > 0, largest, smallest, INFINITY)
                                 : ratio_where(largest > 0, smallest, largest, INFINITY);
    return as_result(as(ratio, dtype));
  }
  const auto [inverse, is_singular] = compute_unrounded_inverse("cond", x);
  const Array product =
      linalg_matrix_norm(as(x, inverse.dtype()), false, p) * linalg_matrix_norm(inverse, false, p);
  // As in NumPy, the result is NaN only where the matrix has one.
  const Array has_nan = any(isnan(x), {.axis = {-2, -1}});
  return as_result(as(where((is_singular | isnan(product)) & ~has_nan, INFINITY, product), dtype));
}

Array linalg_matrix_power(const Array& a, int64_t n) {
  require_matrices("matrix_power", a);
  const int64_t size = a.shape().back();
  if (size != a.shape()[a.ndim() - 2])
    fail(ErrorKind::linalg, "matrix_power: needs square matrices, and the array has shape ",
         a.shape());
  if (n == 0) return broadcast_to(eye(size, size, 0, a.dtype(), a.device()), a.shape()).copy();
  Array square = n < 0 ? linalg_inv(a) : a.copy();
  MaybeArray power;
  for (uint64_t rest = n < 0 ? 0 - static_cast<uint64_t>(n) : n;; square = matmul(square, square)) {
    if (rest % 2 == 1) power = power ? matmul(*power, square) : square;
    rest /= 2;
    if (rest == 0 && power) return *power;
  }
}

Array linalg_matrix_rank(const Array& a, const MaybeOperand& tol, const MaybeOperand& rtol) {
  if (tol && rtol) fail(ErrorKind::value, "matrix_rank: takes tol or rtol, not both");
  if (a.ndim() < 2) return any(a != 0).astype(int64);
  const DType dtype = part_of(get_linalg_dtype("matrix_rank", {a}));
  const Array values = as(compute_unrounded_svd("matrix_rank", a, false)[0], dtype);
  return sum(values > (tol ? expand_dims(array_of(*tol, a), {-1})
                           : cutoff(values, rtol.value_or(get_default_ratio(a, dtype)))),
             {.axis = -1});
}

Array linalg_pinv(const Array& a, const MaybeOperand& rtol) {
  const DType dtype = get_linalg_dtype("pinv", {a});
  const Arrays parts = compute_unrounded_svd("pinv", a, true);
  const Array counts = parts[1] > cutoff(parts[1], rtol.value_or(get_default_ratio(a, dtype)));
  const Array inverses = ratio_where(counts, 1, parts[1], 0);
  return matmul(as(adjoint(parts[2]) * expand_dims(inverses, {-2}), dtype),
                as(adjoint(parts[0]), dtype));
}

Arrays linalg_lstsq(const Array& a, const Array& b, const MaybeOperand& rcond) {
  if (a.ndim() != 2 || b.ndim() < 1 || b.ndim() > 2 || b.shape()[0] != a.shape()[0])
    fail(ErrorKind::linalg, "lstsq: shapes ", a.shape(), " and ", b.shape(),
         " are not (M, N) and (M,) or (M, K)");
  const DType dtype = get_linalg_dtype("lstsq", {a, b});
  const Arrays parts = compute_unrounded_svd("lstsq", as(a, dtype), true);
  const Array targets = as(b.ndim() == 1 ? expand_dims(b, {1}) : b, parts[0].dtype());
  const double ratio = rcond ? scalar_of(*rcond).real() : get_default_ratio(a, float64);
  // As in LAPACK, a ratio outside of (0, 1) stands for the machine's precision.
  const Array counts = parts[1] > cutoff(parts[1], ratio > 0 && ratio < 1 ? ratio : 0x1p-53);
  const Array x = matmul(adjoint(parts[2]), expand_dims(ratio_where(counts, 1, parts[1], 0), {1}) *
                                                matmul(adjoint(parts[0]), targets));
  const Array rank = sum(counts, {.dtype = int32});
  const bool overdetermined = a.shape()[0] > a.shape()[1] && rank.item<int64_t>() == a.shape()[1];
  const Array residuals = overdetermined ? square(linalg_vector_norm(targets - matmul(a, x), 0))
                                         : zeros({0}, parts[1].dtype(), a.device());
  return {as(b.ndim() == 1 ? squeeze(x, 1) : x, dtype), as(residuals, part_of(dtype)), rank,
          as(parts[1], part_of(dtype))};
}

Array linalg_multi_dot(const Arrays& arrays) {
  constexpr size_t most = 25;
  if (arrays.size() < 2) fail(ErrorKind::value, "multi_dot: needs at least two arrays");
  if (arrays.size() == 2) return dot(arrays[0], arrays[1]);
  if (arrays.size() > most) {
    const auto middle = arrays.begin() + std::ssize(arrays) / 2;
    return dot(linalg_multi_dot({arrays.begin(), middle}),
               linalg_multi_dot({middle, arrays.end()}));
  }
  std::string subscripts;
  for (size_t i = 0; i < arrays.size(); ++i) {
    const Array& it = arrays[i];
    require_rank("multi_dot", it, i == 0 || i + 1 == arrays.size() ? 1 : 2, 2);
    if (i > 0 && it.shape()[0] != arrays[i - 1].shape().back())
      fail(ErrorKind::value, "multi_dot: shapes ", arrays[i - 1].shape(), " and ", it.shape(),
           " do not align");
    if (i > 0) subscripts += ',';
    if (i > 0 || it.ndim() == 2) subscripts += static_cast<char>('a' + i);
    if (i == 0 || it.ndim() == 2) subscripts += static_cast<char>('a' + i + 1);
  }
  return einsum(subscripts, arrays);
}

}  // namespace ndgpu
