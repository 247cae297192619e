// Unique elements, and arrays as sets.
#include "ops/selection.hpp"

namespace ndgpu {
namespace {

using namespace ops;

/// Whether each of the sorted items along the first axis differs from the one before.
Array first_of_each(const Array& sorted, bool equal_nan) {
  const int64_t count = sorted.shape()[0];
  const Array earlier = slice(sorted, 0, {0, -1});
  const Array later = slice(sorted, 0, {1});
  Array differs = later != earlier;
  if (equal_nan && is_inexact(sorted.dtype())) differs = differs & !(isnan(later) & isnan(earlier));
  if (sorted.ndim() > 1) differs = any(differs, {.axis = 1});
  return concat({ones({std::min<int64_t>(count, 1)}, bool_, sorted.device()), differs});
}

/// The order that sorts a matrix's rows.
Array order_of_rows(const Array& rows) {
  if (rows.shape()[1] == 0) return iota(rows.shape()[0], rows.device());
  return lexsort(unstack(fliplr(rows), 1));
}

}  // namespace

Arrays unique(const Array& ar, bool return_index, bool return_inverse, bool return_counts,
              MaybeInt axis, bool equal_nan) {
  const Lines lines("unique", ar, axis);
  const Array& x = lines.array;
  const int64_t count = lines.length();
  const Array moved = moveaxis(x, {lines.axis}, {0});
  const Array items =
      x.ndim() == 1
          ? x
          : reshape(moved, {count, Layout{subset(moved.shape(), 1, x.ndim()), {}}.size()});
  MaybeArray order;
  if (x.ndim() > 1 || return_index || return_inverse)
    order = x.ndim() == 1 ? argsort(x) : order_of_rows(items);
  const Array sorted = order ? gather_along(items, on_axis(*order, 0, items.ndim()), 0) : sort(x);
  // NumPy compares rows as records, in which NaNs are never equal.
  const Array first = first_of_each(sorted, equal_nan && x.ndim() == 1);
  if (!order && !return_counts) return {compact(sorted, first)};

  const Array starts = flatnonzero(first);
  const MaybeArray index = order ? MaybeArray(gather_along(*order, starts, 0)) : std::nullopt;
  Arrays results{index ? gather_along(x, on_axis(*index, lines.axis, x.ndim()), lines.axis)
                       : gather_along(sorted, starts, 0)};
  if (return_index) results.push_back(*index);
  if (return_inverse) {
    const Array inverse = blank("unique", {count}, int64, x.device());
    scatter_into(inverse, Op::copy, *order, cumsum(first) - 1);
    results.push_back(
        reshape(within(inverse, 0, starts.size() - 1), axis ? Dims{count} : ar.shape()));
  }
  if (return_counts) results.push_back(diff(starts, 1, 0, {}, count));
  return results;
}

Array isin(const Operand& element, const Operand& test_elements, bool /*assume_unique*/,
           bool invert) {
  constexpr int64_t most_compared = 64;
  const Device device = common_device("isin", std::array{element, test_elements});
  const auto as_array = [&](const Operand& it) {
    return it.array() != nullptr ? *it.array() : asarray(it.scalar(), {}, device);
  };
  const Array x = as_array(element);
  const Array tests = ravel(as_array(test_elements));
  MaybeArray found;
  if (tests.size() <= most_compared) {
    found = any(expand_dims(x, {-1}) == tests, {.axis = -1});
  } else {
    const Array sorted = sort(tests);
    // The common dtype of uint64 and a signed integer is a float. An element that wraps in the
    // cast instead fails the comparison, which is exact.
    const bool are_integers = is_integer(x.dtype()) && is_integer(tests.dtype());
    const Array index = searchsorted(sorted, are_integers ? as(x, tests.dtype()) : x);
    found = gather_along(sorted, minimum(index, tests.size() - 1), 0) == x;
  }
  return invert ? !*found : *found;
}

Array union1d(const Array& ar1, const Array& ar2) {
  return unique(concat({ar1, ar2}, std::nullopt)).front();
}

Array intersect1d(const Array& ar1, const Array& ar2, bool /*assume_unique*/) {
  const Array values = unique(as(ar1, common_dtype("intersect1d", {ar1, ar2}))).front();
  return compact(values, isin(values, ar2));
}

Array setdiff1d(const Array& ar1, const Array& ar2, bool assume_unique) {
  const Array values = assume_unique ? ravel(ar1) : unique(ar1).front();
  return compact(values, !isin(values, ar2));
}

Array setxor1d(const Array& ar1, const Array& ar2, bool /*assume_unique*/) {
  const Array both = sort(concat({unique(ar1).front(), unique(ar2).front()}));
  const Array first = first_of_each(both, false);
  return compact(both, first & roll(first, {-1}));
}

}  // namespace ndgpu
