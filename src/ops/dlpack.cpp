// Arrays as DLPack tensors, and tensors as arrays.
#include "ndgpu/dlpack.hpp"

#include "ndgpu/stream.hpp"
#include "ops/compose.hpp"
#include "ops/interop.hpp"

namespace ndgpu {
namespace {

using dlpack::DeviceId;
using dlpack::Managed;

constexpr std::uint8_t code_of(DType dtype) {
  constexpr std::uint8_t by_kind[] = {6, 1, 0, 2, 5};
  return dtype == bfloat16 ? 4 : by_kind[static_cast<int>(kind_of(dtype))];
}

struct Export {
  Array array;
  bool on_other_stream = false;
  Managed managed{};
};

void end_export(Managed* managed) {
  const std::unique_ptr<Export> it(static_cast<Export*>(managed->context));
  it->array.device().engine().unshare(*it->array.storage(), it->on_other_stream);
}

}  // namespace

DType dlpack::dtype_of(const Tensor& tensor) {
  for (int number = 0; number < dtype_count; ++number) {
    const auto dtype = static_cast<DType>(number);
    if (code_of(dtype) == tensor.code && 8 * itemsize(dtype) == tensor.bits && tensor.lanes == 1)
      return dtype;
  }
  fail(ErrorKind::buffer, "from_dlpack: no dtype has code ", int{tensor.code}, ", ",
       int{tensor.bits}, " bits and ", tensor.lanes, " lanes");
}

DeviceId dlpack::id_of(const Array& x) {
  const Engine& engine = x.device().engine();
  if (engine.is_cpu() || (is_unified(x) && !engine.has_pointers())) return {DeviceId::cpu, 0};
  return {is_unified(x)           ? DeviceId::cuda_managed
          : engine.has_pointers() ? DeviceId::cuda
                                  : DeviceId::opencl,
          std::stoi(engine.name().substr(engine.name().find(':') + 1))};
}

Device dlpack::device_of(DeviceId id) {
  if (id.type == DeviceId::cpu || id.type == DeviceId::cuda_host) return {"cpu"};
  if (id.type == DeviceId::opencl) return {text_of("opencl:", id.number)};
  if (id.type == DeviceId::cuda || id.type == DeviceId::cuda_managed)
    return {text_of("cuda:", id.number)};
  fail(ErrorKind::buffer, "dlpack: devices of type ", id.type, " are not supported");
}

DLManagedTensorVersioned* to_dlpack(const Array& x, std::intptr_t stream) {
  if (is_unified(x) && !x.device().engine().has_pointers()) return to_dlpack(host_view(x), stream);
  // A value never changes, and a consumer need not honour the read-only flag.
  const bool copies = x.mutability() == Mutability::value;
  const bool elsewhere = stream != default_stream &&
                         std::bit_cast<void*>(stream) != Stream::current(x.device()).handle();
  auto it = std::make_unique<Export>(copies ? full({}, x) : x, elsewhere);
  const Array& array = it->array;
  const Place place = share(array, stream);
  it->managed = {.context = it.get(),
                 .deleter = end_export,
                 .flags = copies                                    ? Managed::copied
                          : x.mutability() == Mutability::read_only ? Managed::read_only
                                                                    : 0,
                 .tensor = {.data = place.handle,
                            .device = dlpack::id_of(array),
                            .rank = array.ndim(),
                            .code = code_of(x.dtype()),
                            .bits = static_cast<std::uint8_t>(8 * itemsize(x.dtype())),
                            .shape = array.shape().begin(),
                            .strides = array.layout().strides.begin(),
                            .byte_offset = static_cast<uint64_t>(place.byte_offset)}};
  return reinterpret_cast<DLManagedTensorVersioned*>(&it.release()->managed);
}

Array from_dlpack(DLManagedTensorVersioned* given, std::intptr_t stream) {
  auto* managed = reinterpret_cast<Managed*>(given);
  if (managed->major != 1)
    fail(ErrorKind::buffer, "from_dlpack: version ", managed->major, " is not supported, only 1");
  const auto release = [managed] {
    if (managed->deleter != nullptr) managed->deleter(managed);
  };
  if (managed->deleter == end_export) {
    Array own = static_cast<Export*>(managed->context)->array;
    release();
    return own;
  }
  const dlpack::Tensor& tensor = managed->tensor;
  if (tensor.rank < 0 || tensor.rank > max_rank)
    fail(ErrorKind::buffer, "from_dlpack: an array cannot have ", tensor.rank, " axes");
  const auto dims = [&](const int64_t* values) { return Dims(std::span(values, tensor.rank)); };
  const bool unified = tensor.device.type == DeviceId::cuda_managed;
  Array array = wrap_for(
      "from_dlpack",
      {.handle = tensor.data,
       .byte_offset = static_cast<int64_t>(tensor.byte_offset),
       .shape = dims(tensor.shape),
       .strides = tensor.strides != nullptr ? std::optional(dims(tensor.strides)) : std::nullopt,
       .dtype = dlpack::dtype_of(tensor),
       .writable = (managed->flags & Managed::read_only) == 0,
       .stream = stream},
      dlpack::device_of(tensor.device), release);
  if (unified && array.size() != 0)
    array.storage()->get_or_create_extension().host = array.storage()->buffer.handle;
  return array;
}

}  // namespace ndgpu
