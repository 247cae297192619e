// How a program gives ndgpu its own Fourier transforms for the CPU, in place of FFTW's.
#pragma once

#include <functional>

#include "ndgpu/types.hpp"

namespace ndgpu {

/// `count` unscaled transforms of C-ordered blocks, one after another.
struct Transform {
  /// complex64 or complex128.
  DType dtype = complex128;
  /// One to three, none below 2.
  Dims lengths;
  std::int64_t count = 1;
  bool backward = false;
  /// Whether the signal is real. The spectrum's last axis then has `lengths.back() / 2 + 1`
  /// elements, and a backward transform may overwrite it.
  bool real = false;
};

/// The function may be called from any thread, and from several at once.
NDGPU_API void set_host_fourier(
    std::function<void(const Transform&, void* input, void* output)> run);

}  // namespace ndgpu
