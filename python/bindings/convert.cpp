// Between Python's objects and the library's values.
#include "convert.hpp"

#include "host_arrays.hpp"

#include <nanobind/stl/string_view.h>

#include <format>

namespace ndgpu::python {
namespace {

/// The memory of a C-contiguous NumPy array, whatever its dtype.
class HostMemory {
 public:
  explicit HostMemory(nb::handle array) {
    if (PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_C_CONTIGUOUS) != 0)
      throw nb::python_error();
  }
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;
  ~HostMemory() { PyBuffer_Release(&buffer_); }

  void* data() const { return buffer_.buf; }
  Dims shape() const { return Dims(std::span(buffer_.shape, buffer_.ndim)); }

 private:
  Py_buffer buffer_{};
};

MaybeDType find_dtype(const std::array<nb::handle, dtype_count>& objects, nb::handle wanted) {
  const auto* found =
      std::ranges::find(objects, wanted.ptr(), [](nb::handle it) { return it.ptr(); });
  return found == objects.end() ? MaybeDType() : static_cast<DType>(found - objects.begin());
}

/// `descriptor` is a `numpy.dtype`.
DType find_dtype_ignoring_byte_order(nb::handle descriptor) {
  if (const auto found = find_dtype(known.dtypes, descriptor)) return *found;
  // Names are the same for either byte order, and for `long` and `long long`.
  const auto name = nb::cast<std::string>(descriptor.attr("name"));
  for (int i = 0; i < dtype_count; ++i) {
    if (name == name_of(static_cast<DType>(i))) return static_cast<DType>(i);
  }
  throw Error(ErrorKind::type,
              "dtype: " + name +
                  " is not supported; arrays hold bool, integers, floats and complex numbers");
}

Scalar integer_scalar(nb::handle integer) {
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (overflow == 0) return value;
  if (std::uint64_t large = 0; nb::try_cast(integer, large)) return large;
  return Scalar::huge_integer(static_cast<double>(nb::float_(integer)));
}

/// The axes of a NumPy array by falling stride, which is how NumPy's copy of it would lie.
Dims memory_order(nb::handle host) {
  const Dims strides = to_dims(host.attr("strides"));
  Dims order;
  for (int axis = 0; axis < strides.size(); ++axis) order.push_back(axis);
  if (nb::cast<bool>(host.attr("flags").attr("c_contiguous"))) return order;
  std::ranges::stable_sort(order, std::greater{},
                           [&](std::int64_t axis) { return std::abs(strides[axis]); });
  return order;
}

/// Throws if `object` is of a subclass of ndarray that means more than its elements, such as a mask
/// or a unit.
void check_subclass(nb::handle object) {
  if (object.type().is(known.numpy_array) || !nb::isinstance(object, known.numpy_array)) return;
  if (nb::hasattr(object, "_mask") &&
      known.numpy.attr("ma").attr("is_masked")(object).is(Py_True)) {
    throw Error(ErrorKind::type,
                "asarray: the NumPy array has masked elements, which an ndgpu array cannot have; "
                "use its filled() or compressed()");
  }
  if (overrides_ufuncs(object)) {
    throw Error(ErrorKind::type,
                std::format("asarray: {} has arithmetic of its own, which would be lost; pass "
                            "numpy.asarray of it to use only its elements",
                            nb::inst_name(object).c_str()));
  }
}

Array upload(nb::handle object, MaybeDType dtype, Device device) {
  check_subclass(object);
  const nb::object host =
      known.numpy.attr("asarray")(object, dtype ? nb::object(from_dtype(*dtype)) : nb::none());
  DType found = find_dtype_ignoring_byte_order(host.attr("dtype"));
  // Python's floats are the device's default floats.
  if (!dtype && !device.has_float64() && !nb::hasattr(object, "dtype")) {
    found = found == float64 ? float32 : found == complex128 ? complex64 : found;
  }
  const Dims order = memory_order(host);
  const HostMemory memory(known.numpy.attr("asarray")(host.attr("transpose")(from_dims(order)),
                                                      from_dtype(found), "C"));
  Dims back = order;
  for (int axis = 0; axis < order.size(); ++axis) back[order[axis]] = axis;
  const Released released;
  return permute_dims(asarray(memory.data(), memory.shape(), found, device), back);
}

}  // namespace

Known known;

void import_numpy() {
  known.numpy = nb::module_::import_("numpy").release();
  known.numpy_array = nb::getattr(known.numpy, "ndarray").release();
  known.numpy_scalar = nb::getattr(known.numpy, "generic").release();
  for (int i = 0; i < dtype_count; ++i) {
    if (const auto dtype = static_cast<DType>(i); dtype != bfloat16) import_dtype(dtype);
  }
}

void import_dtype(DType dtype) {
  if (dtype == bfloat16) nb::module_::import_("ml_dtypes");  // It teaches NumPy the name.
  const int i = static_cast<int>(dtype);
  known.dtypes[i] = known.numpy.attr("dtype")(name_of(dtype)).release();
  known.scalar_types[i] = nb::getattr(known.dtypes[i], "type").release();
}

DType to_dtype(nb::handle dtype) {
  if (const auto found = find_dtype(known.scalar_types, dtype)) return *found;
  if (const auto found = find_dtype(known.dtypes, dtype)) return *found;
  if (nb::isinstance<nb::str>(dtype) && nb::cast<std::string_view>(dtype) == name_of(bfloat16))
    return bfloat16;
  const nb::object descriptor = known.numpy.attr("dtype")(dtype);
  const DType found = find_dtype_ignoring_byte_order(descriptor);
  if (descriptor.attr("isnative").is(Py_True)) return found;
  throw Error(ErrorKind::type,
              std::format("dtype: '{}' is not in the machine's byte order; use {}, and change the "
                          "order of a copy from to_numpy()",
                          nb::str(descriptor).c_str(), name_of(found)));
}

bool overrides_ufuncs(nb::handle object) {
  const nb::object inherited = known.numpy_array.attr("__array_ufunc__");
  return !nb::getattr(object.type(), "__array_ufunc__", inherited).is(inherited);
}

MaybeDType to_maybe_dtype(nb::handle dtype) {
  return dtype.is_none() ? MaybeDType() : to_dtype(dtype);
}

MaybeDevice to_device(nb::handle device) {
  if (device.is_none()) return {};
  if (nb::isinstance<Device>(device)) return nb::cast<Device>(device);
  if (nb::isinstance<nb::str>(device)) return Device(nb::cast<std::string_view>(device));
  throw Error(ErrorKind::type, std::string("device: a name such as 'cuda:0' is needed, not ") +
                                   nb::repr(device).c_str());
}

std::int64_t to_integer(nb::handle integer, PyObject* overflow) {
  const Py_ssize_t value = PyNumber_AsSsize_t(integer.ptr(), overflow);
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

Dims to_dims(nb::handle dims) {
  const bool single =
      PyLong_Check(dims.ptr()) || PySequence_Check(dims.ptr()) == 0 ||
      (!PyTuple_Check(dims.ptr()) && nb::getattr(dims, "ndim", nb::none()).equal(nb::int_(0)));
  if (single) return {to_integer(dims, PyExc_ValueError)};
  Dims values;
  for (const nb::handle value : dims) values.push_back(to_integer(value, PyExc_ValueError));
  return values;
}

ShapeObject from_dims(const Dims& dims, std::int64_t scale) {
  auto tuple = nb::steal<ShapeObject>(PyTuple_New(dims.size()));
  if (!tuple.is_valid()) throw nb::python_error();
  for (int i = 0; i < dims.size(); ++i)
    PyTuple_SET_ITEM(tuple.ptr(), i, nb::int_(dims[i] * scale).release().ptr());
  return tuple;
}

std::optional<Scalar> as_scalar(nb::handle object) {
  PyObject* const it = object.ptr();
  if (PyFloat_CheckExact(it)) return PyFloat_AS_DOUBLE(it);
  if (PyBool_Check(it)) return it == Py_True;
  if (PyLong_Check(it)) return integer_scalar(object);
  if (nb::isinstance(object, known.numpy_scalar)) {
    const DType dtype = to_dtype(object.type());
    return to_scalar(object.attr("item")()).typed(dtype);
  }
  if (PyFloat_Check(it)) return PyFloat_AS_DOUBLE(it);
  if (PyComplex_Check(it))
    return std::complex(PyComplex_RealAsDouble(it), PyComplex_ImagAsDouble(it));
  return {};
}

Scalar to_scalar(nb::handle object) {
  if (const auto scalar = as_scalar(object)) return *scalar;
  return item(to_array(object, {}, "cpu"));
}

AnyObject from_scalar(const Scalar& scalar) {
  const auto boxed = [&]() -> nb::object {
    switch (scalar.kind()) {
      case Kind::boolean: return nb::bool_(scalar.as<bool>());
      case Kind::real: return nb::float_(scalar.real());
      case Kind::complex: return nb::steal(PyComplex_FromDoubles(scalar.real(), scalar.imag()));
      default:
        return scalar.real() < 0 ? nb::int_(scalar.as<std::int64_t>()) : nb::int_(scalar.bits());
    }
  };
  return nb::steal<AnyObject>(boxed().release());
}

Array to_array(nb::handle object, MaybeDType dtype, MaybeDevice device) {
  if (const Array* array = as_array(object)) {
    const auto cast = [&](const Array& it) {
      return !dtype || dtype == it.dtype() ? it : it.astype(*dtype);
    };
    if (!device || device == array->device()) return cast(*array);
    const Released released;
    return device->has_float64() ? cast(array->to_device(*device))
                                 : cast(*array).to_device(*device);
  }
  if (const auto scalar = as_scalar(object); scalar && !scalar->dtype())
    return asarray(*scalar, dtype, device);
  if (const MaybeDevice found = device_in(object)) {
    Arrays parts;
    for (const nb::handle part : object)
      parts.push_back(to_array(part, dtype, device ? device : found));
    return stack(parts);
  }
  return upload(object, dtype, device ? *device : default_device());
}

Array to_indices(nb::handle object, MaybeDevice device) {
  if (device_in(object)) return to_array(object);
  const nb::object host = known.numpy.attr("asarray")(object);
  const bool empty_list = !nb::hasattr(object, "dtype") && host.attr("size").equal(nb::int_(0));
  if (!empty_list &&
      !nb::str("iu").attr("__contains__")(host.attr("dtype").attr("kind")).is(Py_True)) {
    if (nb::cast<std::string>(host.attr("dtype").attr("kind")) == "b")
      return to_array(host, {}, device);
    throw Error(ErrorKind::index, nb::str("index: only integers, slices, None, ... and arrays of "
                                          "integers or bool are indices, not {} of {}")
                                      .format(object.type().attr("__name__"), host.attr("dtype"))
                                      .c_str());
  }
  const HostMemory memory(known.numpy.attr("asarray")(host, from_dtype(int64), "C"));
  const Released released;
  return as_indices(static_cast<const std::int64_t*>(memory.data()), memory.shape(), device);
}

MaybeDevice device_in(nb::handle object) {
  const auto search = [](const auto& self, PyObject* it, int depth) -> MaybeDevice {
    if (const Array* array = as_array(it)) return array->device();
    if (!PyList_CheckExact(it) && !PyTuple_Check(it)) return {};
    if (depth > max_rank)
      throw Error(ErrorKind::value, "asarray: the lists are nested deeper than an array's 64 axes");
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(it); ++i) {
      if (auto found = self(self, PySequence_Fast_GET_ITEM(it, i), depth + 1)) return found;
    }
    return {};
  };
  return search(search, object.ptr(), 0);
}

ArraysObject from_arrays(const Arrays& arrays) {
  nb::list list;
  for (const Array& it : arrays) list.append(make_object([&] { return it; }));
  return nb::borrow<ArraysObject>(nb::tuple(list));
}

const Array* to_out(nb::handle out) {
  if (out.is_none() || as_array(out) != nullptr) return as_array(out);
  throw Error(ErrorKind::type,
              std::string("out: must be an ndgpu array, not ") + nb::inst_name(out).c_str());
}

ArrayObject deliver_copy(const std::string& name, const Array& result, nb::handle out) {
  const Array* target = to_out(out);
  if (target == nullptr) return make_object([&] { return result; });
  if (target->shape() != result.shape()) {
    throw Error(ErrorKind::value,
                nb::str("{}: the result has shape {} and the output has {}")
                    .format(name, from_dims(result.shape()), from_dims(target->shape()))
                    .c_str());
  }
  positive(result, target);
  return nb::borrow<ArrayObject>(out);
}

bool is_fortran(const std::optional<std::string>& order, const Array* model) {
  if (!order || order == "C" || order == "F") return order == "F";
  if (model == nullptr || (order != "A" && order != "K"))
    throw Error(ErrorKind::value,
                "order: '" + *order + "' is not supported here; it can be 'C' or 'F'");
  return !model->is_contiguous() && transpose(*model).is_contiguous();
}

HostArray to_numpy(const Array& array) {
  nb::object host = empty_host_array(array);
  const HostMemory memory(host);
  {
    const Released released;
    array.copy_to_host(memory.data());
  }
  return nb::steal<HostArray>(host.release());
}

Scalar item(const Array& array) {
  const Released released;
  return array.item();
}

void raise_error(const Error& error) {
  const nb::object message = nb::steal(PyUnicode_DecodeFSDefault(error.what()));
  const auto raise = [&](nb::handle type) { PyErr_SetObject(type.ptr(), message.ptr()); };
  switch (error.kind()) {
    case ErrorKind::value: raise(PyExc_ValueError); break;
    case ErrorKind::type: raise(PyExc_TypeError); break;
    case ErrorKind::index: raise(PyExc_IndexError); break;
    case ErrorKind::axis: raise(known.numpy.attr("exceptions").attr("AxisError")); break;
    case ErrorKind::overflow: raise(PyExc_OverflowError); break;
    case ErrorKind::memory: raise(PyExc_MemoryError); break;
    case ErrorKind::device: raise(PyExc_RuntimeError); break;
    case ErrorKind::check: raise(known.check_error); break;
    case ErrorKind::buffer: raise(PyExc_BufferError); break;
    case ErrorKind::linalg: raise(known.numpy.attr("linalg").attr("LinAlgError")); break;
    case ErrorKind::file:
      PyErr_SetObject(
          PyExc_OSError,
          nb::make_tuple(static_cast<const FileError&>(error).code().value(), message).ptr());
  }
}

void raise_current_exception() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    raise_error(error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

}  // namespace ndgpu::python
