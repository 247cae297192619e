// The libraries that serve one device. Each is opened when it is first needed.
#pragma once

#include <memory>
#include <mutex>

#include "device/memory_pool.hpp"
#include "driver/gpu_driver.hpp"
#include "ir/backend.hpp"
#include "library/interfaces.hpp"

namespace ndgpu::library {

/// A GPU's are used under the engine's launch lock, and the CPU's by any thread at any time.
class Libraries {
 public:
  /// `gpu` is null for the CPU.
  Libraries(GpuDriver* gpu, MemoryPool& pool) : gpu_(gpu), pool_(pool) {}

  /// Null if it is not installed, or not worth using.
  Blas* blas();
  /// Null for OpenCL, which has none. These two throw an error that names a missing package.
  Solver* solver();
  Fourier& fourier();

  /// Whether `blas`, which must exist, can index every element of the product's matrices.
  bool can_index(const Product& product);
  /// `blas` must take it, and be able to index it.
  std::unique_ptr<Executable> prepare(const Product& product);

 private:
  bool is_cuda() const { return gpu_ != nullptr && gpu_->native().cuda_major != 0; }

  GpuDriver* gpu_;
  MemoryPool& pool_;
  std::once_flag sought_blas_;
  std::unique_ptr<Blas> blas_;
  std::mutex mutex_;
  std::unique_ptr<Solver> solver_;
  std::unique_ptr<Fourier> fourier_;
};

/// A line on each library: where it is, or how to get it. `cuda_major` is 0 without a CUDA device.
std::vector<std::string> describe_libraries(int cuda_major);

}  // namespace ndgpu::library
