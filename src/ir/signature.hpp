// The dtypes that an operation takes and returns.
#pragma once

#include "core/dtype.hpp"
#include "ir/operation.hpp"

namespace ndgpu {

/// The result of `op` computed in `dtype`.
constexpr DType result_of(Op op, DType dtype) {
  if (op == Op::make_complex) return dtype == float32 ? complex64 : complex128;
  switch (row_of(op).rule) {
    case TypeRule::comparison:
    case TypeRule::test:
    case TypeRule::real_test: return bool_;
    case TypeRule::part: return part_of(dtype);
    default: return dtype;
  }
}

bool has_formula(Op op, DType dtype);

}  // namespace ndgpu
