// The drivers' handles as Python integers, on which `ndgpu._sharing` builds its protocols.
#include <nanobind/stl/tuple.h>

#include <bit>

#include "convert.hpp"

namespace ndgpu::python {
namespace {

using Address = std::uintptr_t;

Array wrap_for_owner(const AnyObject& owner, Address handle, std::int64_t byte_offset,
                     const DimsLike& shape, const AxesLike& strides, const DTypeLike& dtype,
                     Device device, bool writable, std::intptr_t stream) {
  const auto let_go = [object = nb::handle(owner)] {
    if (!nb::is_alive()) return;
    const Acquired held;
    object.dec_ref();
  };
  nb::object kept = owner;
  Array array = wrap({std::bit_cast<void*>(handle), byte_offset, to_dims(shape),
                      strides.is_none() ? std::nullopt : std::optional(to_dims(strides)),
                      to_dtype(dtype), writable, stream},
                     device, let_go);
  kept.release();
  return array;
}

}  // namespace

void bind_interop(nb::module_& module) {
  bind_files(module);
  nb::class_<Loan>(module, "_Loan")
      .def(nb::init<const Array&>(), "x"_a, Unlocked())
      .def_prop_ro("handle", [](const Loan& self) { return std::bit_cast<Address>(self.handle()); })
      .def_prop_ro("byte_offset", &Loan::byte_offset);
  module
      .def(
          "native_handles",
          [](const DeviceLike& device) {
            const NativeHandles it = native_handles(or_default(to_device(device)));
            return std::tuple(std::bit_cast<Address>(it.device), std::bit_cast<Address>(it.context),
                              std::bit_cast<Address>(it.queue));
          },
          "device"_a = nb::none(),
          "The driver's device, context and queue or stream, or 0 for each that it lacks.")
      .def(
          "adopt_opencl_queue",
          [](Address queue) { return adopt_opencl_queue(std::bit_cast<void*>(queue)); }, "queue"_a,
          "The device that works on this cl_command_queue.")
      .def(
          "to_ipc_handle",
          [](const Array& x) {
            const std::string handle = unlocked([&] { return to_ipc_handle(x); });
            return nb::bytes(handle.data(), handle.size());
          },
          "x"_a, "Bytes by which another process can open a CUDA array, while this one keeps it.")
      .def(
          "from_ipc_handle",
          [](const nb::bytes& handle, const DeviceLike& device) {
            return from_ipc_handle({handle.c_str(), handle.size()}, to_device(device));
          },
          "handle"_a, "device"_a = nb::none(), "A shared array over another process's.")
      .def("_cuda_device_of", [](Address it) { return cuda_device_of(std::bit_cast<void*>(it)); })
      .def("_wrap", wrap_for_owner, "owner"_a, "handle"_a, "byte_offset"_a, "shape"_a,
           "strides"_a.none(), "dtype"_a, "device"_a, "writable"_a, "stream"_a)
      .def(
          "_share_for_good",
          [](const Array& x) { return std::bit_cast<Address>(share_for_good(x)); }, Unlocked())
      .def("_begin_exclusive", begin_exclusive, Unlocked())
      .def("_end_exclusive", end_exclusive, Unlocked());
}

}  // namespace ndgpu::python
