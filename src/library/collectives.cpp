// Collectives by NCCL.
#include "library/collectives.hpp"

#include "core/dtype.hpp"

namespace ndgpu::library {
namespace {

void check(const NcclApi& api, const char* action, int status) {
  if (status != 0)
    fail(ErrorKind::device, "NCCL: cannot ", action, ": ", api.ncclGetErrorString(status));
}

int type_of(DType carrier) {
  switch (carrier) {
    case int8: return nccl_int8;
    case uint8: return nccl_uint8;
    case int32: return nccl_int32;
    case uint32: return nccl_uint32;
    case int64: return nccl_int64;
    case uint64: return nccl_uint64;
    default: return carrier == float32 ? nccl_float32 : nccl_float64;
  }
}

int operator_of(Combine how) {
  constexpr int operators[] = {nccl_sum, nccl_product, nccl_minimum, nccl_maximum};
  return operators[static_cast<int>(how)];
}

}  // namespace

std::string Collectives::make_id(int cuda_major) {
  const NcclApi api(find_nccl(cuda_major).required());
  NcclId id{};
  check(api, "make an id", api.ncclGetUniqueId(&id));
  return {id.bytes, sizeof id.bytes};
}

Collectives::Collectives(GpuDriver& driver, std::string_view id, int rank, int size)
    : api_(find_nccl(driver.native().cuda_major).required()), driver_(driver) {
  NcclId copy{};
  static_assert(sizeof copy.bytes == Communicator::id_bytes);
  id.copy(copy.bytes, sizeof copy.bytes);
  void* handle = nullptr;
  call("join", [&] { return api_.ncclCommInitRank(&handle, size, copy, rank); });
  communicator_ = {handle, [&driver, destroy = api_.ncclCommDestroy](void* it) {
                     driver.enter([&] { return destroy(it); });
                   }};
}

DType Collectives::carrier_of(DType dtype) {
  if (dtype == bool_) return uint8;
  if (itemsize(dtype) == 2) return is_integer(dtype) ? int32 : float32;
  return is_complex(dtype) ? part_of(dtype) : dtype;
}

void Collectives::call(const char* action, const std::function<int()>& work) const {
  check(api_, action, driver_.enter(work));
}

void Collectives::all_reduce(const void* in, void* out, const Reduction& it) const {
  call("reduce", [&] {
    return api_.ncclAllReduce(in, out, it.count, type_of(it.dtype), operator_of(it.how),
                              communicator_.get(), driver_.queue());
  });
}

void Collectives::reduce(const void* in, void* out, const Reduction& it, int root) const {
  call("reduce", [&] {
    return api_.ncclReduce(in, out, it.count, type_of(it.dtype), operator_of(it.how), root,
                           communicator_.get(), driver_.queue());
  });
}

void Collectives::reduce_scatter(const void* in, void* out, const Reduction& it) const {
  call("reduce", [&] {
    return api_.ncclReduceScatter(in, out, it.count, type_of(it.dtype), operator_of(it.how),
                                  communicator_.get(), driver_.queue());
  });
}

void Collectives::broadcast(const void* in, void* out, int64_t bytes, int root) const {
  call("broadcast", [&] {
    return api_.ncclBroadcast(in, out, bytes, nccl_uint8, root, communicator_.get(),
                              driver_.queue());
  });
}

void Collectives::all_gather(const void* in, void* out, int64_t bytes) const {
  call("gather", [&] {
    return api_.ncclAllGather(in, out, bytes, nccl_uint8, communicator_.get(), driver_.queue());
  });
}

void Collectives::exchange(const void* in, int to, void* out, int from, int64_t bytes) const {
  call("send or receive", [&] {
    int status = api_.ncclGroupStart();
    if (status != 0) return status;
    if (in != nullptr)
      status = api_.ncclSend(in, bytes, nccl_uint8, to, communicator_.get(), driver_.queue());
    if (out != nullptr && status == 0)
      status = api_.ncclRecv(out, bytes, nccl_uint8, from, communicator_.get(), driver_.queue());
    const int ending = api_.ncclGroupEnd();
    return status != 0 ? status : ending;
  });
}

}  // namespace ndgpu::library
