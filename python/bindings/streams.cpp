// Streams, events, and pinned and unified memory.
#include <nanobind/stl/pair.h>

#include <bit>

#include "convert.hpp"

namespace ndgpu::python {
namespace {

/// The streams that this thread's `with` blocks have set aside.
thread_local std::vector<Stream> set_aside;

std::uintptr_t address_of(const Stream& stream) {
  return std::bit_cast<std::uintptr_t>(stream.handle());
}

void bind_classes(nb::module_& module) {
  nb::class_<Event>(module, "Event", "The point that a device's current stream has been filled to.")
      .def(
          "__init__",
          [](Event* self, const DeviceLike& device) {
            const MaybeDevice chosen = to_device(device);
            unlocked([&] { return new (self) Event(chosen); });
          },
          "device"_a = nb::none())
      .def("is_done", &Event::is_done)
      .def("synchronize", &Event::synchronize, Unlocked())
      .def("seconds_since", &Event::seconds_since, "earlier"_a, Unlocked(),
           "Waits for both, and gives the time between them on the device.");
  nb::class_<Stream>(module, "Stream",
                     "A queue of one device's work. `with` sends this thread's to it.")
      .def(
          "__init__",
          [](Stream* self, int priority, const DeviceLike& device) {
            new (self) Stream(priority, to_device(device));
          },
          "priority"_a = 0, "device"_a = nb::none())
      .def_static(
          "adopt",
          [](const AnyObject& queue, const DeviceLike& device) {
            const nb::object address = nb::hasattr(queue, "__cuda_stream__")
                                           ? queue.attr("__cuda_stream__")()[1]
                                           : nb::getattr(queue, "int_ptr", queue);
            return Stream::adopt(std::bit_cast<void*>(to_integer(address, PyExc_OverflowError)),
                                 to_device(device));
          },
          "queue"_a, "device"_a = nb::none(), nb::keep_alive<0, 1>(),
          "Works on another library's CUDA stream or OpenCL queue, or on one at this address.")
      .def_static(
          "current", [](const DeviceLike& device) { return Stream::current(to_device(device)); },
          "device"_a = nb::none())
      .def_prop_ro("device", &Stream::device)
      .def_prop_ro("handle", address_of)
      .def("__cuda_stream__",
           [](const Stream& self) {
             if (!self.device().name().starts_with("cuda"))
               throw Error(ErrorKind::type,
                           "__cuda_stream__: this is a stream of " + self.device().name());
             return std::pair(0, address_of(self));
           })
      .def("record", &Stream::record, Unlocked(), "An event at the end of its work so far.")
      .def("wait", &Stream::wait, "event"_a, Unlocked(), "Its later work waits for the event.")
      .def("synchronize", &Stream::synchronize, Unlocked())
      .def(
          "__enter__",
          [](Stream& self) -> Stream& {
            set_aside.push_back(self.make_current());
            return self;
          },
          nb::rv_policy::reference, Unlocked())
      .def("__exit__",
           [](const Stream& /*self*/, const nb::args& /*exception*/) {
             if (set_aside.empty())
               throw Error(ErrorKind::value, "Stream: this thread has entered none");
             const Released released;
             set_aside.back().make_current();
             set_aside.pop_back();
           })
      .def(
          "__eq__",
          [](const Stream& self, nb::handle other) {
            return nb::isinstance<Stream>(other) && self == nb::cast<Stream>(other);
          },
          "other"_a.none())
      .def("__hash__", address_of);
}

}  // namespace

void bind_streams(nb::module_& module) {
  bind_classes(module);
  const auto bind_maker = [&](const char* name, decltype(&empty_pinned) make, const char* help) {
    module.def(
        name,
        [make](const DimsLike& shape, const DTypeLike& dtype, const DeviceLike& device) {
          return make(to_dims(shape), to_maybe_dtype(dtype), to_device(device));
        },
        "shape"_a, "dtype"_a = nb::none(), "device"_a = nb::none(), help);
  };
  bind_maker("empty_pinned", empty_pinned,
             "Zeros on the CPU, in memory that `copy_async` can use with the device.");
  bind_maker("empty_unified", empty_unified,
             "Zeros on the device, which `np.asarray(x, copy=False)` views in place.");
  module
      .def("copy_async", copy_async, "destination"_a, "source"_a, Unlocked(),
           "Copies between a GPU's array and a pinned one, on the current stream, without waiting.")
      .def("is_unified", is_unified, "x"_a, "Whether the host can address the array.")
      .def("host_view", host_view, "x"_a, Unlocked(),
           "An array on the CPU over a unified one's elements.")
      .def(
          "prefetch",
          [](const Array& x, const DeviceLike& device) { prefetch(x, to_device(device)); }, "x"_a,
          "device"_a = nb::none(), "Starts to move a unified array to its device, or to 'cpu'.")
      .def(
          "advise",
          [](const Array& x, const std::string& advice) {
#define NDGPU_ROW(name, constant) #name,
            advise(x, to_choice<Advice>("advise", advice, {NDGPU_ADVICE(NDGPU_ROW)}));
#undef NDGPU_ROW
          },
          "x"_a, "advice"_a, "'read_mostly', 'prefer_device', 'prefer_host' or 'normal'.");
}

}  // namespace ndgpu::python
