// Users' kernels.
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "slots.hpp"

namespace ndgpu::python {
namespace {

Dims to_extents(nb::handle extents) { return extents.is_none() ? Dims() : to_dims(extents); }

/// A launch copies nothing, since the kernel might write to the copy.
KernelArgument to_argument(const Kernel& kernel, nb::handle object) {
  if (const Array* array = as_array(object)) return Operand(*array);
  if (const auto scalar = as_scalar(object)) return Operand(*scalar);
  const nb::object bits = nb::getattr(object, "bit_generator", object);
  if (nb::isinstance<Generator>(bits)) return nb::cast<Generator&>(bits);
  throw Error(ErrorKind::type, kernel.name() +
                                   ": takes ndgpu's arrays, numbers and generators, not " +
                                   nb::inst_name(object).c_str() + "; use asarray or from_dlpack");
}

void launch(const Kernel& self, const nb::args& objects, const AxesLike& size, const AxesLike& grid,
            const AxesLike& block, std::int64_t shared_bytes) {
  std::vector<KernelArgument> arguments;
  arguments.reserve(objects.size());
  for (const nb::handle object : objects) arguments.push_back(to_argument(self, object));
  const Launch how{to_extents(size), to_extents(grid), to_extents(block), shared_bytes};
  const Released released;
  self.launch(arguments, how);
}

nb::object launch_by_slot(PyObject* self, PyObject* objects, PyObject* named) {
  static const std::array names{nb::handle(PyUnicode_InternFromString("size")),
                                nb::handle(PyUnicode_InternFromString("grid")),
                                nb::handle(PyUnicode_InternFromString("block"))};
  std::array<nb::handle, 3> extents{Py_None, Py_None, Py_None};
  PyObject* name = nullptr;
  PyObject* value = nullptr;
  bool usual = nb::inst_ready(self);
  for (Py_ssize_t at = 0;
       usual && named != nullptr && PyDict_Next(named, &at, &name, &value) != 0;) {
    const auto* found = std::ranges::find(names, name, [](nb::handle it) { return it.ptr(); });
    usual = found != names.end();
    if (usual) extents[found - names.begin()] = value;
  }
  if (!usual) return call_python(nb::getattr(self, "__call__"), objects, named);
  const auto extent = [&](int i) { return nb::borrow<AxesLike>(extents[i]); };
  launch(*nb::inst_ptr<Kernel>(self), nb::borrow<nb::args>(objects), extent(0), extent(1),
         extent(2), 0);
  return nb::none();
}

/// Lists and NumPy arrays are copied to the device of the others.
class AnyOperands {
 public:
  explicit AnyOperands(const nb::args& objects) {
    for (const nb::handle object : objects) {
      const Array* array = as_array(object);
      const auto scalar = array == nullptr ? as_scalar(object) : std::nullopt;
      if (array == nullptr && !scalar)
        array = &uploads_.emplace_front(to_array(object, {}, device_in(objects)));
      operands_.push_back(scalar ? Operand(*scalar) : Operand(*array));
    }
  }
  std::span<const Operand> get() const { return operands_; }
  bool is_upload(const Array& array) const {
    return std::ranges::contains(uploads_, array.storage(), &Array::storage);
  }

 private:
  std::vector<Operand> operands_;
  std::forward_list<Array> uploads_;
};

AnyObject call_elementwise(const ElementwiseKernel& self, const nb::args& objects,
                           const AxesLike& shape) {
  const AnyOperands operands(objects);
  const std::optional<Dims> given = to_axes(shape).listed();
  const Arrays results = unlocked([&] { return self.call(operands.get(), given); });
  if (std::ranges::any_of(results, [&](const Array& it) { return operands.is_upload(it); })) {
    throw Error(ErrorKind::type,
                "ElementwiseKernel: an output must be an ndgpu array, not a list or a NumPy array");
  }
  return nb::borrow<AnyObject>(results.size() == 1 ? nb::cast(results.front())
                                                   : from_arrays(results));
}

}  // namespace

void bind_kernels(nb::module_& module) {
  using Text = std::string_view;
  nb::class_<Kernel>(module, "Kernel", "A kernel from its source, which a call launches.")
      .def(
          "__init__",
          [](Kernel* self, Text source, std::optional<Text> name, const std::string& language,
             std::vector<std::string> options) {
#define NDGPU_ROW(name, constant) #name,
            new (self) Kernel(source, name.value_or(""),
                              to_choice<Language>("Kernel", language, {NDGPU_LANGUAGES(NDGPU_ROW)}),
                              std::move(options));
#undef NDGPU_ROW
          },
          "source"_a, "name"_a = nb::none(), nb::kw_only(), "language"_a = "portable",
          "options"_a = nb::tuple())
      .def_prop_ro("name", &Kernel::name)
      .def("__call__", launch, "arguments"_a, "size"_a = nb::none(), "grid"_a = nb::none(),
           "block"_a = nb::none(), "shared_bytes"_a = 0);
  reinterpret_cast<PyTypeObject*>(nb::type<Kernel>().ptr())->tp_call =
      slot<launch_by_slot, PyObject*, PyObject*, PyObject*>;
  nb::class_<ElementwiseKernel>(module, "ElementwiseKernel",
                                "C statements as a function that broadcasts and fuses.")
      .def(nb::init<Text, Text, Text, Text, Text>(), "in_params"_a, "out_params"_a, "operation"_a,
           "name"_a = "elementwise", "preamble"_a = "")
      .def("__call__", call_elementwise, "arguments"_a, "shape"_a = nb::none());
  nb::class_<ReductionKernel>(module, "ReductionKernel", "C expressions as a reduction that fuses.")
      .def(
          "__init__",
          [](ReductionKernel* self, Text in, Text out, Text map, Text reduce, Text post_map,
             const NumberLike& identity, Text name, Text preamble) {
            new (self) ReductionKernel(in, out, map, reduce, post_map, to_scalar(identity), name,
                                       preamble);
          },
          "in_params"_a, "out_params"_a, "map_expr"_a, "reduce_expr"_a, "post_map_expr"_a,
          "identity"_a, "name"_a = "reduction", "preamble"_a = "")
      .def(
          "__call__",
          [](const ReductionKernel& self, const nb::args& objects, const AxesLike& axis,
             bool keepdims) {
            const AnyOperands operands(objects);
            const Axes axes = to_axes(axis);
            return unlocked([&] { return self.call(operands.get(), axes, keepdims); });
          },
          "arguments"_a, "axis"_a = nb::none(), "keepdims"_a = false);
  nb::class_<ScanKernel>(module, "ScanKernel", "C expressions as running totals along an axis.")
      .def(
          "__init__",
          [](ScanKernel* self, Text in, Text out, Text map, Text scan, const NumberLike& identity,
             Text name, Text preamble) {
            new (self) ScanKernel(in, out, map, scan, to_scalar(identity), name, preamble);
          },
          "in_params"_a, "out_params"_a, "map_expr"_a, "scan_expr"_a, "identity"_a,
          "name"_a = "scan", "preamble"_a = "")
      .def(
          "__call__",
          [](const ScanKernel& self, const nb::args& objects, std::int64_t axis) {
            const AnyOperands operands(objects);
            return unlocked([&] { return self.call(operands.get(), axis); });
          },
          "arguments"_a, "axis"_a = -1);
}

}  // namespace ndgpu::python
