// Products on the CPU, by OpenBLAS's C interface.
#include "library/openblas.hpp"

#include <complex>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "library/api.hpp"

namespace ndgpu::library {
namespace {

/// CBLAS takes a real factor by value, and a complex one by address.
template <class T>
class Routines {
 public:
  explicit Routines(const SharedLibrary& library) {
    const std::string stem = text_of(prefix_in(library), "cblas_", precision_letter(dtype));
    library.bind(gemm_, (stem + "gemm").c_str());
    library.bind(gemv_, (stem + "gemv").c_str());
    library.bind(syrk_, (stem + "syrk").c_str());
  }

  void multiply(const Gemm& it, int64_t number) const {
    const auto [m, n, k] = std::array{int(it.rows), int(it.columns), int(it.depth)};
    const void* a = it.left.address(dtype, number);
    const void* b = it.right.address(dtype, number);
    T* c = static_cast<T*>(it.result.address(dtype, number));
    const auto [lda, ldb, ldc] =
        std::array{int(it.left.leading), int(it.right.leading), int(it.result.leading)};
    const bool ta = it.left.transposed;
    const bool tb = it.right.transposed;
    if (m == 1) {
      gemv_(row_major, form_of(!tb), tb ? n : k, tb ? k : n, factor(one), b, ldb, a, ta ? lda : 1,
            factor(zero), c, 1);
    } else if (a == b && m == n && n > 96 && lda == ldb && ta != tb) {
      syrk_(row_major, upper_triangle, form_of(ta), n, k, factor(one), a, lda, factor(zero), c,
            ldc);
      mirror(c, n, ldc);
    } else {
      gemm_(row_major, form_of(ta), form_of(tb), m, n, k, factor(one), a, lda, b, ldb, factor(zero),
            c, ldc);
    }
  }

 private:
  static constexpr DType dtype = dtype_of<T>();
  static constexpr T zero = 0;
  static constexpr T one = 1;
  using Factor = std::conditional_t<is_complex(dtype), const T*, T>;

  static Factor factor(const T& value) {
    if constexpr (is_complex(dtype)) {
      return &value;
    } else {
      return value;
    }
  }

  static void mirror(T* matrix, int64_t size, int64_t leading) {
    constexpr int64_t band = 16;
    parallel_for(ceil_div(size, band), [=](int64_t number) {
      const int64_t end = std::min(size, (number + 1) * band);
      for (int64_t j = 0; j < end; ++j) {
        for (int64_t i = std::max(number * band, j + 1); i < end; ++i)
          matrix[i * leading + j] = matrix[j * leading + i];
      }
    });
  }

  void (*gemm_)(int, int, int, int, int, int, Factor, const void*, int, const void*, int, Factor,
                void*, int) = nullptr;
  void (*gemv_)(int, int, int, int, Factor, const void*, int, const void*, int, Factor, void*,
                int) = nullptr;
  void (*syrk_)(int, int, int, int, int, Factor, const void*, int, Factor, void*, int) = nullptr;
};

class OpenBlas final : public Blas {
 public:
  explicit OpenBlas(const SharedLibrary& library) : routines_(library, library, library, library) {}

  bool takes(DType dtype, bool /*by_vector*/) const override {
    return is_inexact(dtype) && !is_half(dtype);
  }

  // OpenBLAS packs its factors and clears its result, which a thin product does not repay. It does
  // neither for a small one, so a thin one is cut into those.
  void multiply(const Gemm& gemm) override {
    int64_t rows = gemm.rows;
    int64_t columns = gemm.columns;
    const bool both_along_sum = gemm.right.transposed && !gemm.left.transposed;
    if (std::min({rows, columns, gemm.depth}) <= 96 && std::min(rows, columns) > 1 &&
        gemm.depth <= 512 && !both_along_sum) {
      const int64_t area = threaded_work / gemm.depth;
      columns =
          std::min(columns, std::max(std::min<int64_t>(area / 8, 128), area / rows) / 16 * 16);
      if (rows * columns > area) rows = area / columns / 4 * 4;
    }
    const int64_t across = ceil_div(gemm.columns, columns);
    const int64_t pieces = ceil_div(gemm.rows, rows) * across;
    for_each_matrix(gemm.count * pieces, rows * columns * gemm.depth, [&](int64_t number) {
      const int64_t row = number % pieces / across * rows;
      const int64_t column = number % across * columns;
      Gemm piece = gemm;
      piece.rows = std::min(rows, gemm.rows - row);
      piece.columns = std::min(columns, gemm.columns - column);
      piece.left.offset += row * (gemm.left.transposed ? 1 : gemm.left.leading);
      piece.right.offset += column * (gemm.right.transposed ? gemm.right.leading : 1);
      piece.result.offset += row * gemm.result.leading + column;
      multiply_one(piece, number / pieces);
    });
  }

 private:
  void multiply_one(const Gemm& gemm, int64_t number) const {
    switch (gemm.dtype) {
      case float32: return std::get<0>(routines_).multiply(gemm, number);
      case float64: return std::get<1>(routines_).multiply(gemm, number);
      case complex64: return std::get<2>(routines_).multiply(gemm, number);
      default: return std::get<3>(routines_).multiply(gemm, number);
    }
  }

  std::tuple<Routines<float>, Routines<double>, Routines<std::complex<float>>,
             Routines<std::complex<double>>>
      routines_;
};

}  // namespace

std::unique_ptr<Blas> make_openblas(const SharedLibrary& library) {
  return std::make_unique<OpenBlas>(library);
}

}  // namespace ndgpu::library
