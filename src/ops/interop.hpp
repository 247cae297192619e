// What DLPack has in common with wrapping and lending by hand.
#pragma once

#include "ndgpu/interop.hpp"

namespace ndgpu {

/// `wrap`, whose errors name `operation`.
Array wrap_for(const char* operation, const ForeignMemory& memory, Device device,
               std::function<void()> deleter);

/// The dtype to give a storage that others can write. They may store any nonzero byte for true, and
/// kernels normalise a bool only when they read it from a storage of another dtype.
inline DType to_shared_dtype(DType dtype) { return dtype == bool_ ? uint8 : dtype; }

struct Place {
  void* handle = nullptr;
  std::int64_t byte_offset = 0;
};

/// Shares the array's storage until `Engine::unshare`, and returns where its first element is.
Place share(const Array& x, std::intptr_t stream);

}  // namespace ndgpu
