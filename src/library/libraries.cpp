// Chooses a device's libraries, and turns a tape's products into calls of its BLAS.
#include "library/libraries.hpp"

#include "core/error.hpp"
#include "library/packages.hpp"

namespace ndgpu::library {
namespace {

/// The matrix on axes `down` and `across`. An axis of one element may have any stride.
Gemm::Matrix matrix_of(const Layout& view, int down, int across) {
  const bool transposed = view.shape[across] > 1 && view.strides[across] != 1;
  if (transposed) std::swap(down, across);
  return {.offset = view.offset,
          .leading = view.shape[down] > 1 ? view.strides[down] : view.shape[across],
          .transposed = transposed};
}

/// The call for position 0 of the product's outer batch axes, without its buffers.
Gemm make_first_call(const Product& product) {
  const Dims& shape = product.result.shape;
  const int rows = shape.size() - 3;
  Gemm gemm{product.dtype,
            shape[rows],
            shape[rows + 1],
            shape[rows + 2],
            shape[rows - 1],
            matrix_of(product.result, rows, rows + 1),
            matrix_of(product.left, rows, rows + 2),
            matrix_of(product.right, rows + 2, rows + 1)};
  gemm.result.step = product.result.strides[rows - 1];
  gemm.left.step = product.left.strides[rows - 1];
  gemm.right.step = product.right.strides[rows - 1];
  return gemm;
}

void advance_offsets(Gemm& gemm, const Product& product, int axis, int64_t steps) {
  gemm.result.offset += steps * product.result.strides[axis];
  gemm.left.offset += steps * product.left.strides[axis];
  gemm.right.offset += steps * product.right.strides[axis];
}

/// One call takes the last batch axis, and there is a call for each position along the others.
class BoundProduct final : public Executable {
 public:
  BoundProduct(Blas& blas, const Product& product)
      : blas_(blas), product_(product), first_(make_first_call(product)) {
    for (int axis = 0; axis < product.result.rank() - 4; ++axis)
      calls_ *= product.result.shape[axis];
  }

  int launch_count() const override { return static_cast<int>(calls_); }

  void launch(std::span<void* const> buffers, std::span<const ElementBits> /*scalars*/) override {
    for (int64_t call = 0; call < calls_; ++call) {
      Gemm gemm = first_;
      gemm.left.handle = buffers.front();
      gemm.right.handle = buffers[buffers.size() - 2];
      gemm.result.handle = buffers.back();
      int64_t rest = call;
      for (int axis = product_.result.rank() - 5; axis >= 0; --axis) {
        advance_offsets(gemm, product_, axis, rest % product_.result.shape[axis]);
        rest /= product_.result.shape[axis];
      }
      blas_.multiply(gemm);
    }
  }

 private:
  Blas& blas_;
  Product product_;
  Gemm first_;
  int64_t calls_ = 1;
};

}  // namespace

Blas* Libraries::blas() {
  if (gpu_ == nullptr && is_openblas_broken_by_fork()) return nullptr;
  std::call_once(sought_blas_, [&] {
    // On NVIDIA's OpenCL, the generated kernels are two to eight times as fast as CLBlast's.
    if (gpu_ != nullptr && !is_cuda() && gpu_->gpu_info().has_ptx) return;
    const Package it = gpu_ == nullptr ? find_openblas()
                       : is_cuda()     ? find_nvidias("cuBLAS", gpu_->native().cuda_major)
                                       : find_clblast();
    if (!it.library) return;
    blas_ = gpu_ == nullptr ? make_openblas(*it.library)
            : is_cuda()     ? make_cublas(*it.library, *gpu_)
                            : make_clblast(*it.library, *gpu_);
  });
  return blas_.get();
}

Solver* Libraries::solver() {
  if (gpu_ == nullptr && is_openblas_broken_by_fork()) {
    fail(ErrorKind::device,
         "linalg: this process was forked while another thread was loading OpenBLAS; call a "
         "linalg function before starting threads, or start processes with 'spawn'");
  }
  const std::lock_guard lock(mutex_);
  if (solver_ == nullptr && gpu_ == nullptr) solver_ = make_lapack(find_openblas().required());
  if (solver_ == nullptr && is_cuda()) {
    const int major = gpu_->native().cuda_major;
    const Package cublas = find_nvidias("cuBLAS", major);
    solver_ =
        make_cusolver(find_nvidias("cuSOLVER", major).required(), cublas.required(), *gpu_, pool_);
  }
  return solver_.get();
}

Fourier& Libraries::fourier() {
  const std::lock_guard lock(mutex_);
  if (fourier_ != nullptr) return *fourier_;
  fourier_ = gpu_ == nullptr ? make_host_fourier()
             : is_cuda() ? make_cufft(find_nvidias("cuFFT", gpu_->native().cuda_major).required(),
                                      *gpu_, pool_)
                         : make_vkfft(find_vkfft().required(), *gpu_, pool_.order());
  return *fourier_;
}

bool Libraries::can_index(const Product& product) {
  // No stride is negative, so the last call has the largest offsets.
  Gemm last = make_first_call(product);
  for (int axis = 0; axis < product.result.rank() - 4; ++axis)
    advance_offsets(last, product, axis, product.result.shape[axis] - 1);
  return blas()->can_index(last);
}

std::unique_ptr<Executable> Libraries::prepare(const Product& product) {
  return std::make_unique<BoundProduct>(*blas(), product);
}

std::vector<std::string> describe_libraries(int cuda_major) {
  std::vector<std::string> lines;
  const auto describe = [&](const Package& it, const char* use) {
    lines.push_back(it.library ? text_of(it.name, " (", it.library->name(), "): ", use)
                               : text_of(it.name, ": missing; for ", use, ": ", it.cure));
  };
  if (cuda_major != 0) {
    describe(find_nvidias("cuBLAS", cuda_major), "the fastest matrix products on CUDA");
    describe(find_nvidias("cuSOLVER", cuda_major), "linalg on CUDA");
    describe(find_nvidias("cuFFT", cuda_major), "fft on CUDA");
    describe(find_nccl(cuda_major), "collectives on CUDA");
  }
  describe(find_clblast(), "tuned matrix products on OpenCL");
  describe(find_vkfft(), "fft on OpenCL");
  describe(find_openblas(), "fast matrix products on the CPU, and linalg there and for OpenCL");
  describe(find_fftw(complex128), "fft on the CPU from C and C++");
  return lines;
}

}  // namespace ndgpu::library
