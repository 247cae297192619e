// Numbers as NumPy prints them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ndgpu/types.hpp"

namespace ndgpu::ops {

/// The elements of one array, padded to one width.
std::vector<std::string> aligned_texts(std::span<const Scalar> values, DType dtype);
/// What `str` gives for a NumPy scalar.
std::string scalar_text(const Scalar& value, DType dtype);

}  // namespace ndgpu::ops
