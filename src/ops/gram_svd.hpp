// The singular values and vectors of a matrix, from products and the eigenvectors of one.
#pragma once

#include "ndgpu/functions.hpp"

namespace ndgpu::ops {

/// The reduced U, S and Vh, or S alone, of a matrix with no more columns than rows. They are in
/// double precision, and accurate to that of `dtype`. Nothing if a solver would be quicker, or if
/// the matrix is too near to singular for this to be as accurate as one in `solver_dtype`.
std::optional<Arrays> gram_svd(const Array& a, DType dtype, DType solver_dtype, bool vectors);

}  // namespace ndgpu::ops
