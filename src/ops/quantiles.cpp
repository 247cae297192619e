// Medians and quantiles: by sorting, or for a few of one long row by selection.
#include <cmath>

#include "ops/selection.hpp"

namespace ndgpu {
namespace {

using namespace ops;

constexpr int64_t shortest_selected_row = 1 << 21;
constexpr int64_t most_selected = 3;

/// NumPy's estimate of quantile `q` lies at position `q * n + alpha + q * (1 - alpha - beta) - 1`.
struct Method {
  std::string_view name;
  double alpha;
  double beta;
};
constexpr Method continuous_methods[] = {{"interpolated_inverted_cdf", 0, 1},
                                         {"hazen", 0.5, 0.5},
                                         {"weibull", 0, 0},
                                         {"median_unbiased", 1.0 / 3, 1.0 / 3},
                                         {"normal_unbiased", 0.375, 0.375}};

/// Where among `count` sorted values the quantile lies, and whether that is always a whole
/// position.
std::pair<Array, bool> quantile_position(std::string_view name, const Array& q, const Array& count,
                                         std::string_view method) {
  for (const auto& [known, alpha, beta] : continuous_methods) {
    if (method == known) return {count * q + (alpha + q * (1 - alpha - beta)) - 1, false};
  }
  const Array plain = (count - 1) * q;
  const Array rank = count * q;
  switch (choice_of(name, "method", method,
                    {"linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf",
                     "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf",
                     "hazen", "weibull", "median_unbiased", "normal_unbiased"})) {
    case 0: return {plain, false};
    case 1: return {floor(plain), true};
    case 2: return {ceil(plain), true};
    case 3: return {round(plain), true};
    case 4: return {(floor(plain) + ceil(plain)) * 0.5, false};
    case 5: return {ceil(rank) - 1, true};
    case 6: return {(floor(rank) + ceil(rank) - 1) * 0.5, false};
    default: return {round(rank) - 1, true};
  }
}

/// The elements at the whole positions on either side of others, and the last, in sorted order.
struct Neighbours {
  Array below, above, last;
};

Neighbours by_sorting(const Array& rows, const Array& low, const Array& high) {
  const int axis = rows.ndim() - 1;
  const Array sorted = sort(rows);
  return {gather_along(sorted, low, axis), gather_along(sorted, high, axis),
          slice(sorted, axis, {-1})};
}

/// Unsigned integers that rise as the elements sort.
Array sort_keys(const Array& x) {
  const DType word = itemsize(x.dtype()) == 8 ? uint64 : uint32;
  const int top = 8 * itemsize(word) - 1;
  if (!is_inexact(x.dtype()))
    return x.astype(word) ^ (kind_of(x.dtype()) == Kind::signed_integer ? bit(top) : 0);
  const Array bits = view_as(x, word);
  return where(isnan(x), bit(top) + (bit(top) - 1), bits ^ (-(bits >> top) | bit(top)));
}

/// Finds the key of the element at position `low` a digit at a time, by counting the digits of the
/// keys that begin like it. The keys are computed anew for each pass, and so are never stored.
Neighbours by_selection(const Array& x, const Array& low, const Array& high) {
  constexpr int digit_bits = 11;
  const int bits = std::max(8 * itemsize(x.dtype()), 32);
  Array key = zeros({}, bits == 64 ? uint64 : uint32, x.device());
  Array rank = low;
  for (int shift = bits; shift > 0;) {
    const int width = std::min(shift, digit_bits);
    shift -= width;
    key = key << width;
    const Array digits = (sort_keys(x) >> shift) - key;
    const Array totals = cumsum(
        tally(where(digits < 1 << width, digits.astype(int32), -1), 1 << width, std::nullopt));
    key = key + sum(totals <= rank, {.dtype = key.dtype()});
    rank = rank - max(where(totals <= rank, totals, 0));
  }
  const auto identity = [&](Op op) {
    return decode(encode(identity_of(op, x.dtype()), x.dtype()).data(), x.dtype());
  };
  const Array later = sort_keys(x) > key;
  const Array below = max(where(later, identity(Op::maximum), x));
  const Array next = min(where(later & !isnan(x), x, identity(Op::minimum)));
  return {below, where(high < x.size() - sum(later), below, next), max(x)};
}

Neighbours neighbours(const Array& rows, const Array& low, const Array& high) {
  if (rows.size() != rows.shape().back() || rows.size() < shortest_selected_row ||
      low.size() > most_selected || low.size() == 0 || is_complex(rows.dtype())) {
    return by_sorting(rows, low, high);
  }
  const Array x = as(reshape(rows, {-1}), accumulator(rows.dtype()));
  Arrays below;
  Arrays above;
  MaybeArray last;
  for (int64_t i = 0; i < low.size(); ++i) {
    const Neighbours found = by_selection(x, ravel(low)(i), ravel(high)(i));
    below.push_back(found.below);
    above.push_back(found.above);
    last = found.last;
  }
  const auto shaped = [&](const Arrays& it) {
    return reshape(stack(it, 0, rows.dtype()), with_extent(rows.shape(), rows.ndim() - 1, -1));
  };
  return {shaped(below), shaped(above), shaped({*last})};
}

/// Quantiles from 0 to 1. Weak ones come from a scalar without a dtype, and do not widen the
/// result.
struct Fractions {
  Array values;
  bool is_weak;
};

/// Quantiles of rows, with the axes of `q` first. No `method` is the median's mean of two.
Array quantiles(std::string_view name, const Array& a, const Fractions& fractions, const Axes& axis,
                std::optional<std::string_view> method, bool keepdims, bool skips_nans) {
  const Array& q = fractions.values;
  if (is_complex(a.dtype()) && method)
    fail(ErrorKind::type, name, ": needs real numbers, not ", a.dtype());
  const Rows rows(name, a, axis, keepdims);
  const Dims shape = joined(q.shape(), rows.result_shape);
  const int last = rows.array.ndim() - 1;
  const int64_t length = rows.array.shape()[last];
  if (length == 0) return as_result(full(shape, NAN, inexact(a.dtype(), a.device()), a.device()));
  const DType real = accumulator(inexact(q.dtype(), a.device()));
  const DType dtype =
      fractions.is_weak
          ? inexact(a.dtype(), a.device())
          : fit_default(promote_types(a.dtype(), inexact(q.dtype(), a.device())), a.device());
  const Array count = skips_nans
                          ? as(sum(!isnan(rows.array), {.axis = last, .keepdims = true}), real)
                          : asarray(length, real, a.device());
  const auto [wanted, whole] =
      quantile_position(name, ravel(as(q, real)), count, method.value_or("linear"));
  const Array position = maximum(minimum(wanted, count - 1), 0);
  // The bounds also hold a position that has been rounded up, or is NaN.
  const auto bounded = [&](const Array& it) { return clip(it.astype(int64), 0, length - 1); };
  // At a whole position NumPy's quantiles still read the next element, and are NaN if it is
  // infinite.
  const Array next = method ? minimum(maximum(floor(wanted) + 1, 0), count - 1) : ceil(position);
  const Neighbours found = neighbours(rows.array, bounded(floor(position)), bounded(next));
  Array result = found.below;
  if (!whole && (method != "linear" || is_inexact(q.dtype()))) {
    const Array below = as(found.below, dtype);
    const Array above = as(found.above, dtype);
    const Array share = as(position - floor(position), part_of(dtype));
    const DType wide = accumulator(dtype);
    result = !method ? where(share == 0, below, as((as(below, wide) + above) / 2, dtype))
                     : where(share < 0.5, below + (above - below) * share,
                             above - (above - below) * (1 - share));
  }
  if (!skips_nans && is_inexact(a.dtype())) result = where(isnan(found.last), found.last, result);
  return as_result(reshape(moveaxis(result, {-1}, {0}), shape));
}

/// `q / whole`, once it is known to lie from 0 to 1.
Fractions make_fractions(std::string_view name, const Operand& q, int whole, const Array& model) {
  require_range(name, "q", q, 0, whole);
  const Array values = array_of(q, model, common_dtype({&q, 1}, model.device()));
  return {whole == 1 ? values : values / whole, q.array() == nullptr && !q.scalar().dtype()};
}

}  // namespace

Array median(const Array& a, const Axes& axis, bool keepdims) {
  return quantiles("median", a, {asarray(0.5, {}, a.device()), true}, axis, std::nullopt, keepdims,
                   false);
}

Array nanmedian(const Array& a, const Axes& axis, bool keepdims) {
  return quantiles("nanmedian", a, {asarray(0.5, {}, a.device()), true}, axis, std::nullopt,
                   keepdims, true);
}

#define NDGPU_DEFINE(name, whole, skips_nans)                                              \
  Array name(const Array& a, const Operand& q, const Axes& axis, std::string_view method,  \
             bool keepdims) {                                                              \
    return quantiles(#name, a, make_fractions(#name, q, whole, a), axis, method, keepdims, \
                     skips_nans);                                                          \
  }
NDGPU_DEFINE(quantile, 1, false)
NDGPU_DEFINE(percentile, 100, false)
NDGPU_DEFINE(nanquantile, 1, true)
NDGPU_DEFINE(nanpercentile, 100, true)
#undef NDGPU_DEFINE

}  // namespace ndgpu
