// The table behind <ndgpu/python.h>, by which other extension modules take and return arrays.
#include "ndgpu/python.h"
#include "slots.hpp"

namespace ndgpu::python {
namespace {

const ndgpu_array* from_python(PyObject* object) noexcept {
  const Array* array = as_array(object);
  if (array == nullptr)
    PyErr_Format(PyExc_TypeError, "needs an ndgpu array, not %s", Py_TYPE(object)->tp_name);
  return reinterpret_cast<const ndgpu_array*>(array);
}

ArrayObject to_python(const ndgpu_array* array) {
  if (array == nullptr) throw Error(ErrorKind::value, "ndgpu_to_python: the array is NULL");
  return make_object([&] { return *reinterpret_cast<const Array*>(array); });
}

}  // namespace

void bind_extensions(nb::module_& module) {
  static const ndgpu_python_table table{from_python, slot<to_python, const ndgpu_array*>};
  module.attr("_python_table") = nb::capsule(&table, NDGPU_PYTHON_TABLE);
}

}  // namespace ndgpu::python
