// Sharing memory with other libraries, by DLPack.
//
// The structs are laid out as DLPack 1.x specifies, under names of their own so that this header
// can stand beside <dlpack/dlpack.h>.
#pragma once

#include "ndgpu/array.hpp"

struct DLManagedTensorVersioned;

namespace ndgpu {
namespace dlpack {

struct DeviceId {
  static constexpr std::int32_t cpu = 1, cuda = 2, cuda_host = 3, opencl = 4, cuda_managed = 13;

  std::int32_t type = 0;
  std::int32_t number = 0;
  bool operator==(const DeviceId&) const = default;
};

struct Tensor {
  void* data = nullptr;
  DeviceId device;
  std::int32_t rank = 0;
  std::uint8_t code = 0;
  std::uint8_t bits = 0;
  std::uint16_t lanes = 1;
  const std::int64_t* shape = nullptr;
  const std::int64_t* strides = nullptr;
  std::uint64_t byte_offset = 0;
};

struct Managed {
  static constexpr std::uint64_t read_only = 1, copied = 2;

  std::uint32_t major = 1;
  std::uint32_t minor = 3;
  void* context = nullptr;
  void (*deleter)(Managed*) = nullptr;
  std::uint64_t flags = 0;
  Tensor tensor;
};

/// DLPackExchangeAPI, the table by which C reaches a Python array type. Each returns 0 or -1.
struct Exchange {
  std::uint32_t major = 1;
  std::uint32_t minor = 3;
  const Exchange* older = nullptr;
  int (*allocate)(Tensor* model, Managed** result, void* context,
                  void (*set_error)(void* context, const char* kind,
                                    const char* message)) = nullptr;
  int (*export_object)(void* object, Managed** result) = nullptr;
  int (*import_object)(Managed* tensor, void** object) = nullptr;
  int (*peek)(void* object, Tensor* result) = nullptr;
  int (*current_stream)(std::int32_t type, std::int32_t number, void** stream) = nullptr;
};

NDGPU_API DType dtype_of(const Tensor& tensor);
/// Unified memory is exported as CUDA's managed memory, or on OpenCL as the CPU's.
NDGPU_API DeviceId id_of(const Array& x);
NDGPU_API Device device_of(DeviceId id);

}  // namespace dlpack

/// Lends the array's memory until the result's deleter is called. Work on the CUDA stream `stream`
/// may use it at once: 1 is the default stream, 2 the thread's own, and -1 orders nothing.
NDGPU_API DLManagedTensorVersioned* to_dlpack(const Array& x, std::intptr_t stream = 1);
/// An array over the tensor's memory, which must be ready for that CUDA stream. If it succeeds
/// it owns the tensor, and calls the deleter once the last view is gone.
NDGPU_API Array from_dlpack(DLManagedTensorVersioned* tensor, std::intptr_t stream = 1);

}  // namespace ndgpu
