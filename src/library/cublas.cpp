// Products on CUDA, by cuBLAS. It is column-major, so it is given the transposed product.
#include "core/dtype.hpp"
#include "ir/element.hpp"
#include "library/nvidia.hpp"

namespace ndgpu::library {
namespace {

class Cublas final : public Blas {
 public:
  Cublas(const SharedLibrary& library, GpuDriver& driver)
      : api_(library),
        call_(driver, "cuBLAS", cublas_out_of_memory),
        handle_(make_cublas_handle(api_, call_)),
        capability_(driver.gpu_info().capability) {}

  bool takes(DType dtype, bool by_vector) const override {
    // cublasGemmEx needs sm_50, and sm_80 for bfloat16.
    if (capability_ < (dtype == bfloat16 ? 80 : 50)) return false;
    return is_inexact(dtype) && !(by_vector && is_half(dtype));
  }

  void multiply(const Gemm& it) override {
    const DType dtype = it.dtype;
    alignas(16) const ElementBits one = encode(1, accumulator(dtype));
    alignas(16) const ElementBits zero{};
    const int type = data_type_of(dtype);
    const int compute = needs_float64(dtype) ? compute_64 : compute_32;
    const auto form = [](const Gemm::Matrix& matrix) {
      return matrix.transposed ? as_transposed : as_it_is;
    };
    if (it.count == 1) {
      call_("multiply matrices", api_.cublasGemmEx, handle_, form(it.right), form(it.left),
            it.columns, it.rows, it.depth, one.data(), it.right.address(dtype), type,
            it.right.leading, it.left.address(dtype), type, it.left.leading, zero.data(),
            it.result.address(dtype), type, it.result.leading, compute, any_algorithm);
      return;
    }
    call_("multiply matrices", api_.cublasGemmStridedBatchedEx, handle_, form(it.right),
          form(it.left), it.columns, it.rows, it.depth, one.data(), it.right.address(dtype), type,
          it.right.leading, it.right.step, it.left.address(dtype), type, it.left.leading,
          it.left.step, zero.data(), it.result.address(dtype), type, it.result.leading,
          it.result.step, it.count, compute, any_algorithm);
  }

 private:
  CublasApi api_;
  Caller call_;
  void* handle_;
  int capability_;
};

}  // namespace

void* make_cublas_handle(const CublasApi& api, Caller& call) {
  void* handle = nullptr;
  call("start", api.cublasCreate_v2, &handle);
  call.follow_streams(handle, api.cublasSetStream_v2);
  call("start", api.cublasSetMathMode, handle, full_precision_sums);
  return handle;
}

std::unique_ptr<Blas> make_cublas(const SharedLibrary& library, GpuDriver& driver) {
  return std::make_unique<Cublas>(library, driver);
}

}  // namespace ndgpu::library
