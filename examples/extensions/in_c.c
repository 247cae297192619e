/* An extension module in C, whose `twice(x)` takes an array and returns one. */
#include <ndgpu/python.h>

static PyObject* twice(PyObject* module, PyObject* argument) {
  (void)module;
  const ndgpu_array* x = ndgpu_from_python(argument);
  if (x == nullptr) return nullptr;
  ndgpu_array* product = nullptr;
  if (ndgpu_multiply(ndgpu_of(x), ndgpu_int(2), &product) != NDGPU_OK) {
    PyErr_SetString(PyExc_RuntimeError, ndgpu_last_error());
    return nullptr;
  }
  PyObject* result = ndgpu_to_python(product);
  ndgpu_release(product);
  return result;
}

static PyMethodDef methods[] = {{"twice", twice, METH_O, nullptr}, {nullptr, nullptr, 0, nullptr}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "in_c", .m_methods = methods};

/* NOLINTNEXTLINE(readability-identifier-naming) */
PyMODINIT_FUNC PyInit_in_c(void) { return PyModule_Create(&definition); }
