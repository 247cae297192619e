// Where each library is found, and what stands in front of it.
#pragma once

#include <memory>

#include "device/memory_pool.hpp"
#include "driver/gpu_driver.hpp"
#include "driver/shared_library.hpp"
#include "library/interfaces.hpp"

namespace ndgpu::library {

struct Package {
  std::string name;
  std::optional<SharedLibrary> library;
  std::string cure;

  /// Throws if it is missing.
  const SharedLibrary& required() const;
};

Package find_openblas();
/// Whether this process was forked while another thread was loading OpenBLAS, which is then in an
/// inconsistent state.
bool is_openblas_broken_by_fork();
Package find_fftw(DType complex);
Package find_clblast();
/// ndgpu's own module around VkFFT, which is a header.
Package find_vkfft();
/// "cuBLAS", "cuSOLVER" or "cuFFT".
Package find_nvidias(std::string_view name, int cuda_major);
Package find_nccl(int cuda_major);

std::unique_ptr<Blas> make_openblas(const SharedLibrary& library);
std::unique_ptr<Solver> make_lapack(const SharedLibrary& library);
/// The function that the program has set, or else FFTW.
std::unique_ptr<Fourier> make_host_fourier();
std::unique_ptr<Blas> make_cublas(const SharedLibrary& library, GpuDriver& driver);
std::unique_ptr<Solver> make_cusolver(const SharedLibrary& library, const SharedLibrary& cublas,
                                      GpuDriver& driver, MemoryPool& pool);
std::unique_ptr<Fourier> make_cufft(const SharedLibrary& library, GpuDriver& driver,
                                    MemoryPool& pool);
std::unique_ptr<Blas> make_clblast(const SharedLibrary& library, GpuDriver& driver);
std::unique_ptr<Fourier> make_vkfft(const SharedLibrary& library, GpuDriver& driver,
                                    StreamOrder& order);

/// The Fourier plans that one device keeps.
inline constexpr int64_t most_plans = 32;
/// Equal for transforms that can share a plan.
std::string key_of(const Transform& transform);

}  // namespace ndgpu::library
