// Checks, profiles and occupancy, and how the line of a Python program is found.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "convert.hpp"

namespace ndgpu::python {
namespace {

/// Reports hold file names, which need not be UTF-8.
nb::str to_text(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeFSDefault(text.c_str()));
}

/// The nearest frame that is not of this package, or of the context managers that it uses.
std::string callers_line() {
  if (!nb::is_alive() || PyGILState_GetThisThreadState() == nullptr) return {};
  const Acquired held;
  const nb::error_scope kept;
  for (nb::object frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
       frame.is_valid();) {
    auto* raw = reinterpret_cast<PyFrameObject*>(frame.ptr());
    const nb::object module =
        nb::borrow(PyDict_GetItemString(frame.attr("f_globals").ptr(), "__name__"));
    const std::string_view name = module.is_valid() && nb::isinstance<nb::str>(module)
                                      ? nb::borrow<nb::str>(module).c_str()
                                      : "";
    if (!name.starts_with("ndgpu.") && name != "contextlib") {
      const nb::object code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(raw)));
      const auto file =
          nb::steal<nb::bytes>(PyUnicode_EncodeFSDefault(code.attr("co_filename").ptr()));
      return file.is_valid() ? file.c_str() + (':' + std::to_string(PyFrame_GetLineNumber(raw)))
                             : "";
    }
    frame = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetBack(raw)));
  }
  return {};
}

void bind_checks(nb::module_& module) {
  known.check_error = PyErr_NewExceptionWithDoc("ndgpu.CheckError", "A finding of checking mode.",
                                                PyExc_RuntimeError, nullptr);
  module.attr("CheckError") = known.check_error;
  using Path = std::optional<std::filesystem::path>;
  nb::class_<CheckOptions>(module, "_CheckOptions")
      .def(
          "__init__",
          [](CheckOptions* self, bool nans, bool cross_check, bool repeat, std::int64_t loop_limit,
             const Path& log, const Path& save, bool save_all) {
            new (self) CheckOptions{nans,       cross_check,      repeat,
                                    loop_limit, log.value_or(""), save.value_or(""),
                                    save_all};
          },
          "nans"_a, "cross_check"_a, "repeat"_a, "loop_limit"_a, "log"_a.none(), "save"_a.none(),
          "save_all"_a);
  module.def("_set_checking", set_checking, "options"_a.none(), Unlocked())
      .def(
          "take_findings",
          [] {
            std::vector<nb::str> texts;
            for (const std::string& it : take_findings()) texts.push_back(to_text(it));
            return texts;
          },
          "What checking mode has found since the last call, whether or not it was caught.")
      .def("_take_omissions", take_omissions)
      .def(
          "_replay",
          [](const std::filesystem::path& folder, const DeviceLike& device, bool compares) {
            const CheckOptions options{.cross_check = compares, .repeat = compares};
            const MaybeDevice chosen = to_device(device);
            return from_arrays(unlocked([&] { return replay(folder, chosen, options); }));
          },
          "folder"_a, "device"_a.none(), "compares"_a);
}

void bind_profiles(nb::module_& module) {
  nb::class_<ProfileRow>(module, "ProfileRow",
                         "All the calls of one kernel, compile, transfer or wait.")
      .def_prop_ro("lines", [](const ProfileRow& self) { return to_text(self.lines); })
      .def_ro("kind", &ProfileRow::kind)
      .def_ro("name", &ProfileRow::name)
      .def_ro("device", &ProfileRow::device)
      .def_ro("calls", &ProfileRow::calls)
      .def_ro("seconds", &ProfileRow::seconds)
      .def_ro("bytes", &ProfileRow::bytes)
      .def_ro("bandwidth_share", &ProfileRow::bandwidth_share)
      .def_ro("registers", &ProfileRow::registers)
      .def_ro("spill_bytes", &ProfileRow::spill_bytes)
      .def_ro("occupancy", &ProfileRow::occupancy);
  nb::class_<Profile>(module, "Profile",
                      "Watches every thread's work from its making until it is stopped or read.")
      .def(nb::init(), Unlocked())
      .def("stop", &Profile::stop, Unlocked())
      .def_prop_ro("rows", [](Profile& self) { return unlocked([&] { return self.rows(); }); })
      .def("__str__", [](Profile& self) { return to_text(unlocked([&] { return self.table(); })); })
      .def(
          "save_trace",
          [](Profile& self, const std::filesystem::path& path) { self.save_trace(path); }, "path"_a,
          Unlocked(), "Writes JSON that Perfetto opens.");
  module
      .def("_explain",
           [](const Array& x, bool code) {
             return to_text(unlocked([&] { return explain(x, code); }));
           })
      .def(
          "timeit",
          [](const nb::callable& function, const nb::args& arguments) {
            return unlocked([&] {
              return timeit([&] {
                const Acquired held;
                return arrays_in(call_python(function, arguments));
              });
            });
          },
          "function"_a, "arguments"_a,
          "The seconds that a call takes once it has compiled, with its results launched and "
          "waited for.")
      .def("_test_device", [](Device device) {
        const DeviceFigures it = unlocked([&] { return test_device(device); });
        return std::pair(it.bytes_per_second, it.launch_seconds);
      });
}

void bind_occupancy(nb::module_& module) {
  module
      .def("_occupancy",
           [](int capability, std::int64_t threads, std::int64_t registers, std::int64_t shared) {
             const Occupancy it = occupancy(capability, threads, registers, shared);
             return nb::borrow<AnyObject>(
                 nb::make_tuple(it.active_blocks, it.active_warps, it.active_threads, it.occupancy,
                                it.limit, it.best_block, it.cut_threads_to, it.cut_registers_to,
                                it.cut_shared_to, it.problem));
           })
      .def(
          "_resources",
          [](const Kernel* kernel, const DeviceLike& device, int capability,
             const DTypeLike& dtype) {
            const KernelResources it =
                capability != 0 && kernel != nullptr
                    ? resources(*kernel, capability, to_dtype(dtype))
                    : resources(kernel, or_default(to_device(device)), to_dtype(dtype));
            return nb::borrow<AnyObject>(nb::make_tuple(it.capability, it.registers, it.spill_bytes,
                                                        it.shared_bytes, it.largest_block,
                                                        it.most_shared_bytes));
          },
          "kernel"_a.none(), "device"_a.none(), "capability"_a, "dtype"_a);
}

}  // namespace

void bind_inspection(nb::module_& module) {
  set_line_finder(callers_line);
  bind_checks(module);
  bind_profiles(module);
  bind_occupancy(module);
}

}  // namespace ndgpu::python
