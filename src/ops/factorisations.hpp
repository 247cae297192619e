// Factorisations for the functions of `linalg` that decide a rank or a condition number. They run
// in double precision at any size, since single precision's noise would pass for a singular value.
#pragma once

#include "ndgpu/functions.hpp"

namespace ndgpu::ops {

/// The dtype of a factorisation's results. An integer operand counts as the default float.
DType get_linalg_dtype(std::string_view name, const Arrays& operands);

/// The reduced U, S and Vh, or S alone. They are not rounded, unless the device lacks float64.
Arrays compute_unrounded_svd(std::string_view name, const Array& a, bool vectors);

struct Inverse {
  /// Not rounded, unless the device lacks float64. Zeros for a singular matrix.
  Array matrices;
  Array is_singular;
};
Inverse compute_unrounded_inverse(std::string_view name, const Array& a);

}  // namespace ndgpu::ops
