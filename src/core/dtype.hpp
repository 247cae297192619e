// Questions about dtypes that the library asks of itself.
#pragma once

#include "ndgpu/types.hpp"

namespace ndgpu {

constexpr bool is_integer(DType dtype) {
  return kind_of(dtype) == Kind::signed_integer || kind_of(dtype) == Kind::unsigned_integer;
}
constexpr bool is_inexact(DType dtype) { return kind_of(dtype) >= Kind::real; }
constexpr bool is_complex(DType dtype) { return kind_of(dtype) == Kind::complex; }
constexpr bool is_half(DType dtype) { return dtype == float16 || dtype == bfloat16; }
constexpr bool needs_float64(DType dtype) { return dtype == float64 || dtype == complex128; }

/// The dtype of a complex number's parts; any other dtype is its own.
constexpr DType part_of(DType dtype) {
  return dtype == complex64 ? float32 : dtype == complex128 ? float64 : dtype;
}

/// The dtype that NumPy adds or multiplies many elements in.
constexpr DType summing_dtype(DType dtype) {
  return is_inexact(dtype) ? dtype : kind_of(dtype) == Kind::unsigned_integer ? uint64 : int64;
}
/// The dtype that holds a running total.
constexpr DType accumulator(DType dtype) { return is_half(dtype) ? float32 : dtype; }

/// The narrowest float that NumPy would compute `dtype`'s values in.
DType smallest_inexact(DType dtype);
/// NumPy's "same_kind" rule.
constexpr bool casts_within_kind(DType from, DType to) { return kind_of(from) <= kind_of(to); }

}  // namespace ndgpu
