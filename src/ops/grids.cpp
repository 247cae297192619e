// Triangles, diagonals, grids and other arrays that are made from their positions.
#include <cstdlib>

#include "ops/compose.hpp"

namespace ndgpu {
namespace {

using namespace ops;

/// How far above the main diagonal each element is.
Array height(int64_t rows, int64_t columns, Device device) {
  return iota(columns, device, 1, 2) - iota(rows, device, 0, 2);
}

Array triangle(std::string_view name, const Array& m, int64_t k, bool upper) {
  require_rank(name, m, 1, max_rank);
  const Array above = height(m.shape()[std::max(m.ndim() - 2, 0)], m.shape().back(), m.device());
  return where(upper ? above >= k : above <= k, m, false);
}

}  // namespace

Array identity(int64_t n, MaybeDType dtype, MaybeDevice device) {
  return eye(n, {}, 0, dtype, device);
}

Array tri(int64_t rows, MaybeInt columns, int64_t k, MaybeDType dtype, MaybeDevice device) {
  return tril(ones({rows, columns.value_or(rows)}, dtype, device), k);
}

Array tril(const Array& m, int64_t k) { return triangle("tril", m, k, false); }
Array triu(const Array& m, int64_t k) { return triangle("triu", m, k, true); }

Arrays tril_indices(int64_t n, int64_t k, MaybeInt m, MaybeDevice device) {
  return nonzero(tri(n, m, k, bool_, device));
}

Arrays triu_indices(int64_t n, int64_t k, MaybeInt m, MaybeDevice device) {
  return nonzero(triu(ones({n, m.value_or(n)}, bool_, device), k));
}

Array diag(const Array& v, int64_t k) {
  require_rank("diag", v, 1, 2);
  if (v.ndim() == 2) return diagonal(v, k);
  const int64_t side = saturating_sum(v.size(), std::abs(std::max(k, -very_large)));
  Array result = zeros({side, side}, v.dtype(), v.device());
  fill_in(diagonal(result, k), v);
  return result;
}

Array diagflat(const Array& v, int64_t k) { return diag(ravel(v), k); }

Array trace(const Array& a, int64_t offset, int64_t axis1, int64_t axis2, MaybeDType dtype) {
  return sum(diagonal(a, offset, axis1, axis2), {.axis = -1, .dtype = dtype});
}

Array vander(const Array& x, MaybeInt columns, bool increasing) {
  require_rank("vander", x, 1, 1);
  const Array factors =
      where(iota(columns.value_or(x.size()), x.device()) == 0, true, expand_dims(x, {1}));
  const Array powers =
      cumprod(factors, 1,
              promote_types(x.dtype(), is_inexact(x.dtype()) ? default_float(x.device()) : int64));
  return increasing ? powers : fliplr(powers);
}

Arrays meshgrid(const Arrays& arrays, std::string_view indexing, bool sparse, bool copy) {
  const int rank = static_cast<int>(std::min<size_t>(arrays.size(), max_rank + 1));
  const bool swaps = choice_of("meshgrid", "indexing", indexing, {"xy", "ij"}) == 0 && rank > 1;
  Arrays grids;
  for (int axis = 0; axis < rank; ++axis)
    grids.push_back(on_axis(arrays[axis], swaps && axis < 2 ? 1 - axis : axis, rank));
  if (!sparse) grids = broadcast_arrays(grids);
  for (Array& grid : grids) grid = copy ? grid.copy() : grid;
  return grids;
}

Array indices(const Dims& dimensions, MaybeDType dtype, MaybeDevice device) {
  const Device target = device ? *device : default_device();
  const int rank = dimensions.size();
  check_shape("indices", dimensions, int64);
  // A choice among the axes, rather than a stack of them, is never stored.
  Array grid = zeros(joined({rank}, Dims::filled(rank, 1)), int64, target);
  for (int axis = 0; axis < rank; ++axis) {
    grid = where(iota(rank, target, 0, rank + 1) == axis,
                 iota(dimensions[axis], target, axis + 1, rank + 1), grid);
  }
  return as(grid, dtype.value_or(int64));
}

}  // namespace ndgpu
