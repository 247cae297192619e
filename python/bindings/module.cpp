// The extension module: devices, control over recorded work, and the other parts put together.
#include <nanobind/stl/vector.h>

#include "convert.hpp"
#include "interpreter_hooks.hpp"

namespace ndgpu::python {
namespace {

void bind_devices(nb::module_& module) {
  nb::class_<Device>(module, "Device",
                     "A CUDA device, an OpenCL device or the CPU. It equals its name.")
      .def(
          "__init__", [](Device* self, const std::string& name) { new (self) Device(name); },
          "name"_a)
      .def_prop_ro("name", &Device::name)
      .def_prop_ro("description", &Device::description)
      .def_prop_ro("has_float64", &Device::has_float64)
      .def_prop_ro("is_gpu", &Device::is_gpu)
      .def_prop_ro("memory_bytes", &Device::memory_bytes)
      .def("__reduce__",
           [](nb::handle self) {
             return nb::borrow<AnyObject>(
                 nb::make_tuple(self.type(), nb::make_tuple(nb::str(self))));
           })
      .def(
          "__eq__",
          [](Device self, nb::handle other) {
            return nb::isinstance<Device>(other) ? self == nb::cast<Device>(other)
                                                 : nb::cast(self.name()).equal(other);
          },
          "other"_a.none())
      .def("__hash__", [](Device self) { return nb::hash(nb::cast(self.name())); })
      .def("__str__", &Device::name)
      .def("__repr__", [](Device self) { return "Device('" + self.name() + "')"; });
  module.def("devices", devices, Unlocked(),
             "Every usable device: CUDA, then OpenCL, then the CPU.");
  module.def("default_device", default_device, Unlocked(), "Where this thread's new arrays go.");
  module.def(
      "set_default_device",
      [](const DeviceLike& device) { return set_default_device(to_device(device)); },
      "device"_a.none(),
      "Sets, or with None clears, this thread's choice. Returns the choice before.");
  module.def("doctor", doctor, Unlocked(),
             "The devices and libraries found, and how to get those missing.");
}

void collect(nb::handle object, std::vector<const Array*>& arrays) {
  const Array* array = as_array(object);
  if (array == nullptr)
    throw Error(ErrorKind::type,
                std::string("eval: takes arrays, not ") + nb::inst_name(object).c_str());
  arrays.push_back(array);
}

void bind_control(nb::module_& module) {
  module.def(
      "eval",
      [](const nb::args& objects) {
        thread_local std::vector<const Array*> arrays;
        arrays.clear();
        for (const nb::handle object : objects) collect(object, arrays);
        const Released released;
        eval(arrays);
      },
      nb::sig("def eval(*arrays: Array) -> None"),
      "Launches the work that these arrays need, without waiting for it.");
  module.def("synchronize", synchronize, Unlocked(),
             "Launches what is pending on every device, and waits for it.");
  module.def("set_fusion", set_fusion, "enabled"_a, Unlocked(),
             "With False, every operation runs at once. Returns the setting before.");
  module.def("set_interpreting", set_interpreting, "always"_a.none(),
             "Whether a GPU interprets small operations: True, False, or None for where that "
             "should be faster. Returns the setting before.");
  module.def(
      "stats",
      [](const DeviceLike& device) {
        const Stats counters = stats(to_device(device));
        nb::typed<nb::dict, nb::str, nb::int_> result;
#define NDGPU_ROW(name) result[#name] = counters.name;
        NDGPU_COUNTERS(NDGPU_ROW)
#undef NDGPU_ROW
        return result;
      },
      "device"_a = nb::none(), "Counters of one device, or their sums over the devices in use.");
  module.def("reset_peak_bytes", reset_peak_bytes,
             "Restarts `peak_bytes` from the bytes now in use.");
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    raise_error(error);
  }
}

}  // namespace
}  // namespace ndgpu::python

NB_MODULE(_core, module) {
  using namespace ndgpu::python;
  import_numpy();
  lend_numpys_fourier();
  install_interpreter_hooks();
  nb::register_exception_translator(translate);
  // Arrays that outlive the interpreter are the program's to keep.
  nb::set_leak_warnings(false);
  module.attr("_version") = NDGPU_VERSION;
  // nanobind's function types are immutable from Python.
  module.def("_set_signature_of_type", [](const nb::type_object& type, nb::handle getter) {
    auto* raw = reinterpret_cast<PyTypeObject*>(type.ptr());
    nb::handle(raw->tp_dict)["__signature__"] = getter;
    PyType_Modified(raw);
  });
  bind_devices(module);
  nb::class_<ndgpu::Array> type(module, "Array", "An n-dimensional array on one device.",
                                nb::is_final(), nb::pooled());
  known.array = reinterpret_cast<PyTypeObject*>(type.ptr());
  bind_control(module);
  bind_array(type);
  bind_creation(module, type);
  bind_views(module, type);
  bind_computation(module, type);
  bind_dlpack(module, type);
  bind_extensions(module);
  bind_interop(module);
  bind_ufuncs(module);
  bind_catalog(module);
  bind_streams(module);
  bind_kernels(module);
  bind_capture(module);
  bind_communicator(module);
  bind_inspection(module);
  bind_indexing(type);
  bind_operators(type);
}
