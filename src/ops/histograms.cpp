// Counting values into bins.
#include <cmath>

#include "ops/selection.hpp"

namespace ndgpu {
namespace {

using namespace ops;

void check_weights(std::string_view name, const Array& x, const MaybeArray& weights) {
  if (!weights || weights->shape() == x.shape()) return;
  fail(ErrorKind::value, name, ": weights of shape ", weights->shape(), " do not match shape ",
       x.shape());
}

/// The dtype of the even edges of a one-dimensional histogram. A range of Python's floats arrives
/// as float64, and does not widen them.
DType get_edge_dtype(const Array& x, const MaybeArray& range) {
  const bool is_typed = range && is_inexact(range->dtype()) && range->dtype() != float64;
  const DType common = is_typed ? promote_types(x.dtype(), range->dtype()) : x.dtype();
  return fit_default(inexact(common, x.device()), x.device());
}

Array compute_widths(const Array& edges) { return diff(as(edges, default_float(edges.device()))); }

/// The edges of one axis of a histogram, and which bin each value falls in.
class Binning {
 public:
  /// `bins` is a count or the edges. `range`, if any, has the two ends. Even edges get `dtype`, or
  /// without one the dtype of their ends.
  Binning(std::string_view name, const Array& x, const Operand& bins, const MaybeArray& range,
          MaybeDType dtype)
      : x_(x), edges_(x) {
    if (is_complex(x.dtype())) fail(ErrorKind::type, name, ": ", x.dtype(), " is not supported");
    if (bins.array() != nullptr && bins.array()->ndim() > 0) {
      edges_ = *bins.array();
      require_rank(name, edges_, 1, 1);
      if (edges_.size() < 2 || any(edges_(Slice{1}) < edges_(Slice{0, -1})).item<bool>()) {
        fail(ErrorKind::value, name, ": the bins need two or more edges, which must rise");
      }
      return;
    }
    const Scalar wanted = scalar_of(bins);
    if (wanted.kind() != Kind::signed_integer || wanted.real() < 1)
      fail(ErrorKind::value, name, ": the number of bins must be a positive integer, not ",
           wanted.real());
    if (range && range->size() != 2)
      fail(ErrorKind::value, name, ": a range has two ends, not shape ", range->shape());
    const std::vector<double> ends =
        !range && x.size() == 0
            ? std::vector{0.0, 1.0}
            : (range ? *range : stack({min(x), max(x)})).to_device("cpu").to_vector<double>();
    if (!std::isfinite(ends[0]) || !std::isfinite(ends[1]) || ends[0] > ends[1]) {
      fail(ErrorKind::value, name, ": the range, from ", ends[0], " to ", ends[1],
           ", must be finite and must not fall");
    }
    const double margin = ends[0] == ends[1] ? 0.5 : 0;
    low_ = ends[0] - margin;
    width_ = ends[1] + margin - low_;
    // NumPy computes them in the precision of the ends, and a value on an edge must go its way.
    const DType ends_dtype = range ? range->dtype() : x.size() != 0 ? x.dtype() : float64;
    const Scalar first = Scalar(low_).typed(inexact(ends_dtype, x.device()));
    edges_ = linspace(first, ends[1] + margin, wanted.as<int64_t>() + 1, true, dtype, x.device());
  }

  const Array& edges() const { return edges_; }
  int64_t count() const { return edges_.size() - 1; }

  /// Compares every value with every bin, which for few of them is one kernel.
  Array counts_by_comparison() const {
    const Array x = ravel(x_);
    const Array low = edges_(Slice{0, -1}, newaxis);
    const Array high = edges_(Slice{1}, newaxis);
    const Array is_last = iota(count(), x.device(), 0, 2) == count() - 1;
    return sum((x >= low) & where(is_last, x <= high, x < high), {.axis = 1});
  }

  /// -1 outside the edges. The last bin has both of its own.
  Array bins() const {
    const Array x = ravel(x_);
    const Array inside = (x >= edges_(0)) & (x <= edges_(-1));
    if (width_ == 0)
      return where(inside, minimum(searchsorted(edges_, x, "right"), count()) - 1, -1);
    // The quotient may be off by one next to an edge, and the edges have the last word.
    const Array scaled = (as(x, promote_types(edges_.dtype(), float32)) - low_) *
                         (static_cast<double>(count()) / width_);
    const Array guess = clip(scaled.astype(count() < 1 << 30 ? int32 : int64), 0, count() - 1);
    const Array place = as(guess, int64);
    const Array bin = guess - (x < gather_along(edges_, place, 0)) +
                      (x >= gather_along(edges_(Slice{1}), place, 0));
    return where(inside, minimum(bin, count() - 1), -1);
  }

 private:
  const Array& x_;
  Array edges_;
  double low_ = 0;
  /// 0 unless the bins are even.
  double width_ = 0;
};

}  // namespace

Array ops::tally(const Array& bins, int64_t count, const MaybeArray& weights) {
  const Device device = bins.device();
  // 32-bit atomic additions are the faster, if there are enough to repay a cast of the totals.
  const bool narrow = bins.size() >= 1 << 16 && bins.size() < int64_t{1} << 31;
  const DType dtype = !weights ? (narrow ? int32 : int64)
                      : is_inexact(weights->dtype())
                          ? promote_types(weights->dtype(), default_float(device))
                          : int64;
  // With as many elements as a histogram has edges, one kernel makes both.
  const Array totals = zeros({saturating_sum(count, 1)}, dtype, device);
  scatter_into(totals, Op::add, where(bins < 0, no_element, as(bins, int64)),
               weights ? Operand(ravel(*weights)) : Operand(1));
  return as(totals(Slice{0, count}), summing_dtype(dtype));
}

Array bincount(const Array& x, const MaybeArray& weights, int64_t minlength) {
  require_rank("bincount", x, 1, 1);
  if (x.size() != 0) require_integers("bincount", x);
  check_weights("bincount", x, weights);
  if (minlength < 0)
    fail(ErrorKind::value, "bincount: minlength is ", minlength, ", which is negative");
  const Array bins = as(x, int64);
  const auto ends = x.size() == 0 ? std::vector<int64_t>{0, -1}
                                  : stack({min(bins), max(bins)}).to_vector<int64_t>();
  if (ends[0] < 0) fail(ErrorKind::value, "bincount: ", ends[0], " is negative");
  const MaybeArray terms =
      weights ? MaybeArray(as(*weights, default_float(x.device()))) : std::nullopt;
  return tally(bins, std::max(saturating_sum(ends[1], 1), minlength), terms);
}

Array histogram_bin_edges(const Array& a, const Operand& bins, const MaybeArray& range) {
  return Binning("histogram_bin_edges", a, bins, range, get_edge_dtype(a, range)).edges();
}

Arrays histogram(const Array& a, const Operand& bins, const MaybeArray& range, bool density,
                 const MaybeArray& weights) {
  check_weights("histogram", a, weights);
  const Binning binning("histogram", a, bins, range, get_edge_dtype(a, range));
  const bool few = !weights && !a.device().engine().is_cpu() &&
                   saturating_product(a.size(), binning.count()) <= 1 << 20 && a.size() <= 1 << 14;
  Array counts =
      few ? binning.counts_by_comparison() : tally(binning.bins(), binning.count(), weights);
  if (weights) counts = as(counts, weights->dtype());
  if (density) counts = counts / compute_widths(binning.edges()) / sum(counts);
  return {counts, binning.edges()};
}

Arrays histogram2d(const Array& x, const Array& y, const Operand& x_bins, const Operand& y_bins,
                   const MaybeArray& range, bool density, const MaybeArray& weights) {
  require_rank("histogram2d", x, 1, 1);
  if (x.shape() != y.shape())
    fail(ErrorKind::value, "histogram2d: shapes ", x.shape(), " and ", y.shape(), " differ");
  check_weights("histogram2d", x, weights);
  if (range && range->shape() != Dims{2, 2})
    fail(ErrorKind::value, "histogram2d: the range has shape ", range->shape(), ", not (2, 2)");
  const auto ends = [&](int axis) { return range ? MaybeArray((*range)(axis)) : std::nullopt; };
  const DType dtype = common_dtype("histogram2d", {x, y});
  const Array common_x = as(x, dtype);
  const Array common_y = as(y, dtype);
  const Binning rows("histogram2d", common_x, x_bins, ends(0), {});
  const Binning columns("histogram2d", common_y, y_bins, ends(1), {});
  check_shape("histogram2d", {rows.count(), columns.count()}, int64);
  const auto cells = [&] {
    const Array row = as(rows.bins(), int64);
    const Array column = columns.bins();
    return where(minimum(row, column) < 0, -1, row * columns.count() + column);
  };
  Array counts = reshape(
      as(tally(cells(), rows.count() * columns.count(), weights), default_float(x.device())),
      {rows.count(), columns.count()});
  if (density)
    counts =
        counts / outer(compute_widths(rows.edges()), compute_widths(columns.edges())) / sum(counts);
  return {counts, rows.edges(), columns.edges()};
}

}  // namespace ndgpu
