// One element as it lies in memory, to and from a host scalar.
#pragma once

#include <array>
#include <cstdint>

#include "ndgpu/types.hpp"

namespace ndgpu {

/// Room for an element of any dtype, which starts at the first byte.
using ElementBits = std::array<std::uint64_t, 2>;

/// `value` cast to `dtype`. Integers wrap; checking their range is the caller's business.
ElementBits encode(const Scalar& value, DType dtype);
/// The scalar, typed as `dtype`, that `element` points to.
Scalar decode(const void* element, DType dtype);

}  // namespace ndgpu
