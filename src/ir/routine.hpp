// Work that is a routine of the back end's, not loops of values.
#pragma once

#include <variant>

#include "core/numbers.hpp"
#include "ndgpu/types.hpp"

namespace ndgpu {

/// Its buffers are the input, the output, then the scratch that the back end asks for.
struct Sorting {
  int64_t rows = 0;
  int64_t length = 0;
  DType dtype = bool_;
  bool descending = false;
  /// Whether the output is the positions, not the values.
  bool positions = false;

  /// The bytes of the scratch buffers that values, then positions, go back and forth through.
  Dims spare_bytes() const {
    const int64_t values = rows * length * itemsize(dtype);
    return positions ? Dims{values, values, rows * length * itemsize(int64)} : Dims{values};
  }
};

/// Products of matrices, by a BLAS library. Its buffers are the two factors, or one if they share
/// it, then the result.
struct Product {
  DType dtype = bool_;
  /// The result and the factors, all of the shape (batch..., rows, columns, depth). Each factor has
  /// stride 1 along one of its matrix's axes, and the result along its columns.
  Layout result, left, right;
};

using Routine = std::variant<Sorting, Product>;

}  // namespace ndgpu
