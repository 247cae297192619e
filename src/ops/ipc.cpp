// CUDA arrays that other processes can open.
#include <cstring>

#include "driver/cuda/cuda_driver.hpp"
#include "ndgpu/stream.hpp"
#include "ops/compose.hpp"
#include "ops/interop.hpp"

namespace ndgpu {
namespace {

/// The shape and the strides follow it.
struct Header {
  std::array<char, 8> mark{'n', 'd', 'g', 'p', 'u', 'I', 'P', '1'};
  cuda::IpcMemory memory;
  int64_t dtype = 0;
  int64_t rank = 0;
  int64_t writable = 0;
};

GpuDriver& cuda_driver(const char* operation, Device device) {
  Engine& engine = device.engine();
  if (engine.is_cpu() || !engine.has_pointers())
    fail(ErrorKind::buffer, operation, ": only CUDA has such handles, and this is ", device.name());
  return engine.gpu();
}

}  // namespace

std::string to_ipc_handle(const Array& x) {
  GpuDriver& driver = cuda_driver("to_ipc_handle", x.device());
  if (is_unified(x))
    fail(ErrorKind::buffer, "to_ipc_handle: unified memory has none; copy it first");
  Header header{.dtype = static_cast<int64_t>(x.dtype()),
                .rank = x.ndim(),
                .writable = x.mutability() == Mutability::writable ? 1 : 0};
  if (x.size() != 0) header.memory = cuda::export_memory(driver, share_for_good(x));
  Stream::current(x.device()).synchronize();
  std::string bytes;
  append_key(bytes, header);
  append_key<int64_t>(bytes, x.shape());
  append_key<int64_t>(bytes, x.layout().strides);
  return bytes;
}

Array from_ipc_handle(std::string_view handle, MaybeDevice device) {
  Header header;
  const auto mark = header.mark;
  if (handle.size() >= sizeof header) std::memcpy(&header, handle.data(), sizeof header);
  if (header.mark != mark || header.rank < 0 || header.rank > max_rank || header.dtype < 0 ||
      header.dtype >= dtype_count || handle.size() != sizeof header + 16 * header.rank) {
    fail(ErrorKind::value, "from_ipc_handle: these ", handle.size(),
         " bytes are not from to_ipc_handle");
  }
  const auto dims = [&](int64_t number) {
    Dims values = Dims::filled(static_cast<int>(header.rank), 0);
    std::memcpy(values.begin(), handle.data() + sizeof header + 8 * header.rank * number,
                8 * header.rank);
    return values;
  };
  const Device target = or_default(device);
  GpuDriver& driver = cuda_driver("from_ipc_handle", target);
  const auto dtype = static_cast<DType>(header.dtype);
  if (std::ranges::contains(dims(0), 0)) return empty(dims(0), dtype, target);
  const auto [memory, bytes] = cuda::import_memory(driver, header.memory.handle);
  Array array =
      wrap_for("from_ipc_handle",
               {memory.get(), header.memory.offset, dims(0), dims(1), dtype, header.writable != 0},
               target, [owner = memory] {});
  const int64_t start = static_cast<std::byte*>(array.storage()->buffer.handle) -
                        static_cast<std::byte*>(memory.get());
  if (start < 0 || start > bytes - array.storage()->bytes())
    fail(ErrorKind::value, "from_ipc_handle: the elements lie outside the ", bytes,
         " bytes that it opens");
  return array;
}

}  // namespace ndgpu
