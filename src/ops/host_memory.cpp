// Pinned and unified memory, which both the host and a device can reach.
#include <cstring>

#include "ndgpu/interop.hpp"
#include "ndgpu/stream.hpp"
#include "ops/compose.hpp"
#include "ops/interop.hpp"

namespace ndgpu {
namespace {

using namespace ops;

/// With room to read to the end of a vector, as a pool's buffer has.
int64_t bytes_for(const char* operation, const Dims& shape, DType dtype) {
  refuse_in_capture(operation);
  check_shape(operation, shape, dtype);
  return round_up(std::max<int64_t>(Layout{shape, {}}.size(), 1) * itemsize(dtype), 512);
}

/// A shared array that keeps `owners` for as long as it lives.
Array over(const char* operation, Engine& engine, void* handle, const Dims& shape, DType dtype,
           std::array<Owned, 2> owners) {
  Storage* storage =
      engine.adopt(operation, handle, Layout{shape, {}}.size(), to_shared_dtype(dtype));
  storage->get_or_create_extension().deleter = [owners = std::move(owners)] {};
  return {storage, c_layout(shape), dtype, Mutability::writable};
}

/// The host's address of the lowest element, and the bytes from there through the highest.
std::pair<void*, int64_t> host_span(const char* operation, const Array& x) {
  if (!is_unified(x)) fail(ErrorKind::value, operation, ": the array is not from empty_unified");
  if (x.size() == 0 || x.device().engine().is_cpu()) return {};
  const auto ends = span_of(x.layout());
  const int size = itemsize(x.dtype());
  return {static_cast<std::byte*>(x.storage()->get_extension().host) + ends[0] * size,
          (ends[1] - ends[0]) * size};
}

}  // namespace

Array empty_pinned(const Dims& shape, MaybeDType dtype, MaybeDevice device) {
  const Device target = or_default(device);
  Engine& engine = target.engine();
  const DType type = dtype.value_or(default_float(target));
  if (engine.is_cpu()) return zeros(shape, type, target);
  const int64_t bytes = bytes_for("empty_pinned", shape, type);
  Engine& cpu = Device("cpu").engine();
  const Owned counted = cpu.pool().reserve(bytes);
  const Owned memory = engine.gpu().allocate_pinned(bytes);
  std::memset(memory.get(), 0, bytes);
  Array array = over("empty_pinned", cpu, memory.get(), shape, type, {counted, memory});
  array.storage()->get_or_create_extension().pinned_by = &engine;
  array.storage()->get_or_create_extension().mapped = true;
  return array;
}

void copy_async(const Array& destination, const Array& source) {
  refuse_in_capture("copy_async");
  if (destination.shape() != source.shape() || destination.dtype() != source.dtype()) {
    fail(ErrorKind::value, "copy_async: the destination is ", destination.dtype(), " of shape ",
         destination.shape(), ", and the source ", source.dtype(), " of shape ", source.shape());
  }
  if (destination.device() == source.device()) return assign(destination, source);
  check_output("copy_async", destination, source.dtype(), destination.device());
  const bool to_host = destination.device().engine().is_cpu();
  const Array& host = to_host ? destination : source;
  const Array& there = to_host ? source : destination;
  Engine& engine = there.device().engine();
  if (host.storage()->get_extension().pinned_by != &engine || !host.is_contiguous())
    fail(ErrorKind::value, "copy_async: one side must be contiguous, and from empty_pinned for ",
         engine.name());
  if (host.size() == 0) return;
  if (there.is_contiguous()) return engine.transfer(there, host, to_host);
  const Array dense =
      to_host ? there.copy() : engine.unfilled(c_layout(there.shape()), there.dtype());
  engine.transfer(dense, host, to_host);
  if (!to_host) assign(there, dense);
}

Array empty_unified(const Dims& shape, MaybeDType dtype, MaybeDevice device) {
  const Device target = or_default(device);
  Engine& engine = target.engine();
  const DType type = dtype.value_or(default_float(target));
  if (engine.is_cpu()) return zeros(shape, type, target);
  const int64_t bytes = bytes_for("empty_unified", shape, type);
  // Managed memory past what is free would be paged to the host, and can bring a machine down.
  const Owned counted = engine.pool().reserve(bytes);
  const auto room = [&] {
    return std::min(engine.gpu().free_bytes(), engine.info().largest_buffer);
  };
  if (bytes > room()) engine.pool().trim();
  if (bytes > room())
    fail(ErrorKind::memory, "empty_unified: ", bytes, " bytes are more than the ", room(), " that ",
         engine.name(), " has free");
  const UnifiedMemory memory = engine.gpu().allocate_unified(bytes);
  Array array = over("empty_unified", engine, memory.handle, shape, type, {counted, memory.host});
  array.storage()->get_or_create_extension().host = memory.host.get();
  prefetch(array);
  assign(array, false);
  return array;
}

bool is_unified(const Array& x) {
  return x.storage()->get_extension().host != nullptr || x.device().engine().is_cpu();
}

Array host_view(const Array& x) {
  if (host_span("host_view", x).first == nullptr) return x.to_device("cpu");
  eval(x);
  Array view = wrap({.handle = x.storage()->get_extension().host,
                     .byte_offset = x.layout().offset * itemsize(x.dtype()),
                     .shape = x.shape(),
                     .strides = x.layout().strides,
                     .dtype = x.dtype(),
                     .writable = x.mutability() == Mutability::writable},
                    "cpu", [x] {});
  view.storage()->get_or_create_extension().mapped = true;
  return view;
}

void prefetch(const Array& x, MaybeDevice device) {
  const auto span = host_span("prefetch", x);
  Engine& engine = x.device().engine();
  const bool to_host = device && device->engine().is_cpu();
  if (device && !to_host && device != x.device())
    fail(ErrorKind::value, "prefetch: the array can go to ", engine.name(), " or the CPU, not ",
         device->name());
  if (span.first == nullptr) return;
  engine.on_lane(turn_on(engine).lane, [&](Driver&, StreamOrder&) {
    engine.gpu().prefetch(span.first, span.second, to_host);
  });
}

void advise(const Array& x, Advice advice) {
  const auto [first, bytes] = host_span("advise", x);
  if (first != nullptr) x.device().engine().gpu().advise(first, bytes, advice);
}

}  // namespace ndgpu
