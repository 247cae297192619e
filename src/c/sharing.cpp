// The C functions that share memory with other libraries.
#include <memory>

#include "c/convert.hpp"

namespace nd = ndgpu;
using namespace ndgpu::c;

struct ndgpu_loan {
  nd::Loan loan;
};

namespace {

std::intptr_t to_stream(std::intptr_t stream) { return stream == 0 ? 1 : stream; }

}  // namespace

ndgpu_status ndgpu_to_dlpack(const ndgpu_array* x, intptr_t stream,
                             DLManagedTensorVersioned** tensor) {
  return guard(__func__, [&] {
    required(tensor) = nullptr;
    *tensor = nd::to_dlpack(to_array(x), stream);
  });
}

ndgpu_status ndgpu_from_dlpack(DLManagedTensorVersioned* tensor, ndgpu_array** result) {
  return produce(__func__, result, [&] {
    if (tensor == nullptr) throw BadArgument{"the tensor is NULL"};
    return nd::from_dlpack(tensor);
  });
}

ndgpu_status ndgpu_native_handles(const char* device, ndgpu_handles* handles) {
  return guard(__func__, [&] {
    const auto it = nd::native_handles(nd::or_default(to_device(device)));
    required(handles) = {it.device, it.context, it.queue};
  });
}

ndgpu_status ndgpu_adopt_opencl_queue(void* queue, const char** device) {
  NDGPU_GUARD(required(device) = nd::adopt_opencl_queue(queue).name().c_str());
}

ndgpu_status ndgpu_cuda_device_of(const void* pointer, const char** device) {
  NDGPU_GUARD(required(device) = nd::cuda_device_of(pointer).name().c_str());
}

ndgpu_status ndgpu_wrap(const ndgpu_memory* memory, const char* device, void (*deleter)(void*),
                        void* context, ndgpu_array** result) {
  return produce(__func__, result, [&] {
    const ndgpu_memory& it = required(memory);
    return nd::wrap(
        {it.handle, it.byte_offset, to_dims(it.shape, it.ndim),
         it.strides != nullptr ? std::optional(to_dims(it.strides, it.ndim)) : std::nullopt,
         to_dtype(it.dtype), !it.read_only, to_stream(it.stream)},
        nd::or_default(to_device(device)), [=] {
          if (deleter != nullptr) deleter(context);
        });
  });
}

ndgpu_status ndgpu_borrow(const ndgpu_array* x, const ndgpu_loan_terms* terms, ndgpu_memory* memory,
                          ndgpu_loan** loan) {
  return guard(__func__, [&] {
    required(loan) = nullptr;
    required(memory);
    const ndgpu_loan_terms it = terms != nullptr ? *terms : ndgpu_loan_terms{};
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new)
    *loan = new ndgpu_loan{
        nd::Loan(to_array(x), {to_maybe_dtype(it.dtype), it.order != 0 ? it.order : 'K', it.writes,
                               it.may_copy, to_stream(it.stream)})};
    const nd::Array& lent = (*loan)->loan.array();
    *memory = {(*loan)->loan.handle(),
               (*loan)->loan.byte_offset(),
               lent.shape().begin(),
               lent.layout().strides.begin(),
               lent.ndim(),
               it.dtype != NDGPU_INFER ? it.dtype : ndgpu_dtype_of(x),
               !it.writes,
               it.stream};
  });
}

ndgpu_status ndgpu_give_back(ndgpu_loan* loan) {
  const std::unique_ptr<ndgpu_loan> owned(loan);
  NDGPU_GUARD(required(loan).loan.give_back());
}

ndgpu_status ndgpu_share_for_good(const ndgpu_array* x, void** address) {
  NDGPU_GUARD(required(address) = nd::share_for_good(to_array(x)));
}

ndgpu_status ndgpu_begin_exclusive(const ndgpu_array* x) {
  NDGPU_GUARD(nd::begin_exclusive(to_array(x)));
}
ndgpu_status ndgpu_end_exclusive(const ndgpu_array* x) {
  NDGPU_GUARD(nd::end_exclusive(to_array(x)));
}

ndgpu_status ndgpu_to_ipc_handle(const ndgpu_array* x, const void** handle, size_t* bytes) {
  return guard(__func__, [&] {
    thread_local std::string kept;
    kept = nd::to_ipc_handle(to_array(x));
    required(handle) = kept.data();
    required(bytes) = kept.size();
  });
}

ndgpu_status ndgpu_from_ipc_handle(const void* handle, size_t bytes, const char* device,
                                   ndgpu_array** result) {
  NDGPU_PRODUCE(
      nd::from_ipc_handle({&required(static_cast<const char*>(handle)), bytes}, to_device(device)));
}
