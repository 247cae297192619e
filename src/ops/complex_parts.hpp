// The real and imaginary parts of an array.
#pragma once

#include "ir/operation.hpp"
#include "ndgpu/array.hpp"

namespace ndgpu::ops {

/// NumPy's `real` or `imag`, as `op` says: a view of a complex array. The imaginary part of a real
/// array is read-only zeros.
Array get_complex_part(Op op, const Array& x);

}  // namespace ndgpu::ops
