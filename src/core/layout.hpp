// Arithmetic on shapes and strides.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/numbers.hpp"
#include "ndgpu/types.hpp"

namespace ndgpu {

/// Throws unless every extent is non-negative and the array's bytes fit in 63 bits.
void check_shape(std::string_view operation, const Dims& shape, DType dtype);
/// `axis`, counted from the end if negative. Throws if there is no such axis.
int checked_axis(std::string_view operation, int64_t axis, int rank);
/// The set of `axes`. Throws if one is out of range or repeated.
Mask checked_axes(std::string_view operation, const Dims& axes, int rank);

/// 0, 1, ... `count` - 1.
Dims first_integers(int count);
inline Layout c_layout(const Dims& shape) {
  Layout layout{shape, shape};
  int64_t stride = 1;
  for (int64_t* it = layout.strides.end(); it != layout.strides.begin();) {
    --it;
    *it = std::exchange(stride, stride * std::max<int64_t>(*it, 1));
  }
  return layout;
}
/// Whether `layout` is `c_layout` of its shape, and so can be copied, which is quicker.
inline bool is_c_layout(const Layout& layout) {
  int64_t stride = 1;
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    if (layout.strides[axis] != stride) return false;
    stride *= layout.shape[axis];
  }
  return layout.offset == 0 && stride != 0;
}
/// A gapless layout whose axes are nested in `order`, outermost first.
Layout dense_layout(const Dims& shape, const Dims& order);
/// NumPy's "K" order: the nesting of axes, outermost first, that these layouts of one shape agree
/// on, and C order where they do not.
Dims axis_order(std::span<const Layout* const> layouts);
Dims axis_order(const Layout& layout);
/// The axes by falling stride, which is how NumPy lays out a cast. A broadcast axis is innermost.
Dims stride_order(const Layout& layout);
/// A gapless layout of the same shape and `stride_order`.
Layout dense_like(const Layout& layout);

bool is_c_contiguous(const Layout& layout);
/// Whether the layout steps forwards through a run of memory, touching each element once.
bool is_dense(const Layout& layout);
/// Whether two of the layout's elements might be one.
bool may_repeat(const Layout& layout);
/// How many elements the layout reads, not counting a broadcast's repeats.
int64_t distinct_elements(const Layout& layout);

/// The offset of its lowest element, and one past that of its highest. It must not be empty.
std::array<int64_t, 2> span_of(const Layout& layout);

/// The shape that both broadcast to, if there is one.
std::optional<Dims> common_shape(const Dims& a, const Dims& b);
/// `layout` stretched to `shape`, if it can be.
std::optional<Layout> stretched(const Layout& layout, const Dims& shape);
/// The same elements in the same C order under `shape`, if strides can say so.
std::optional<Layout> reshaped(const Layout& layout, const Dims& shape);
Layout permuted(const Layout& layout, const Dims& axes);

/// Whether two layouts of one shape put every element at the same place.
bool same_elements(const Layout& a, const Layout& b);
/// False only if no element is in both. Boxes and interleaved slices are told apart exactly.
bool may_overlap(const Layout& a, const Layout& b);
/// Layouts that together cover what `region` leaves of a storage with `size` elements; nothing if
/// the region's axes interleave.
std::optional<std::vector<Layout>> complement(const Layout& region, int64_t size);

}  // namespace ndgpu
