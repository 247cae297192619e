// Records a contraction: as a reduction, which fuses and which a GPU runs in tiles; or, if a
// library would be faster, as a product of matrices, after any copies that it needs.
#include "ops/contraction.hpp"

#include <limits>

#include "plan/plan.hpp"

namespace ndgpu::ops {
namespace {

int64_t extent_of(const Dims& axes, const Dims& shape) {
  int64_t count = 1;
  for (const int64_t axis : axes) count *= shape[axis];
  return count;
}

Dims by_falling_stride(Dims axes, const Layout& layout) {
  std::ranges::stable_sort(axes, std::greater{},
                           [&](int64_t axis) { return std::abs(layout.strides[axis]); });
  return axes;
}

/// Of those with more than one element, of which there must be one.
int64_t innermost_axis(const Array& x) {
  int64_t innermost = 0;
  for (const int64_t axis : stride_order(x.layout()))
    innermost = x.shape()[axis] > 1 ? axis : innermost;
  return innermost;
}

/// How many of the last of `axes` lie as one in `layout`.
int merging(const Dims& axes, const Layout& layout) {
  int count = std::min(axes.size(), 1);
  for (int i = axes.size() - 1; i > 0; --i, ++count) {
    if (layout.strides[axes[i - 1]] != layout.strides[axes[i]] * layout.shape[axes[i]]) break;
  }
  return count;
}

/// A factor as a stack of matrices, whose one axis is `free` and whose other is the sum.
struct Factor {
  Array array;
  Dims free{};
  bool needs_copy = false;
  /// Whether some of its own axes have had to join the batch.
  bool is_cut = false;

  /// Leaves in `free` the axes that lie as one. A copy is better than fewer than `least_cut` rows.
  void fit(const Dims& sum, int64_t least_cut) {
    const Layout& layout = array.layout();
    const Dims run = subset(free, free.size() - merging(free, layout), free.size());
    const int64_t length = extent_of(run, layout.shape);
    const int64_t depth = extent_of(sum, layout.shape);
    const int64_t along = run.empty() ? depth : layout.strides[run.back()];
    const int64_t down = layout.strides[sum.back()];
    const bool is_matrix =
        ((along == 1 || run.empty()) && down >= length) || (down == 1 && along >= depth);
    const bool steps_fit = std::max(along, down) <= std::numeric_limits<int>::max() &&
                           std::ranges::min(layout.strides) >= 0;
    needs_copy = !is_matrix || !steps_fit || merging(sum, layout) < sum.size() ||
                 (run.size() < free.size() && length < least_cut);
    is_cut = !needs_copy && run.size() < free.size();
    if (is_cut) free = run;
  }

  /// The copy keeps the sum innermost if it is so now, and so reads in order where it can.
  void make_copy(const Dims& sum) {
    copy_with(lies_along(sum) ? joined(free, sum) : joined(sum, free));
  }
  bool lies_along(const Dims& sum) const {
    return std::ranges::contains(sum, innermost_axis(array));
  }
  void copy_with(const Dims& inner) {
    array =
        record_copy(array, dense_layout(array.shape(), joined(others(inner, array.ndim()), inner)),
                    array.dtype(), Mutability::writable);
  }

  static Dims others(const Dims& axes, int rank) {
    Dims rest;
    for (int axis = 0; axis < rank; ++axis) {
      if (!std::ranges::contains(axes, axis)) rest.push_back(axis);
    }
    return rest;
  }
};

class Contractor {
 public:
  /// Both have the result's dtype, and `large` has no fewer elements.
  Contractor(const Array& large, const Array& small, Dims shape, Mask summed, ResultOrder order)
      : large_(large), small_(small), engine_(large.device().engine()), shape_(std::move(shape)) {
    Dims batch;
    for (int axis = 0; axis < shape_.size(); ++axis) {
      if (shape_[axis] == 1) continue;
      if (!contains(summed, axis)) kept_.push_back(axis);
      (contains(summed, axis) ? sum_
       : !has(small, axis)    ? own_large_
       : !has(large, axis)    ? own_small_
                              : batch)
          .push_back(axis);
    }
    sum_ = by_falling_stride(sum_, large.layout());
    if (order == ResultOrder::fastest) {
      batch = by_falling_stride(batch, large.layout());
      const Dims wide = by_falling_stride(own_large_, large.layout());
      const Dims narrow = by_falling_stride(own_small_, small.layout());
      // OpenBLAS's kernels for small matrices are fastest on a large factor that is not transposed.
      const bool by_rows = engine_.is_cpu() && contains(summed, innermost_axis(large));
      const Dims wide_first = joined(joined(batch, wide), narrow);
      kept_ = by_rows || kept_ == wide_first ? wide_first : joined(joined(batch, narrow), wide);
    }
    Dims result_shape = shape_;
    for (const int64_t axis : sum_) result_shape[axis] = 1;
    result_ = dense_layout(result_shape, joined(Factor::others(kept_, shape_.size()), kept_));
  }

  /// The summed axes stay, with one element each.
  Array run() {
    if (auto product = by_library()) return *product;
    const DType computed = accumulator(large_.dtype());
    const Layout first = *stretched(large_.layout(), shape_);
    // Tiles read along one axis of the sum, so both factors should lie along the same one.
    Factor other{small_, own_small_};
    const auto is_summed = [&](int64_t axis) { return std::ranges::contains(sum_, axis); };
    if (is_summed(innermost_axis(large_)) && is_summed(innermost_axis(small_)) &&
        innermost_axis(small_) != sum_.back() && extent_of(own_large_, shape_) >= 64 &&
        small_.size() >= 1 << 16 && !may_repeat(small_.layout())) {
      other.make_copy(sum_);
    }
    const Layout second = *stretched(other.array.layout(), shape_);
    const Layout view = *stretched(result_, shape_);
    return engine_.record({Primitive::reduce, Op::add, computed},
                          std::array{argument_of(large_, first), argument_of(0, computed),
                                     argument_of(other.array, second)},
                          Layout(result_), large_.dtype(), Mutability::writable, &view);
  }

 private:
  static bool has(const Array& x, int64_t axis) { return x.shape()[axis] != 1; }

  /// The last run of the result's axes that `x` has and `other` has not.
  Dims last_own_run(const Array& x, const Array& other) const {
    const auto is_own = [&](int i) { return has(x, kept_[i]) && !has(other, kept_[i]); };
    int end = kept_.size();
    while (end > 0 && !is_own(end - 1)) --end;
    int first = end;
    while (first > 0 && is_own(first - 1)) --first;
    return subset(kept_, first, end);
  }

  /// Whether a library is the faster for matrices of this size, if they lie as it needs.
  bool suits_library(int64_t narrow, int64_t wide, int64_t depth) const {
    if (std::max(wide, depth) > std::numeric_limits<int>::max()) return false;
    if (engine_.is_cpu()) return wide >= 4 && saturating_product(narrow * wide, depth) >= 1024;
    if (narrow == 1) return std::min(wide, depth) >= 256 && wide * depth >= 1 << 22;
    if (is_half(large_.dtype())) return std::min(narrow, depth) > 8;
    // A small product takes about as long as a library's call, and a fused one saves launches too.
    if (saturating_product(extent_of(kept_, shape_), depth) < 1 << 26 || narrow < 16 ||
        std::max(wide, depth) <= 32)
      return false;
    // Tensor cores make float64 fast for a library, and it has no such edge in float32.
    return needs_float64(large_.dtype()) ? depth > 16
                                         : depth > 128 || std::min(narrow / 4, depth) > 32;
  }

  /// Whether it still is if this factor must be copied or cut, and meets this many of the other's.
  bool repays(const Factor& factor, int64_t uses) const {
    const Array& x = factor.array;
    if (factor.needs_copy && may_repeat(x.layout()))
      return engine_.is_cpu() && uses >= 8 && x.nbytes() <= memory_budget;
    if (engine_.is_cpu()) return !factor.needs_copy || uses >= 4;
    if (factor.is_cut && extent_of(factor.free, shape_) < 128 && !is_half(x.dtype())) return false;
    return (!factor.needs_copy && !factor.is_cut) ||
           uses >= (is_half(x.dtype()) ? 16 : 512 / itemsize(x.dtype()));
  }

  MaybeArray by_library() {
    const int64_t last = kept_.back();
    if (has(large_, last) && has(small_, last)) return {};
    Factor left{has(large_, last) ? small_ : large_};
    Factor right{has(large_, last) ? large_ : small_};
    left.free = last_own_run(left.array, right.array);
    right.free = last_own_run(right.array, left.array);
    const int64_t rows = extent_of(left.free, shape_);
    const int64_t columns = extent_of(right.free, shape_);
    const bool is_interleaved = rows * columns < extent_of(joined(own_large_, own_small_), shape_);
    if (is_interleaved && std::min(rows, columns) < 64 && !engine_.is_cpu()) return {};
    if (!suits_library(std::min(rows, columns), std::max(rows, columns), extent_of(sum_, shape_)) ||
        extent_of(kept_, shape_) / rows > std::numeric_limits<int>::max() ||
        shape_.size() > max_rank - 4) {
      return {};
    }
    // Against many elements of the other factor a copy costs next to nothing, and short matrices
    // with a long sum would leave a GPU idle.
    const bool is_deep = !engine_.is_cpu() && extent_of(sum_, shape_) > 512;
    const auto least_cut = [&](int64_t uses) {
      return uses >= 512 ? very_large : is_deep ? 128 : 32;
    };
    left.fit(sum_, least_cut(columns));
    right.fit(sum_, least_cut(rows));
    if (!repays(left, columns) || !repays(right, rows)) return {};
    const library::Blas* blas = engine_.libraries().blas();
    if (blas == nullptr) return {};
    const DType dtype = large_.dtype();
    if (!blas->takes(dtype, std::min(rows, columns) == 1)) {
      if (!is_half(dtype) || !blas->takes(float32, true)) return {};
      left.array = left.array.astype(float32);
      right.array = right.array.astype(float32);
      left.fit(sum_, very_large);
      right.fit(sum_, very_large);
    }
    for (Factor* factor : {&left, &right}) {
      if (factor->needs_copy) factor->make_copy(sum_);
    }
    // OpenBLAS cuts no thin product whose factors both lie along the sum, so a small one is turned.
    if (engine_.is_cpu() && rows >= 4096 && columns > 1 && columns <= 96 && left.lies_along(sum_) &&
        right.lies_along(sum_) && right.array.size() <= left.array.size() / 16) {
      right.copy_with(joined(sum_, right.free));
    }
    const auto [view, first, second] = as_matrices(left, right);
    constexpr int64_t most_calls = 256;
    if (!engine_.is_cpu() && Layout{subset(view.shape, 0, view.rank() - 4), {}}.size() > most_calls)
      return {};
    const DType computed = left.array.dtype();
    if (!engine_.libraries().can_index({computed, view, first, second})) return {};
    return as(
        engine_.record({Primitive::product, Op::add, computed},
                       std::array{argument_of(left.array, first), argument_of(right.array, second)},
                       Layout(result_), computed, Mutability::writable, &view),
        dtype);
  }

  /// The views of a `Product`. Its batch axes are merged where they can be, with the longest last.
  std::array<Layout, 3> as_matrices(const Factor& left, const Factor& right) const {
    const std::array whole{*stretched(result_, shape_), *stretched(left.array.layout(), shape_),
                           *stretched(right.array.layout(), shape_)};
    std::vector<Dims> groups;
    for (const int64_t axis : kept_) {
      if (std::ranges::contains(joined(left.free, right.free), axis)) continue;
      const bool merges = !groups.empty() && std::ranges::all_of(whole, [&](const Layout& it) {
        return merging({groups.back().back(), axis}, it) == 2;
      });
      (merges ? groups.back() : groups.emplace_back()).push_back(axis);
    }
    if (groups.empty()) groups.emplace_back();
    std::ranges::stable_sort(groups, {}, [&](const Dims& it) { return extent_of(it, shape_); });
    groups.insert(groups.end(), {left.free, right.free, sum_});
    std::array<Layout, 3> views;
    for (size_t i = 0; i < views.size(); ++i) {
      views[i].offset = whole[i].offset;
      for (const Dims& group : groups) {
        views[i].shape.push_back(extent_of(group, shape_));
        views[i].strides.push_back(group.empty() ? 0 : whole[i].strides[group.back()]);
      }
    }
    return views;
  }

  const Array& large_;
  const Array& small_;
  Engine& engine_;
  Dims shape_;
  /// The axes of more than one element: those summed, those kept as they nest in the result, and
  /// those that only one factor has.
  Dims sum_, kept_, own_large_, own_small_;
  Layout result_;
};

}  // namespace

Array contract(std::string_view name, const Array& a, const Array& b, Mask summed,
               ResultOrder order) {
  const DType dtype = common_dtype(name, {a, b});
  const auto shape = common_shape(a.shape(), b.shape());
  if (!shape)
    fail(ErrorKind::value, name, ": shapes ", a.shape(), " and ", b.shape(), " do not broadcast");
  Dims kept;
  Dims result_shape;
  Dims folded;
  int64_t depth = 1;
  for (int axis = 0; axis < shape->size(); ++axis) {
    (contains(summed, axis) ? folded : kept).push_back(axis);
    if (!contains(summed, axis)) result_shape.push_back((*shape)[axis]);
    if (contains(summed, axis)) depth = saturating_product(depth, (*shape)[axis]);
  }
  check_shape(name, result_shape, dtype);
  check_shape(name, *shape, bool_);
  if (a.size() == 0 || b.size() == 0) return as_result(zeros(result_shape, dtype, a.device()));
  const Array x = as(a, dtype);
  const Array y = as(b, dtype);
  // With one result the products are no more than the elements, and a small sum can be interpreted.
  if (depth == 1 || Layout{result_shape, {}}.size() == 1) {
    const DType wide = depth == 1 ? dtype : accumulator(dtype);
    const Array total = sum(as(x, wide) * as(y, wide), {.axis = folded, .dtype = wide});
    return as_result(order == ResultOrder::c && !total.is_contiguous() ? total.copy()
                                                                       : as(total, dtype));
  }
  const bool swaps = y.size() > x.size();
  const Array result = Contractor(swaps ? y : x, swaps ? x : y, *shape, summed, order).run();
  return view_of(result, permuted(result.layout(), kept));
}

}  // namespace ndgpu::ops
