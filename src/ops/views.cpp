// Views: basic indexing, and the functions that only change a layout.
#include "core/error.hpp"
#include "core/layout.hpp"
#include "ops/compose.hpp"
#include "ops/selection.hpp"

namespace ndgpu {
namespace {

using ops::view_of;

void add_axis(Layout& layout, int64_t extent, int64_t stride) {
  layout.shape.push_back(extent);
  layout.strides.push_back(stride);
}

/// Python's rules for a slice's bounds.
void add_slice(Layout& layout, const Slice& slice, int64_t extent, int64_t stride) {
  const int64_t step = std::clamp(slice.step.value_or(1), -very_large, very_large);
  if (step == 0) fail(ErrorKind::value, "index: a slice's step cannot be zero");
  const int64_t lowest = step > 0 ? 0 : -1;
  const auto bound = [&](std::optional<int64_t> given, bool low) {
    if (!given) return low ? lowest : lowest + extent;
    return std::clamp(*given < 0 ? *given + extent : *given, lowest, lowest + extent);
  };
  const int64_t start = bound(slice.start, step > 0);
  const int64_t distance = (bound(slice.stop, step < 0) - start) * (step > 0 ? 1 : -1);
  const int64_t count = step == 1 ? distance : ceil_div(distance, std::abs(step));
  if (count > 0) layout.offset += start * stride;
  add_axis(layout, std::max<int64_t>(count, 0), count > 1 ? stride * step : stride);
}

Layout indexed(const Layout& source, std::span<const Index> indices) {
  int used = 0;
  int ellipses = 0;
  for (const Index& index : indices) {
    used += std::holds_alternative<int64_t>(index) || std::holds_alternative<Slice>(index) ? 1 : 0;
    if (std::holds_alternative<ArrayIndex>(index))
      fail(ErrorKind::index, "index: an array of indices selects a copy, not a view");
    ellipses += std::holds_alternative<Ellipsis>(index) ? 1 : 0;
  }
  if (ellipses > 1) fail(ErrorKind::index, "index: there can be only one ellipsis");
  if (used > source.rank())
    fail(ErrorKind::index, "index: ", used, " indices are too many for shape ", source.shape);

  Layout layout{{}, {}, source.offset};
  int axis = 0;
  const auto keep_axes = [&](int end) {
    for (; axis < end; ++axis) add_axis(layout, source.shape[axis], source.strides[axis]);
  };
  for (const Index& index : indices) {
    if (const auto* position = std::get_if<int64_t>(&index)) {
      const int64_t extent = source.shape[axis];
      if (*position < -extent || *position >= extent) {
        fail(ErrorKind::index, "index: ", *position, " is out of bounds for axis ", axis,
             " with size ", extent);
      }
      layout.offset += (*position < 0 ? *position + extent : *position) * source.strides[axis++];
    } else if (const auto* slice = std::get_if<Slice>(&index)) {
      add_slice(layout, *slice, source.shape[axis], source.strides[axis]);
      ++axis;
    } else if (std::holds_alternative<NewAxis>(index)) {
      add_axis(layout, 1, 0);
    } else {
      keep_axes(axis + source.rank() - used);
    }
  }
  keep_axes(source.rank());
  return layout;
}

/// Whether every array among `indices` is an immutable integer, which indexes as a NumPy scalar.
bool has_only_scalar_arrays(std::span<const Index> indices) {
  return std::ranges::all_of(indices, [](const Index& index) {
    const auto* it = std::get_if<ArrayIndex>(&index);
    return it == nullptr ||
           (it->array->mutability() == Mutability::value && is_integer(it->array->dtype()));
  });
}

/// Whether `indices` are integers and arrays, one for each of `rank` axes.
bool indexes_every_axis(std::span<const Index> indices, int rank) {
  return std::ssize(indices) == rank && std::ranges::all_of(indices, [](const Index& index) {
           return std::holds_alternative<int64_t>(index) ||
                  std::holds_alternative<ArrayIndex>(index);
         });
}

/// Replaces each 0-d array by its integer, and so waits for it.
std::vector<Index> read_scalar_indices(std::span<const Index> indices) {
  std::vector<Index> basic(indices.begin(), indices.end());
  for (Index& index : basic) {
    if (const auto* it = std::get_if<ArrayIndex>(&index)) index = it->array->item<int64_t>();
  }
  return basic;
}

}  // namespace

Array Array::view(std::span<const Index> indices) const {
  if (ops::has_array(indices) && has_only_scalar_arrays(indices))
    return view(read_scalar_indices(indices));
  return {*this, indexed(layout_, indices), mutability_};
}

const Array Array::index(std::span<const Index> indices) const {
  if (ops::has_array(indices)) {
    // A single element is a copy either way, and a gather does not wait for its indices.
    if (has_only_scalar_arrays(indices) && !indexes_every_axis(indices, ndim()))
      return index(read_scalar_indices(indices));
    return ops::Selection("index", *this, indices).read();
  }
  Layout layout = indexed(layout_, indices);
  if (layout.rank() > 0 || std::ssize(indices) > ndim()) return view_of(*this, std::move(layout));
  return ops::record_copy({*this, std::move(layout), mutability_}, {}, dtype_, Mutability::value);
}

Array reshape(const Array& x, const Dims& shape, std::optional<bool> copy) {
  Dims target = shape;
  int64_t* const unknown = std::ranges::find(target, -1);
  if (unknown != target.end()) *unknown = 1;
  check_shape("reshape", target, x.dtype());
  const int64_t known = Layout{target, {}}.size();
  if (unknown != target.end() && known != 0) *unknown = x.size() / known;
  if (Layout{target, {}}.size() != x.size() || (unknown != target.end() && known == 0)) {
    fail(ErrorKind::value, "reshape: shape ", x.shape(), " has ", x.size(),
         " elements, which do not make shape ", shape);
  }
  if (auto layout = reshaped(x.layout(), target); layout && copy != true)
    return view_of(x, std::move(*layout));
  if (copy == false) {
    fail(ErrorKind::value, "reshape: with strides ", x.layout().strides, ", shape ", x.shape(),
         " needs a copy to become ", shape);
  }
  return {x.copy(), c_layout(target), Mutability::writable};
}

Array ravel(const Array& x) { return reshape(x, {x.size()}, !is_c_contiguous(x.layout())); }

Array permute_dims(const Array& x, const Dims& axes) {
  if (axes.size() != x.ndim())
    fail(ErrorKind::value, "permute_dims: axes ", axes, " do not match shape ", x.shape());
  checked_axes("permute_dims", axes, x.ndim());
  Dims order = axes;
  for (int64_t& axis : order) axis = checked_axis("permute_dims", axis, x.ndim());
  return view_of(x, permuted(x.layout(), order));
}

Array transpose(const Array& x) {
  Dims order = first_integers(x.ndim());
  std::ranges::reverse(order);
  return view_of(x, permuted(x.layout(), order));
}

Array swapaxes(const Array& x, int64_t first, int64_t second) {
  Dims order = first_integers(x.ndim());
  std::swap(order[checked_axis("swapaxes", first, x.ndim())],
            order[checked_axis("swapaxes", second, x.ndim())]);
  return view_of(x, permuted(x.layout(), order));
}

Array expand_dims(const Array& x, const Dims& axes) {
  const int rank = x.ndim() + axes.size();
  if (rank > max_rank)
    fail(ErrorKind::value, "expand_dims: an array has at most ", max_rank, " axes, not ", rank);
  const Mask added = checked_axes("expand_dims", axes, rank);
  std::vector<Index> indices(rank, Slice{});
  for (const int axis : Members(added)) indices[axis] = newaxis;
  return view_of(x, indexed(x.layout(), indices));
}

Array squeeze(const Array& x, const Axes& axes) {
  // NumPy lets a 0-d array stand for a vector of one element.
  if (x.ndim() == 0 && (axes.listed() == Dims{0} || axes.listed() == Dims{-1})) return x;
  const Mask named = axes.listed() ? checked_axes("squeeze", *axes.listed(), x.ndim()) : 0;
  Dims kept;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const bool single = x.shape()[axis] == 1;
    if (contains(named, axis) && !single) {
      fail(ErrorKind::value, "squeeze: axis ", axis, " of shape ", x.shape(),
           " does not have size 1");
    }
    if (axes.listed() ? !contains(named, axis) : !single) kept.push_back(axis);
  }
  return view_of(x, permuted(x.layout(), kept));
}

Array broadcast_to(const Array& x, const Dims& shape) {
  check_shape("broadcast_to", shape, x.dtype());
  auto layout = stretched(x.layout(), shape);
  if (!layout)
    fail(ErrorKind::value, "broadcast_to: shape ", x.shape(), " does not broadcast to ", shape);
  return {x, std::move(*layout), Mutability::read_only};
}

Dims broadcast_shapes(const Dims& a, const Dims& b) {
  auto shape = common_shape(a, b);
  if (!shape)
    fail(ErrorKind::value, "broadcast_shapes: shapes ", a, " and ", b, " do not broadcast");
  check_shape("broadcast_shapes", *shape, bool_);
  return std::move(*shape);
}

}  // namespace ndgpu
