// Recording one elementwise entry, once its dtypes are settled: broadcasting, the result's layout,
// and operands that overlap the output.
#pragma once

#include <span>
#include <string_view>

#include "ndgpu/functions.hpp"
#include "runtime/engine.hpp"

namespace ndgpu::ops {

/// `name` is the function that the user called. Scalars are cast to `dtype`, except that the
/// condition of `where` is cast to bool.
Array record_map(std::string_view name, Device device, Op op, DType dtype,
                 std::span<const Operand> operands, const Array* out);

/// Writes part of a result that is being built. Unlike `assign` it does not wait for index checks,
/// whose doubts pass to the result.
void fill_in(const Array& part, const Operand& source);

/// A copy of `x` as `dtype`, in the dense `layout` of the same shape.
Array record_copy(const Array& x, Layout layout, DType dtype, Mutability mutability);

/// `x` itself if it has the dtype, else a cast.
inline Array as(const Array& x, DType dtype) { return x.dtype() == dtype ? x : x.astype(dtype); }

/// Throws unless `out` may be written, with a result of dtype `result` from `device`.
void check_output(std::string_view name, const Array& out, DType result, Device device);

/// What a new result is: NumPy returns a scalar where the result has no axes.
inline Mutability result_mutability(int rank) {
  return rank == 0 ? Mutability::value : Mutability::writable;
}

}  // namespace ndgpu::ops
