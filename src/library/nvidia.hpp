// What the callers of NVIDIA's libraries share.
#pragma once

#include "core/error.hpp"
#include "library/api.hpp"
#include "library/packages.hpp"

namespace ndgpu::library {

inline int data_type_of(DType dtype) {
  switch (dtype) {
    case float16: return real_16;
    case bfloat16: return brain_16;
    case float32: return real_32;
    case float64: return real_64;
    default: return dtype == complex64 ? complex_32 : complex_64;
  }
}

/// Makes one library's calls with the device's context current, and throws if they fail.
class Caller {
 public:
  Caller(GpuDriver& driver, const char* library, int out_of_memory)
      : driver_(driver), library_(library), out_of_memory_(out_of_memory) {}

  /// From now on, the library's handle is kept on the driver's current stream.
  void follow_streams(void* handle, int (*set_stream)(void*, void*)) {
    handle_ = handle;
    set_stream_ = set_stream;
  }

  template <class Function, class... Arguments>
  void operator()(const char* action, Function* function, Arguments... arguments) const {
    const auto call = [&] {
      const int status = handle_ != nullptr && queue_ != driver_.queue()
                             ? set_stream_(handle_, queue_ = driver_.queue())
                             : 0;
      return status != 0 ? status : function(arguments...);
    };
    const int status = driver_.enter(std::ref(call));
    if (status == 0) return;
    fail(status == out_of_memory_ ? ErrorKind::memory : ErrorKind::device, library_, ": cannot ",
         action, ": status ", status);
  }

 private:
  GpuDriver& driver_;
  const char* library_;
  int out_of_memory_;
  void* handle_ = nullptr;
  int (*set_stream_)(void*, void*) = nullptr;
  mutable void* queue_ = nullptr;
};

/// Memory from the pool, which can go back as soon as the work on it is queued.
class Workspace {
 public:
  Workspace(MemoryPool& pool, int64_t bytes)
      : pool_(pool), buffer_(pool.allocate(std::max<int64_t>(bytes, 1))) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { pool_.release(buffer_); }

  void* data() const { return buffer_.handle; }

 private:
  MemoryPool& pool_;
  Buffer buffer_;
};

/// A cuBLAS handle for `call`. It lasts as long as the process.
void* make_cublas_handle(const CublasApi& api, Caller& call);

}  // namespace ndgpu::library
