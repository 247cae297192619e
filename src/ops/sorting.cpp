// Sorting, and searching what is sorted.
#include <cmath>

#include "ops/selection.hpp"

namespace ndgpu {
namespace {

using namespace ops;

Array sorted_lines(const Lines& lines, Primitive primitive, bool descending) {
  const Array& x = lines.array;
  const bool positions = primitive == Primitive::argsort;
  if (lines.length() < 2 || x.size() == 0) return positions ? zeros_like(x, int64) : x.copy();
  const DType dtype = accumulator(x.dtype());
  Array rows = moveaxis(x, {lines.axis}, {-1});
  const bool whole = is_c_contiguous(rows.layout()) && rows.size() == rows.storage()->size &&
                     rows.storage()->dtype == dtype && x.dtype() == dtype;
  if (!whole) rows = record_copy(rows, c_layout(rows.shape()), dtype, Mutability::writable);
  const Array result = x.device().engine().record(
      {primitive, descending ? Op::greater : Op::less, dtype}, std::array{argument_of(rows)},
      c_layout(rows.shape()), positions ? int64 : dtype, Mutability::writable);
  return moveaxis(positions ? within(result, 0, lines.length() - 1) : as(result, x.dtype()), {-1},
                  {lines.axis});
}

/// Every sort is stable, which suits any `kind`.
void check_kind(std::string_view name, std::string_view kind) {
  if (!kind.empty())
    choice_of(name, "kind", kind, {"quicksort", "mergesort", "heapsort", "stable", "introselect"});
}

/// Which elements are sought. A NaN is among the `last`, but loses to any other of the `largest`.
enum class Best : uint8_t { smallest, largest, last };

/// Whether `k` of each row are so few that finding them beats sorting.
bool are_few(const Array& rows, int64_t k) {
  const int64_t length = rows.shape().back();
  return k > 0 && length >= 4096 && length / k >= 256 && rows.size() > 0 &&
         rows.ndim() < max_rank && !is_complex(rows.dtype());
}

/// The positions of the `k` best along the last axis. In a long row they lie in the `k` chunks that
/// have the best leaders, or after the last whole chunk, so that little needs sorting.
Array best_positions(const Array& rows, int64_t k, Best best) {
  const int last = rows.ndim() - 1;
  const auto first_of = [&](const Array& it) {
    const Array order =
        sorted_lines({"top_k", it, last}, Primitive::argsort, best == Best::largest);
    return slice(best == Best::last ? flip(order, last) : order, last, {0, k});
  };
  if (!are_few(rows, k)) return first_of(rows);
  const int64_t length = rows.shape()[last];
  const int64_t width = power_of_two_below(static_cast<int64_t>(std::sqrt(length / k)));
  const int64_t whole = length / width * width;
  const Array chunks = reshape(slice(rows, last, {0, whole}),
                               joined(with_extent(rows.shape(), last, length / width), {width}));
  const Array chosen = sort(first_of(best == Best::smallest  ? nanmin(chunks, -1)
                                     : best == Best::largest ? nanmax(chunks, -1)
                                                             : max(chunks, {.axis = -1})));
  const Device device = rows.device();
  const Array places = concat({reshape(expand_dims(chosen, {-1}) * width + iota(width, device),
                                       with_extent(rows.shape(), last, k * width)),
                               broadcast_to(iota(length - whole, device) + whole,
                                            with_extent(rows.shape(), last, length - whole))},
                              last);
  return gather_along(places, first_of(gather_along(rows, places, last)), last);
}

/// Brings the elements at `chosen` to the front of their rows. Those that they push out take the
/// places that they leave.
void swap_to_front(const Array& rows, const Array& chosen) {
  const int last = rows.ndim() - 1;
  const int64_t k = chosen.shape()[last];
  const Array leaves = ones(with_extent(chosen.shape(), last, k + 1), int32, rows.device());
  put_along_axis(leaves, within(minimum(chosen, k), 0, k), 0, last);
  const Array arriving = gather_along(rows, chosen, last);
  const Array leaving = gather_along(rows, argsort(slice(leaves, last, {0, k})), last);
  put_along_axis(rows, within(sort(chosen), 0, rows.shape()[last] - 1), leaving, last);
  slice(rows, last, {0, k}) = arriving;
}

/// Where every `kth` is near one end of a long line, only that end is put in order.
Array partitioned(std::string_view name, const Array& a, const Dims& kth, MaybeInt axis,
                  Primitive primitive) {
  const Lines lines(name, a, axis);
  const int64_t length = lines.length();
  int64_t from_start = 0;
  int64_t from_end = 0;
  for (const int64_t it : kth) {
    if (a.size() != 0 && (it < -length || it >= length))
      fail(ErrorKind::value, name, ": kth ", it, " is out of bounds for size ", length);
    from_start = std::max(from_start, (it < 0 ? it + length : it) + 1);
    from_end = std::max(from_end, it < 0 ? -it : length - it);
  }
  const Array rows = moveaxis(lines.array, {lines.axis}, {-1});
  if (a.size() == 0 || !are_few(rows, std::min(from_start, from_end)))
    return sorted_lines(lines, primitive, false);
  const bool positions = primitive == Primitive::argsort;
  const Array result =
      (positions ? broadcast_to(iota(length, a.device()), rows.shape()) : rows).copy();
  if (from_start <= from_end) {
    swap_to_front(result, best_positions(rows, from_start, Best::smallest));
  } else {
    swap_to_front(flip(result, -1), length - 1 - best_positions(rows, from_end, Best::last));
  }
  return moveaxis(positions ? within(result, 0, length - 1) : result, {-1}, {lines.axis});
}

}  // namespace

Array sort(const Array& a, MaybeInt axis, std::string_view kind, bool /*stable*/, bool descending) {
  check_kind("sort", kind);
  if (axis) checked_axis("sort", *axis, a.ndim());
  return sorted_lines({"sort", a, axis}, Primitive::sort, descending);
}

Array argsort(const Array& a, MaybeInt axis, std::string_view kind, bool /*stable*/,
              bool descending) {
  check_kind("argsort", kind);
  return sorted_lines({"argsort", a, axis}, Primitive::argsort, descending);
}

Array lexsort(const Arrays& keys, int64_t axis) {
  common_dtype("lexsort", keys);
  Array order = argsort(keys.front(), axis);
  for (const Array& key : std::span(keys).subspan(1)) {
    if (key.shape() != order.shape())
      fail(ErrorKind::value, "lexsort: keys of shapes ", order.shape(), " and ", key.shape(),
           " differ");
    order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis);
    order = within(order, 0, order.shape()[checked_axis("lexsort", axis, order.ndim())] - 1);
  }
  return order;
}

Array partition(const Array& a, const Dims& kth, MaybeInt axis) {
  return partitioned("partition", a, kth, axis, Primitive::sort);
}

Array argpartition(const Array& a, const Dims& kth, MaybeInt axis) {
  return partitioned("argpartition", a, kth, axis, Primitive::argsort);
}

Arrays top_k(const Array& a, int64_t k, MaybeInt axis, std::string_view mode, bool /*sorted*/) {
  const Lines lines("top_k", a, axis);
  if (k < 0 || k > lines.length())
    fail(ErrorKind::value, "top_k: k is ", k, ", and the axis has size ", lines.length());
  const bool largest = choice_of("top_k", "mode", mode, {"largest", "smallest"}) == 0;
  const Array best = moveaxis(best_positions(moveaxis(lines.array, {lines.axis}, {-1}), k,
                                             largest ? Best::largest : Best::smallest),
                              {-1}, {lines.axis});
  return {gather_along(lines.array, best, lines.axis), best.copy()};
}

Array searchsorted(const Array& a, const Operand& v, std::string_view side,
                   const MaybeArray& sorter) {
  require_rank("searchsorted", a, 1, 1);
  const bool right = choice_of("searchsorted", "side", side, {"left", "right"}) == 1;
  if (sorter && sorter->shape() != a.shape()) {
    fail(ErrorKind::value, "searchsorted: a sorter of shape ", sorter->shape(),
         " does not match shape ", a.shape());
  }
  const Array sorted = sorter ? take(a, *sorter) : a;
  const Array values = array_of(v, a);
  const DType dtype = common_dtype("searchsorted", {a, values});
  // A bisection whose steps are the same for every value, so that all of them make one kernel. The
  // answer lies from `first` to `first + count`.
  Array first = zeros(values.shape(), int64, a.device());
  for (int64_t count = a.size(); count > 0; count /= 2) {
    const Array probe = gather_along(slice(sorted, 0, {(count - 1) / 2}), first, 0);
    const Array passed = right ? !call("searchsorted", Op::sorts_before, dtype, {values, probe})
                               : call("searchsorted", Op::sorts_before, dtype, {probe, values});
    first = first + where(passed, (count + 1) / 2, 0);
  }
  return within(as_result(first), 0, a.size());
}

Array digitize(const Array& x, const Array& bins, bool right) {
  require_rank("digitize", bins, 1, 1);
  const Array earlier = slice(bins, 0, {0, -1});
  const Array later = slice(bins, 0, {1});
  const std::string_view side = right ? "left" : "right";
  if (!any(later < earlier).item<bool>()) return searchsorted(bins, x, side);
  if (any(later > earlier).item<bool>())
    fail(ErrorKind::value, "digitize: the bins must rise or fall");
  return bins.size() - searchsorted(flip(bins), x, side);
}

}  // namespace ndgpu
