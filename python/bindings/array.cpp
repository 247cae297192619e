// An array's attributes, and its conversions to Python's own types.
#include <nanobind/stl/complex.h>

#include "convert.hpp"

namespace ndgpu::python {
namespace {

AnyObject python_item(const Array& self) { return from_scalar(item(self)); }

/// The element of a 0-d array, for the conversion `name`.
AnyObject only_element(const char* name, const Array& self) {
  if (self.ndim() == 0) return python_item(self);
  throw Error(ErrorKind::type,
              nb::str("{}: only a 0-d array converts, and this has shape {}; use item()")
                  .format(name, from_dims(self.shape()))
                  .c_str());
}

void set_real(const Array& self, const ArrayLike& value) {
  assign(real(self), Operands<1>({value}, &self)[0]);
}

void set_imag(const Array& self, const ArrayLike& value) {
  if (kind_of(self.dtype()) != Kind::complex)
    throw Error(ErrorKind::type, "imag: a real array has no imaginary part to set");
  assign(imag(self), Operands<1>({value}, &self)[0]);
}

/// NumPy's `__array__`. Where NumPy's own array would not be copied, the copy is read-only, since a
/// write to it would be lost.
HostArray convert_to_host(const Array& self, const DTypeLike& dtype, std::optional<bool> copy) {
  const nb::object asarray = known.numpy.attr("asarray");
  if (copy == false) {
    if (!is_unified(self))
      throw Error(ErrorKind::value, "asarray: an array on " + self.device().name() +
                                        " becomes a NumPy array only by a copy");
    const nb::object shared = known.numpy.attr("from_dlpack")(nb::find(self));
    return nb::borrow<HostArray>(asarray(shared, dtype, "copy"_a = false));
  }
  HostArray host = to_numpy(self);
  if (!dtype.is_none() && !host.attr("dtype").equal(dtype))
    return nb::borrow<HostArray>(asarray(host, dtype));
  if (!copy && self.mutability() != Mutability::value) host.attr("setflags")(false);
  return host;
}

/// Without this, `bytearray` would iterate over the array and take each element for one byte.
int refuse_buffer(PyObject* /*self*/, Py_buffer* buffer, int /*flags*/) noexcept {
  buffer->obj = nullptr;
  PyErr_SetString(PyExc_TypeError, "an ndgpu array has no buffer; use tobytes() or to_numpy()");
  return -1;
}

void bind_attributes(nb::class_<Array>& type) {
  type.def_prop_ro("dtype", [](const Array& self) { return from_dtype(self.dtype()); })
      .def_prop_ro("shape", [](const Array& self) { return from_dims(self.shape()); })
      .def_prop_ro("strides",
                   [](const Array& self) {
                     return from_dims(self.layout().strides, itemsize(self.dtype()));
                   })
      .def_prop_ro("ndim", &Array::ndim)
      .def_prop_ro("size", &Array::size)
      .def_prop_ro("itemsize", [](const Array& self) { return itemsize(self.dtype()); })
      .def_prop_ro("nbytes", &Array::nbytes)
      .def_prop_ro("device", &Array::device)
      .def_prop_rw(
          "real", [](const Array& self) { return real(self); }, set_real)
      .def_prop_rw(
          "imag", [](const Array& self) { return imag(self); }, set_imag)
      .def_prop_ro("_is_contiguous", &Array::is_contiguous)
      .def_prop_ro("_is_value",
                   [](const Array& self) { return self.mutability() == Mutability::value; })
      .def_prop_ro("_is_writable",
                   [](const Array& self) { return self.mutability() == Mutability::writable; })
      .def("__len__", [](const Array& self) {
        if (self.ndim() == 0) throw Error(ErrorKind::type, "len: a 0-d array has no length");
        return self.shape()[0];
      });
}

void bind_conversions(nb::class_<Array>& type) {
  type.def("to_numpy", to_numpy, "A copy on the host.")
      .def("__array__", convert_to_host, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("item", python_item, "The only element, as a Python number.")
      .def("item", [](const Array& self,
                      std::int64_t position) { return python_item(ravel(self)(position)); })
      .def("__hash__",
           [](const Array& self) {
             if (self.mutability() != Mutability::value)
               throw Error(ErrorKind::type,
                           "hash: an array can change, unlike a single element such as x[0]");
             return nb::hash(python_item(self));
           })
      .def("tolist",
           [](const Array& self) { return nb::borrow<AnyObject>(to_numpy(self).attr("tolist")()); })
      .def("__bool__",
           [](const Array& self) {
             if (self.size() == 1) return item(self).as<bool>();
             throw Error(
                 ErrorKind::value,
                 nb::str("bool: an array of shape {} is neither true nor false; use any() or all()")
                     .format(from_dims(self.shape()))
                     .c_str());
           })
      .def("__int__", [](const Array& self) { return nb::int_(only_element("int", self)); })
      .def("__float__", [](const Array& self) { return nb::float_(only_element("float", self)); })
      .def("__complex__",
           [](const Array& self) {
             return nb::cast<std::complex<double>>(only_element("complex", self));
           })
      .def("__index__",
           [](const Array& self) {
             const Kind kind = kind_of(self.dtype());
             if (kind == Kind::signed_integer || kind == Kind::unsigned_integer)
               return nb::int_(only_element("index", self));
             throw Error(ErrorKind::type,
                         "index: an integer is needed, not " + std::string(name_of(self.dtype())));
           })
      .def("__str__", array_str, nb::call_guard<Released>())
      .def("__repr__", array_repr, nb::call_guard<Released>())
      .def("__format__", [](const Array& self, const nb::str& specification) {
        if (nb::len(specification) == 0) return nb::str(nb::cast(self));
        return nb::str(only_element("format", self).attr("__format__")(specification));
      });
}

}  // namespace

void bind_array(nb::class_<Array>& type) {
  bind_attributes(type);
  bind_conversions(type);
  known.array->tp_as_buffer->bf_getbuffer = refuse_buffer;
  type.def("__copy__", [](const Array& self) { return self.astype(self.dtype()); })
      .def("__deepcopy__",
           [](const Array& self, nb::handle /*memo*/) { return self.astype(self.dtype()); })
      .def(
          "to_device",
          [](const Array& self, const DeviceLike& device, nb::handle stream) {
            if (!stream.is_none())
              throw Error(ErrorKind::value, "to_device: a stream is not supported");
            return to_array(nb::find(self), {}, to_device(device));
          },
          "device"_a, nb::kw_only(), "stream"_a = nb::none(),
          "A copy on `device`, or the same elements if they are there already.");
}

}  // namespace ndgpu::python
