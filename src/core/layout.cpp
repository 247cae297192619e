// Arithmetic on shapes and strides.
#include "core/layout.hpp"

#include <cstdlib>

#include "core/error.hpp"

namespace ndgpu {
namespace {

struct Interval {
  int64_t low, high;
};

/// The positions that a layout spans, leaving out axes whose stride is a multiple of `modulus`.
Interval reach(const Layout& layout, int64_t modulus = 0) {
  Interval interval{layout.offset, layout.offset};
  for (int axis = 0; axis < layout.rank(); ++axis) {
    const int64_t stride = layout.strides[axis];
    if (modulus != 0 && stride % modulus == 0) continue;
    (stride < 0 ? interval.low : interval.high) += stride * (layout.shape[axis] - 1);
  }
  return interval;
}

bool apart_modulo(const Layout& a, const Layout& b, int64_t modulus) {
  const Interval first = reach(a, modulus);
  const Interval second = reach(b, modulus);
  const int64_t start = ((second.low - first.low) % modulus + modulus) % modulus;
  return start > first.high - first.low && start + (second.high - second.low) < modulus;
}

/// The axes with more than one element, by falling stride.
Dims axes_by_stride(const Layout& layout) {
  Dims axes;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] != 1) axes.push_back(axis);
  }
  std::sort(axes.begin(), axes.end(), [&](int64_t a, int64_t b) {
    return std::abs(layout.strides[a]) > std::abs(layout.strides[b]);
  });
  return axes;
}

}  // namespace

void check_shape(std::string_view operation, const Dims& shape, DType dtype) {
  int64_t bytes = itemsize(dtype);
  for (const int64_t extent : shape) {
    if (extent < 0) fail(ErrorKind::value, operation, ": shape ", shape, " has a negative extent");
    if (extent != 0 && __builtin_mul_overflow(bytes, extent, &bytes)) {
      fail(ErrorKind::value, operation, ": a ", dtype, " array of shape ", shape,
           " is too big: its size in bytes does not fit in 63 bits");
    }
  }
}

int checked_axis(std::string_view operation, int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    fail(ErrorKind::axis, operation, ": axis ", axis, " is out of bounds for ", rank, " axes");
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Mask checked_axes(std::string_view operation, const Dims& axes, int rank) {
  Mask mask = 0;
  for (const int64_t given : axes) {
    const int axis = checked_axis(operation, given, rank);
    if (contains(mask, axis)) fail(ErrorKind::value, operation, ": ", axes, " repeats axis ", axis);
    mask |= bit(axis);
  }
  return mask;
}

Dims first_integers(int count) {
  Dims integers;
  for (int i = 0; i < count; ++i) integers.push_back(i);
  return integers;
}

Layout dense_layout(const Dims& shape, const Dims& order) {
  Layout layout{shape, shape};
  int64_t stride = 1;
  for (int i = order.size() - 1; i >= 0; --i) {
    layout.strides[order[i]] = stride;
    stride *= std::max<int64_t>(shape[order[i]], 1);
  }
  return layout;
}

Dims axis_order(std::span<const Layout* const> layouts) {
  // An insertion sort from the innermost axis, since "nested inside" is only a partial order: a
  // layout has no say on an axis that it does not move along.
  const Dims& shape = layouts.front()->shape;
  Dims order = first_integers(shape.size());
  for (int i = order.size() - 2; i >= 0; --i) {
    const int64_t axis = order[i];
    int place = i;
    for (int j = i + 1; j < order.size() && shape[axis] != 1; ++j) {
      bool inside = false;
      bool outside = false;
      for (const Layout* layout : layouts) {
        const int64_t mine = std::abs(layout->strides[axis]);
        const int64_t theirs = std::abs(layout->strides[order[j]]);
        if (mine != 0 && theirs != 0 && shape[order[j]] != 1)
          (mine < theirs ? inside : outside) = true;
      }
      if (outside) break;
      if (inside) place = j;
    }
    std::rotate(order.begin() + i, order.begin() + i + 1, order.begin() + place + 1);
  }
  return order;
}

Dims axis_order(const Layout& layout) {
  const Layout* const one[] = {&layout};
  return axis_order(one);
}

Dims stride_order(const Layout& layout) {
  Dims order = first_integers(layout.rank());
  if (is_c_contiguous(layout)) return order;
  std::ranges::sort(order, {},
                    [&](int64_t axis) { return std::pair(-std::abs(layout.strides[axis]), axis); });
  return order;
}

Layout dense_like(const Layout& layout) { return dense_layout(layout.shape, stride_order(layout)); }

bool is_c_contiguous(const Layout& layout) {
  int64_t stride = 1;
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    if (layout.shape[axis] != 1 && layout.strides[axis] != stride) return false;
    stride *= layout.shape[axis];
  }
  return true;
}

bool is_dense(const Layout& layout) {
  return is_c_contiguous(layout) || is_c_contiguous(permuted(layout, axes_by_stride(layout)));
}

bool may_repeat(const Layout& layout) {
  int64_t reach = 0;
  const Dims order = stride_order(layout);
  for (int i = order.size() - 1; i >= 0; --i) {
    const int64_t extent = layout.shape[order[i]];
    const int64_t stride = std::abs(layout.strides[order[i]]);
    if (extent > 1 && stride <= reach) return true;
    reach += stride * (extent - 1);
  }
  return false;
}

int64_t distinct_elements(const Layout& layout) {
  int64_t count = 1;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.strides[axis] != 0) count *= layout.shape[axis];
  }
  return count;
}

std::array<int64_t, 2> span_of(const Layout& layout) {
  std::array ends{layout.offset, layout.offset + 1};
  for (int axis = 0; axis < layout.rank(); ++axis)
    ends[layout.strides[axis] < 0 ? 0 : 1] += layout.strides[axis] * (layout.shape[axis] - 1);
  return ends;
}

std::optional<Dims> common_shape(const Dims& a, const Dims& b) {
  const Dims& shorter = a.size() < b.size() ? a : b;
  Dims shape = a.size() < b.size() ? b : a;
  for (int i = 0; i < shorter.size(); ++i) {
    int64_t& extent = shape[shape.size() - shorter.size() + i];
    if (extent == 1) extent = shorter[i];
    if (shorter[i] != 1 && shorter[i] != extent) return {};
  }
  return shape;
}

std::optional<Layout> stretched(const Layout& layout, const Dims& shape) {
  const int added = shape.size() - layout.rank();
  if (added < 0) return {};
  Layout result{shape, Dims::filled(shape.size(), 0), layout.offset};
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape[axis] == shape[added + axis]) {
      result.strides[added + axis] = layout.strides[axis];
    } else if (layout.shape[axis] != 1) {
      return {};
    }
  }
  return result;
}

std::optional<Layout> reshaped(const Layout& layout, const Dims& shape) {
  Layout result = c_layout(shape);
  result.offset = layout.offset;
  if (layout.size() == 0 || is_c_contiguous(layout)) return result;
  // From the innermost axis, each new axis takes its elements out of a run of evenly spaced ones,
  // which grows by old axes for as long as they continue it.
  int old_axis = layout.rank() - 1;
  int64_t run = 1;
  int64_t stride = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    for (; run % shape[axis] != 0; --old_axis) {
      if (layout.shape[old_axis] == 1) continue;
      if (run == 1) stride = layout.strides[old_axis];
      if (layout.strides[old_axis] != stride * run) return {};
      run *= layout.shape[old_axis];
    }
    result.strides[axis] = stride;
    stride *= shape[axis];
    run /= shape[axis];
  }
  return result;
}

Layout permuted(const Layout& layout, const Dims& axes) {
  Layout result{{}, {}, layout.offset};
  for (const int64_t axis : axes) {
    result.shape.push_back(layout.shape[axis]);
    result.strides.push_back(layout.strides[axis]);
  }
  return result;
}

bool same_elements(const Layout& a, const Layout& b) {
  if (a.offset != b.offset || a.shape != b.shape) return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.shape[axis] != 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return true;
}

bool may_overlap(const Layout& a, const Layout& b) {
  const Interval first = reach(a);
  const Interval second = reach(b);
  if (first.high < second.low || second.high < first.low) return false;
  for (const Layout* layout : {&a, &b}) {
    for (const int64_t stride : layout->strides) {
      if (std::abs(stride) > 1 && apart_modulo(a, b, std::abs(stride))) return false;
    }
  }
  return true;
}

std::optional<std::vector<Layout>> complement(const Layout& region, int64_t size) {
  const Layout nested = permuted(region, axes_by_stride(region));
  const Interval whole = reach(region);
  std::vector<Layout> pieces;
  int64_t block = 1;
  for (int axis = nested.rank() - 1; axis >= 0; --axis) {
    const int64_t stride = std::abs(nested.strides[axis]);
    if (stride < block) return {};
    if (stride > block) {
      Layout gaps{{}, {}, whole.low + block};
      for (int outer = 0; outer <= axis; ++outer) {
        gaps.shape.push_back(nested.shape[outer] - (outer == axis ? 1 : 0));
        gaps.strides.push_back(std::abs(nested.strides[outer]));
      }
      gaps.shape.push_back(stride - block);
      gaps.strides.push_back(1);
      pieces.push_back(gaps);
    }
    block += stride * (nested.shape[axis] - 1);
  }
  if (whole.low > 0) pieces.push_back({{whole.low}, {1}, 0});
  if (whole.high + 1 < size) pieces.push_back({{size - whole.high - 1}, {1}, whole.high + 1});
  return pieces;
}

}  // namespace ndgpu
