// More functions that give a view: those that move or reverse axes, take diagonals and windows, or
// read the same bytes another way.
#include "ops/compose.hpp"

namespace ndgpu {

using namespace ops;

Array moveaxis(const Array& a, const Dims& source, const Dims& destination) {
  const Mask moved = checked_axes("moveaxis", source, a.ndim());
  checked_axes("moveaxis", destination, a.ndim());
  if (source.size() != destination.size())
    fail(ErrorKind::value, "moveaxis: ", source, " and ", destination, " differ in length");
  Dims order = Dims::filled(a.ndim(), -1);
  for (int i = 0; i < source.size(); ++i)
    order[checked_axis("moveaxis", destination[i], a.ndim())] =
        checked_axis("moveaxis", source[i], a.ndim());
  for (int axis = 0; axis < a.ndim(); ++axis) {
    if (!contains(moved, axis)) *std::ranges::find(order, -1) = axis;
  }
  return view_of(a, permuted(a.layout(), order));
}

Array flip(const Array& m, const Axes& axis) {
  Array flipped = m;
  for (const int it :
       Members(checked_axes("flip", axis.listed().value_or(first_integers(m.ndim())), m.ndim()))) {
    flipped = slice(flipped, it, {.step = -1});
  }
  return flipped;
}

Array flipud(const Array& m) { return flip(m, 0); }
Array fliplr(const Array& m) { return flip(m, 1); }

Array rot90(const Array& m, int64_t k, const Axes& axes) {
  const Dims plane = axes.listed().value_or(Dims{0, 1});
  if (std::popcount(checked_axes("rot90", plane, m.ndim())) != 2)
    fail(ErrorKind::value, "rot90: takes two axes, not ", plane);
  Array turned = m;
  for (int64_t turn = 0; turn < (k & 3); ++turn)
    turned = swapaxes(flip(turned, plane[1]), plane[0], plane[1]);
  return turned;
}

Array diagonal(const Array& a, int64_t offset, int64_t axis1, int64_t axis2) {
  require_rank("diagonal", a, 2, max_rank);
  const int64_t shift = std::clamp(offset, -very_large, very_large);
  Layout layout =
      moveaxis(a, {axis1, axis2}, {-2, -1})(ellipsis, Slice{std::max<int64_t>(-shift, 0)},
                                            Slice{std::max<int64_t>(shift, 0)})
          .layout();
  const int last = a.ndim() - 2;
  layout.shape[last] = std::min(layout.shape[last], layout.shape.back());
  layout.strides[last] += layout.strides.back();
  return {a, permuted(layout, first_integers(last + 1)), Mutability::read_only};
}

Array sliding_window_view(const Array& x, const Dims& window_shape, const Axes& axis) {
  const Dims axes = axis.listed().value_or(first_integers(x.ndim()));
  if (axes.size() != window_shape.size())
    fail(ErrorKind::value, "sliding_window_view: window ", window_shape, " does not match axes ",
         axes);
  Layout layout = x.layout();
  for (int i = 0; i < axes.size(); ++i) {
    const int along = checked_axis("sliding_window_view", axes[i], x.ndim());
    if (window_shape[i] < 0 || window_shape[i] > layout.shape[along]) {
      fail(ErrorKind::value, "sliding_window_view: window ", window_shape,
           " does not fit in shape ", x.shape());
    }
    layout.shape[along] -= window_shape[i] - 1;
    layout.shape.push_back(window_shape[i]);
    layout.strides.push_back(layout.strides[along]);
  }
  check_shape("sliding_window_view", layout.shape, x.dtype());
  return {x, std::move(layout), Mutability::read_only};
}

Array as_strided(const Array& x, const Axes& shape, const Axes& strides, bool writeable) {
  const int bytes = itemsize(x.dtype());
  Layout layout = shape.listed() ? c_layout(*shape.listed()) : x.layout();
  check_shape("as_strided", layout.shape, x.dtype());
  layout.offset = x.layout().offset;
  if (!strides.listed() && !x.is_contiguous()) {
    if (layout.rank() != x.ndim()) {
      fail(ErrorKind::value, "as_strided: shape ", layout.shape,
           " needs strides, since it does not match the array's ", x.ndim(), " axes");
    }
    layout.strides = x.layout().strides;
  } else if (strides.listed()) {
    layout.strides = *strides.listed();
    if (layout.strides.size() != layout.rank() ||
        std::ranges::any_of(layout.strides, [&](int64_t it) { return it % bytes != 0; })) {
      fail(ErrorKind::value, "as_strided: strides ", layout.strides, " must match shape ",
           layout.shape, " and be multiples of ", bytes, " bytes");
    }
    for (int64_t& it : layout.strides) it = std::clamp(it / bytes, -very_large, very_large);
  }
  int64_t before = 0;
  int64_t after = 0;
  for (int axis = 0; axis < layout.rank() && layout.size() != 0; ++axis) {
    int64_t& reach = layout.strides[axis] < 0 ? before : after;
    reach = saturating_sum(
        reach, saturating_product(std::abs(layout.strides[axis]), layout.shape[axis] - 1));
    if (layout.shape[axis] == 1) layout.strides[axis] = 1;
  }
  if (layout.size() != 0 &&
      (before > layout.offset || layout.offset + after >= x.storage()->bytes() / bytes)) {
    fail(ErrorKind::value, "as_strided: shape ", layout.shape,
         " with these strides reaches outside the ", x.storage()->bytes(),
         " bytes of the array's storage");
  }
  const bool writes = writeable && x.mutability() == Mutability::writable && !may_repeat(layout);
  return {x, std::move(layout), writes ? Mutability::writable : Mutability::read_only};
}

Array view_as(const Array& x, MaybeDType dtype) {
  const DType target = dtype.value_or(x.dtype());
  const int from = itemsize(x.dtype());
  const int to = itemsize(target);
  Layout layout = x.layout();
  if (from != to) {
    const auto refuse = [&](const char* reason) {
      fail(ErrorKind::value, "view: ", x.dtype(), " of shape ", x.shape(), " cannot be seen as ",
           target, ": ", reason);
    };
    if (x.ndim() == 0 || (layout.strides.back() != 1 && layout.shape.back() != 1 && x.size() != 0))
      refuse("its last axis must be contiguous");
    const auto rescale = [&](int64_t& count) {
      if (count * from % to != 0) refuse("its rows must begin and end on whole elements");
      count = count * from / to;
    };
    rescale(layout.offset);
    rescale(layout.shape.back());
    for (int axis = 0; axis + 1 < x.ndim(); ++axis) {
      if (layout.shape[axis] > 1) rescale(layout.strides[axis]);
    }
    layout.strides.back() = 1;
  }
  x.storage()->references.fetch_add(1, std::memory_order_relaxed);
  return {x.storage(), std::move(layout), target, x.mutability()};
}

Array ascontiguousarray(const Array& a, MaybeDType dtype) {
  const Array x = atleast_1d(a);
  const DType target = dtype.value_or(a.dtype());
  if (target == x.dtype() && is_c_contiguous(x.layout())) return atleast_1d(a);
  check_shape("ascontiguousarray", x.shape(), target);
  return record_copy(x, c_layout(x.shape()), target, Mutability::writable);
}

Array asfortranarray(const Array& a, MaybeDType dtype) {
  return transpose(ascontiguousarray(transpose(a), dtype));
}

bool may_share_memory(const Array& a, const Array& b) {
  if (a.storage() != b.storage() || a.size() == 0 || b.size() == 0) return false;
  return itemsize(a.dtype()) != itemsize(b.dtype()) || may_overlap(a.layout(), b.layout());
}

}  // namespace ndgpu
