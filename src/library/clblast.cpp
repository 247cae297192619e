// Products of real matrices on OpenCL, by CLBlast.
#include <limits>

#include "core/error.hpp"
#include "library/api.hpp"
#include "library/packages.hpp"

namespace ndgpu::library {
namespace {

class Clblast final : public Blas {
 public:
  Clblast(const SharedLibrary& library, GpuDriver& driver) : api_(library), driver_(driver) {}

  // Its product with a vector keeps any NaN that the result held before.
  bool takes(DType dtype, bool by_vector) const override {
    return (dtype == float32 || dtype == float64) && !by_vector;
  }

  // It casts offsets to int, and its kernels index with int: both the matrices, and their padded
  // copies, which share one temporary buffer.
  bool can_index(const Gemm& it) const override {
    constexpr int64_t limit = std::numeric_limits<int>::max();
    constexpr int64_t largest_tile = 128;
    const auto pad = [](int64_t extent) { return round_up(extent, largest_tile); };
    const auto fits = [&](const Gemm::Matrix& matrix, int64_t rows, int64_t columns) {
      const int64_t lines = pad(matrix.transposed ? columns : rows);
      return matrix.offset + (it.count - 1) * matrix.step + lines * matrix.leading <= limit;
    };
    const int64_t padded_size =
        saturating_sum(saturating_product(pad(it.rows) + pad(it.columns), pad(it.depth)),
                       pad(it.rows) * pad(it.columns));
    return saturating_product(it.count, padded_size) <= limit && fits(it.left, it.rows, it.depth) &&
           fits(it.right, it.depth, it.columns) && fits(it.result, it.rows, it.columns);
  }

  void multiply(const Gemm& it) override {
    const Gemm::Matrix& a = it.left;
    const Gemm::Matrix& b = it.right;
    const Gemm::Matrix& c = it.result;
    void* queue = driver_.queue();
    const auto call = [&](auto* single, auto* batched) {
      if (it.count == 1) {
        return single(row_major, form_of(a.transposed), form_of(b.transposed), it.rows, it.columns,
                      it.depth, 1, a.handle, a.offset, a.leading, b.handle, b.offset, b.leading, 0,
                      c.handle, c.offset, c.leading, &queue, nullptr);
      }
      return batched(row_major, form_of(a.transposed), form_of(b.transposed), it.rows, it.columns,
                     it.depth, 1, a.handle, a.offset, a.leading, a.step, b.handle, b.offset,
                     b.leading, b.step, 0, c.handle, c.offset, c.leading, c.step, it.count, &queue,
                     nullptr);
    };
    const int status = it.dtype == float32
                           ? call(api_.CLBlastSgemm, api_.CLBlastSgemmStridedBatched)
                           : call(api_.CLBlastDgemm, api_.CLBlastDgemmStridedBatched);
    if (status != 0) fail(ErrorKind::device, "CLBlast: cannot multiply matrices: status ", status);
  }

 private:
  ClblastApi api_;
  GpuDriver& driver_;
};

}  // namespace

std::unique_ptr<Blas> make_clblast(const SharedLibrary& library, GpuDriver& driver) {
  return std::make_unique<Clblast>(library, driver);
}

}  // namespace ndgpu::library
