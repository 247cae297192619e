// Finds the libraries: beside ndgpu's own, or on the system.
#include "library/packages.hpp"

#include <atomic>
#include <mutex>

#include "core/error.hpp"
#include "core/lru_cache.hpp"
#include "driver/cuda/toolkit.hpp"
#include "driver/fork_order.hpp"
#include "driver/host/system.hpp"

namespace ndgpu::library {

const SharedLibrary& Package::required() const {
  if (!library) fail(ErrorKind::device, name, " is needed, and was not found; get it with: ", cure);
  return *library;
}

namespace {

enum class LoadState : std::uint8_t { not_started, loading, finished };
constinit std::atomic<LoadState> openblas_state = LoadState::not_started;
constinit thread_local bool was_openblas_loaded_before_fork = false;
constinit bool is_openblas_broken = false;

/// A fork cannot wait for the loading, which registers a fork handler and so may wait for the fork.
[[gnu::constructor]] void detect_fork_during_loading() {
  call_around_fork([] { was_openblas_loaded_before_fork = openblas_state == LoadState::finished; },
                   nullptr,
                   [] {
                     is_openblas_broken |= openblas_state != LoadState::not_started &&
                                           !was_openblas_loaded_before_fork;
                   });
}

}  // namespace

bool is_openblas_broken_by_fork() { return is_openblas_broken; }

Package find_openblas() {
  LoadState expected = LoadState::not_started;
  openblas_state.compare_exchange_strong(expected, LoadState::loading);
  auto library = SharedLibrary::open(SharedLibrary::own_path().parent_path() /
                                     "openblas/libscipy_openblas.so");
  if (!library) library = SharedLibrary::open("libopenblas.so.0");
  static std::once_flag once;
  std::call_once(once, register_fork_handlers);
  openblas_state = LoadState::finished;
  return {"OpenBLAS", library, "apt install libopenblas0"};
}

Package find_fftw(DType complex) {
  return {"FFTW", SharedLibrary::open(complex == complex64 ? "libfftw3f.so.3" : "libfftw3.so.3"),
          "apt install libfftw3-single3 libfftw3-double3"};
}

Package find_clblast() {
  return {"CLBlast", SharedLibrary::open("libclblast.so.1"), "apt install libclblast1"};
}

Package find_vkfft() {
  return {"VkFFT",
          SharedLibrary::open(SharedLibrary::own_path().parent_path() / "libndgpu_vkfft.so"),
          "apt install libvkfft-dev ocl-icd-opencl-dev, then build ndgpu again"};
}

Package find_nvidias(std::string_view name, int cuda_major) {
  std::string stem(name);
  for (char& it : stem) it = static_cast<char>(it | ('a' - 'A'));
  // Only cuBLAS is numbered as its toolkit is. cuSOLVER is 11 from CUDA 11.1 through CUDA 12.
  const int version =
      name == "cuBLAS" ? cuda_major : std::max(cuda_major - 1, name == "cuSOLVER" ? 11 : 10);
  const std::string file = text_of("lib", stem, ".so.", version);
  return {std::string(name), cuda::open_toolkit_library(file, stem, cuda_major),
          text_of("pip install 'ndgpu[cuda", cuda_major, "]'")};
}

Package find_nccl(int cuda_major) {
  return {"NCCL", cuda::open_toolkit_library("libnccl.so.2", "nccl", cuda_major),
          text_of("pip install 'ndgpu[cuda", cuda_major, "]'")};
}

std::string key_of(const Transform& transform) {
  std::string key;
  append_key(key, std::array<int64_t, 4>{itemsize(transform.dtype), transform.count,
                                         transform.backward ? 1 : 0, transform.real ? 1 : 0});
  append_key<int64_t>(key, transform.lengths);
  return key;
}

}  // namespace ndgpu::library
