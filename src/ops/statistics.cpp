// Averages, covariances, and the reductions that skip NaNs.
#include <cmath>

#include "ops/compose.hpp"

namespace ndgpu {
namespace {

using namespace ops;

Array replacing_nans(const Array& a, const Scalar& value) {
  return is_inexact(a.dtype()) ? where(isnan(a), value, a) : a;
}

Array best_position(std::string_view name, bool least, const Array& a, MaybeInt given,
                    bool keepdims) {
  const Axes axis = given ? Axes(*given) : Axes();
  // It comes before the check, so that the two share a pass.
  Array found = least ? argmin(replacing_nans(a, INFINITY), {axis, keepdims})
                      : argmax(replacing_nans(a, -INFINITY), {axis, keepdims});
  if (is_inexact(a.dtype()) && a.size() != 0 && any(all(isnan(a), {axis, true})).item<bool>())
    fail(ErrorKind::value, name, ": a slice has nothing but NaNs");
  return found;
}

/// Variables in rows, observations in columns.
Array as_variables(const Array& m, bool rowvar) {
  require_rank("cov", m, 0, 2);
  return rowvar || m.ndim() < 2 ? atleast_2d(m) : transpose(m);
}

}  // namespace

Array ptp(const Array& a, const Axes& axis, bool keepdims) {
  return max(a, {axis, keepdims}) - min(a, {axis, keepdims});
}

Arrays average(const Array& a, const Axes& axis, const MaybeArray& weights, bool keepdims) {
  if (!weights) {
    const Array result = mean(a, {axis, keepdims});
    return {result, as_result(full_like(
                        result, static_cast<double>(a.size()) /
                                    static_cast<double>(std::max<int64_t>(result.size(), 1))))};
  }
  Array aligned = *weights;
  if (aligned.shape() != a.shape()) {
    const Dims axes = axis.listed().value_or(Dims{});
    Dims extents;
    for (const int64_t it : axes)
      extents.push_back(a.shape()[checked_axis("average", it, a.ndim())]);
    if (axes.empty() || aligned.shape() != extents) {
      fail(axes.empty() ? ErrorKind::type : ErrorKind::value, "average: weights of shape ",
           aligned.shape(), " match neither shape ", a.shape(), " nor its axes ", axes);
    }
    aligned = moveaxis(reshape(aligned, joined(extents, Dims::filled(a.ndim() - axes.size(), 1))),
                       first_integers(axes.size()), axes);
  }
  DType dtype = common_dtype("average", {a, aligned});
  if (!is_inexact(a.dtype())) dtype = promote_types(dtype, default_float(a.device()));
  const Array total = sum(broadcast_to(as(aligned, dtype), a.shape()), {axis, keepdims});
  return {sum(a * as(aligned, dtype), {axis, keepdims}) / total, total};
}

Array cov(const Array& m, const MaybeArray& y, bool rowvar, bool bias, MaybeInt ddof,
          const MaybeArray& fweights, const MaybeArray& aweights, MaybeDType dtype) {
  Array data = as_variables(m, rowvar);
  // NumPy takes a `y` of one row as one variable, whatever `rowvar` says.
  if (y) data = concat({data, as_variables(*y, rowvar || atleast_2d(*y).shape()[0] == 1)});
  data = as(data, dtype.value_or(promote_types(data.dtype(), default_float(m.device()))));
  const int64_t count = data.shape()[1];
  const auto checked = [&](const MaybeArray& given) {
    if (given && (given->shape() != Dims{count} || any(*given < 0).item<bool>())) {
      fail(ErrorKind::value, "cov: the weights must be ", count, " numbers, none of them negative");
    }
    return given ? as(*given, default_float(m.device()))
                 : ones({count}, part_of(data.dtype()), m.device());
  };
  const Array reliability = checked(aweights);
  const Array weights = checked(fweights) * reliability;
  const Array total = sum(weights);
  const Array centred = data - sum(data * weights, {.axis = 1, .keepdims = true}) / total;
  const Array freedom = total - ddof.value_or(bias ? 0 : 1) * (sum(weights * reliability) / total);
  return as_result(squeeze(inner(centred, conj(centred * weights)) / maximum(freedom, 0)));
}

Array corrcoef(const Array& x, const MaybeArray& y, bool rowvar, MaybeDType dtype) {
  const Array covariance = cov(x, y, rowvar, false, {}, {}, {}, dtype);
  if (covariance.ndim() == 0) return divide(covariance, covariance);
  const Array spread = sqrt(real(diagonal(covariance)));
  const Array ratio = covariance / expand_dims(spread, {1}) / spread;
  return is_complex(ratio.dtype()) ? ratio : clip(ratio, -1, 1);
}

Array nansum(const Array& a, const Axes& axis, MaybeDType dtype, bool keepdims) {
  return sum(replacing_nans(a, 0), {axis, keepdims, dtype});
}
Array nanprod(const Array& a, const Axes& axis, MaybeDType dtype, bool keepdims) {
  return prod(replacing_nans(a, 1), {axis, keepdims, dtype});
}
Array nanmin(const Array& a, const Axes& axis, bool keepdims) {
  return fold(Op::fmin, a, {axis, keepdims});
}
Array nanmax(const Array& a, const Axes& axis, bool keepdims) {
  return fold(Op::fmax, a, {axis, keepdims});
}
Array nanargmin(const Array& a, MaybeInt axis, bool keepdims) {
  return best_position("nanargmin", true, a, axis, keepdims);
}
Array nanargmax(const Array& a, MaybeInt axis, bool keepdims) {
  return best_position("nanargmax", false, a, axis, keepdims);
}

Array nanmean(const Array& a, const Axes& axis, MaybeDType dtype, bool keepdims) {
  if (!is_inexact(a.dtype())) return mean(a, {axis, keepdims, dtype});
  const Array numbers = !isnan(a);
  return mean(a, {.axis = axis, .keepdims = keepdims, .dtype = dtype, .where = &numbers});
}

Array nanvar(const Array& a, const Axes& axis, MaybeDType dtype, double ddof, bool keepdims) {
  ReduceOptions options{axis, keepdims, dtype, ddof};
  if (!is_inexact(a.dtype())) return var(a, options);
  const Array numbers = !isnan(a);
  options.where = &numbers;
  const Array result = var(a, options);
  return as_result(where(sum(numbers, {axis, keepdims}) > ddof, result, NAN));
}

Array nanstd(const Array& a, const Axes& axis, MaybeDType dtype, double ddof, bool keepdims) {
  if (!is_inexact(a.dtype())) return ndgpu::std(a, {axis, keepdims, dtype, ddof});
  return sqrt(nanvar(a, axis, dtype, ddof, keepdims));
}

Array logsumexp(const Array& a, const Axes& axis, const MaybeArray& b, bool keepdims) {
  const Array promoted =
      as(a, inexact(b ? common_dtype("logsumexp", {a, *b}) : a.dtype(), a.device()));
  // A term of weight zero is left out, so that it neither sets the shift nor makes a NaN.
  const Array x = atleast_1d(b ? where(*b == 0, -INFINITY, promoted) : promoted);
  const Array greatest = max(real(x), {.axis = axis, .keepdims = true, .initial = -INFINITY});
  const Array shift = where(isfinite(greatest), greatest, 0);
  const Array terms = exp(x - shift);
  const Array result = log(sum(b ? terms * *b : terms, {axis, true})) + shift;
  return keepdims ? result : as_result(squeeze(result, axis));
}

Array softmax(const Array& x, const Axes& axis) {
  const Array terms = exp(as_inexact(x) - max(x, {axis, true}));
  return terms / sum(terms, {axis, true});
}

Array log_softmax(const Array& x, const Axes& axis) {
  const Array greatest = max(as_inexact(x), {axis, true});
  const Array shifted = x - where(isfinite(greatest), greatest, 0);
  return shifted - log(sum(exp(shifted), {axis, true}));
}

}  // namespace ndgpu
