// What ndgpu asks of other people's libraries: products of matrices, factorisations and Fourier
// transforms. Buffers are the driver's handles, and work goes on the driver's queue.
#pragma once

#include "core/numbers.hpp"
#include "ndgpu/fourier.hpp"
#include "ndgpu/types.hpp"

namespace ndgpu::library {

/// `count` products of row-major matrices. No extent is 0, and all but offsets and steps fit an
/// int.
struct Gemm {
  struct Matrix {
    void* handle = nullptr;
    /// In elements: to the first matrix, to the next row as it is stored, and to the next matrix.
    int64_t offset = 0;
    int64_t leading = 0;
    int64_t step = 0;
    bool transposed = false;

    /// For a driver whose handles are addresses.
    void* address(DType dtype, int64_t number = 0) const {
      return static_cast<std::byte*>(handle) + (offset + number * step) * itemsize(dtype);
    }
  };

  DType dtype = bool_;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  int64_t count = 1;
  Matrix result, left, right;
};

class Blas {
 public:
  virtual ~Blas() = default;
  virtual bool takes(DType dtype, bool by_vector) const = 0;
  /// What the result held before does not matter.
  virtual void multiply(const Gemm& gemm) = 0;
  /// Whether its indices are wide enough for these offsets and sizes.
  virtual bool can_index(const Gemm& /*gemm*/) const { return true; }
};

/// Column-major matrices, one after another with no gaps. None is empty, and each has fewer than
/// 2^31 elements.
struct Stack {
  DType dtype = bool_;
  int64_t count = 0;
  int rows = 0;
  int columns = 0;
  /// Null for a result that is not wanted.
  void* data = nullptr;

  void* at(int64_t number) const {
    return data == nullptr
               ? data
               : static_cast<std::byte*>(data) + number * rows * columns * itemsize(dtype);
  }
};

/// LAPACK's routines, which overwrite `a`. A vector is a matrix of one column. `info` gets an int32
/// for each matrix, which is 0 if all went well.
class Solver {
 public:
  virtual ~Solver() = default;
  /// getrf and getrs.
  virtual void lu(const Stack& a, const Stack& pivots, const Stack& info) = 0;
  virtual void solve(const Stack& lu, const Stack& pivots, const Stack& b, const Stack& info) = 0;
  /// potrf, of the lower triangle.
  virtual void cholesky(const Stack& a, const Stack& info) = 0;
  /// geqrf and orgqr.
  virtual void qr(const Stack& a, const Stack& scales, const Stack& info) = 0;
  virtual void form_q(const Stack& a, const Stack& scales, const Stack& info) = 0;
  /// syevd, of the lower triangle.
  virtual void eigh(const Stack& a, bool vectors, const Stack& values, const Stack& info) = 0;
  /// geev. The values are complex, and the vectors of a real matrix are packed as LAPACK's are.
  virtual void eig(const Stack& a, const Stack& values, const Stack& vectors,
                   const Stack& info) = 0;
  /// gesvd, with no more columns than rows. `u` is square, or has the shape of `a`.
  virtual void svd(const Stack& a, const Stack& values, const Stack& u, const Stack& vh,
                   const Stack& info) = 0;
  /// Whether `svd` of matrices with this many rows always needs a square `u` and `vh`, and gives V
  /// rather than its adjoint.
  virtual bool rotates(int64_t /*rows*/) const { return false; }
};

class Fourier {
 public:
  virtual ~Fourier() = default;
  /// Whether it does only complex transforms, with one buffer for input and output.
  virtual bool is_in_place() const { return false; }
  virtual void run(const Transform& transform, void* input, void* output) = 0;
};

/// The first letter of a BLAS or LAPACK routine for this dtype.
inline char precision_letter(DType dtype) {
  return dtype == float32 ? 's' : dtype == float64 ? 'd' : dtype == complex64 ? 'c' : 'z';
}

}  // namespace ndgpu::library
