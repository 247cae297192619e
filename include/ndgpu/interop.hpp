// Arrays in a driver's own terms, for your kernels and other libraries' memory.
//
// A handle is a pointer on the CPU and on CUDA, and a `cl_mem` on OpenCL. A stream is a `CUstream`
// or a `cl_command_queue`; as in DLPack, 1 is the default one and -1 orders nothing.
#pragma once

#include <functional>

#include "ndgpu/array.hpp"

namespace ndgpu {

/// OpenCL has all three, CUDA only the queue, and the CPU none. The queue is the current stream's.
struct NativeHandles {
  void* device = nullptr;
  void* context = nullptr;
  void* queue = nullptr;
};
NDGPU_API NativeHandles native_handles(Device device);

/// The device that works on this in-order `cl_command_queue`, in its context. A queue that is new
/// to the library is kept for good, as an OpenCL device numbered after the others.
NDGPU_API Device adopt_opencl_queue(void* queue);
/// The device whose memory a CUDA pointer is in.
NDGPU_API Device cuda_device_of(const void* pointer);

struct ForeignMemory {
  void* handle = nullptr;
  /// Where the first element is.
  std::int64_t byte_offset = 0;
  Dims shape;
  /// In elements. Without them, C's order.
  std::optional<Dims> strides;
  DType dtype = float32;
  bool writable = true;
  /// What is already queued here comes first.
  std::intptr_t stream = 1;
};

/// A shared array over the memory. If this succeeds, `deleter` runs once the last view is gone.
NDGPU_API Array wrap(const ForeignMemory& memory, Device device,
                     std::function<void()> deleter = {});

struct LoanTerms {
  std::optional<DType> dtype;
  /// 'C' or 'F' for elements that are contiguous in that order; 'K' takes any strides.
  char order = 'K';
  bool writes = false;
  /// Whether a copy may be lent if the array does not suit. Writes to it are copied back.
  bool may_copy = false;
  /// Work queued here during the loan follows the library's, and comes before its later work.
  std::intptr_t stream = 1;
};

/// Lends an array's memory to the caller's own code. The array is shared meanwhile.
class NDGPU_API Loan {
 public:
  explicit Loan(const Array& x, const LoanTerms& terms = {});
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  /// What is lent, which has the shape and strides.
  const Array& array() const { return lent_; }
  void* handle() const { return handle_; }
  /// Where the first element is. It is 0 wherever handles are pointers.
  std::int64_t byte_offset() const { return byte_offset_; }
  /// Ends the loan, and unlike the destructor can throw.
  void give_back();

 private:
  Array original_;
  LoanTerms terms_;
  Array lent_;
  void* handle_ = nullptr;
  std::int64_t byte_offset_ = 0;
  bool active_ = true;
};

/// Shares the array for as long as its memory lives, with a consumer that never says when it has
/// finished. Returns its first element's address, which is ready for the default stream.
NDGPU_API void* share_for_good(const Array& x);

/// Bytes by which another process on this machine can open a CUDA array, with its shape and dtype.
/// It waits for the array, which is then shared for good. Keep it until the other has let go.
NDGPU_API std::string to_ipc_handle(const Array& x);
NDGPU_API Array from_ipc_handle(std::string_view handle, std::optional<Device> device = {});

/// Between these two, the caller vouches that nobody else touches the array's memory, so work on it
/// fuses although it is shared. The end launches that work. They nest.
NDGPU_API void begin_exclusive(const Array& x);
NDGPU_API void end_exclusive(const Array& x);

}  // namespace ndgpu
