// Between Python's objects and the library's values.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <forward_list>

#include "interpreter_lock.hpp"
#include "ndgpu/ndgpu.hpp"

namespace ndgpu::python {

namespace nb = nanobind;
using namespace nb::literals;

/// The Python objects that conversions need. They are never released.
struct Known {
  PyTypeObject* array = nullptr;
  nb::handle numpy, numpy_array, numpy_scalar, check_error;
  std::array<nb::handle, dtype_count> dtypes, scalar_types;
};
extern Known known;
void import_numpy();
/// bfloat16 is left until it is used, since its package can take a second to import.
void import_dtype(DType dtype);

/// An argument that the function converts itself, so that a refusal can say what is wrong. The
/// stubs give it the type `hint`.
#define NDGPU_LOOSE_ARGUMENT(Type, hint)                                  \
  struct Type : nb::object {                                              \
    NB_OBJECT_DEFAULT(Type, object, hint, [](PyObject*) { return true; }) \
  };
NDGPU_LOOSE_ARGUMENT(ArrayLike, "numpy.typing.ArrayLike")
NDGPU_LOOSE_ARGUMENT(DTypeLike, "numpy.typing.DTypeLike")
NDGPU_LOOSE_ARGUMENT(DeviceLike, "ndgpu._core.Device | str")
#define NDGPU_DIMS_HINT "typing.SupportsIndex | collections.abc.Sequence[typing.SupportsIndex]"
NDGPU_LOOSE_ARGUMENT(DimsLike, NDGPU_DIMS_HINT)
NDGPU_LOOSE_ARGUMENT(AxesLike, NDGPU_DIMS_HINT " | None")
NDGPU_LOOSE_ARGUMENT(ArraysLike, "collections.abc.Iterable[numpy.typing.ArrayLike]")
NDGPU_LOOSE_ARGUMENT(IntLike, "typing.SupportsIndex")
NDGPU_LOOSE_ARGUMENT(MaybeIntLike, "typing.SupportsIndex | None")
NDGPU_LOOSE_ARGUMENT(BoolLike, "bool")
NDGPU_LOOSE_ARGUMENT(NumberLike, "complex | numpy.number | ndgpu._core.Array")
/// And results that the stubs give a type.
NDGPU_LOOSE_ARGUMENT(ArrayObject, "ndgpu._core.Array")
NDGPU_LOOSE_ARGUMENT(ArraysObject, "tuple[ndgpu._core.Array, ...]")
NDGPU_LOOSE_ARGUMENT(DTypeObject, "numpy.dtype[typing.Any]")
NDGPU_LOOSE_ARGUMENT(ShapeObject, "tuple[int, ...]")
NDGPU_LOOSE_ARGUMENT(HostArray, "numpy.typing.NDArray[typing.Any]")
NDGPU_LOOSE_ARGUMENT(AnyObject, "typing.Any")
#undef NDGPU_LOOSE_ARGUMENT

/// The member of an enumeration that has this name.
template <class Enumeration>
Enumeration to_choice(const char* what, const std::string& name,
                      std::initializer_list<std::string_view> names) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Enumeration>(found - names.begin());
  std::string all;
  for (const std::string_view it : names) all.append(all.empty() ? "'" : ", '").append(it) += '\'';
  throw Error(ErrorKind::value, what + (": '" + name + "' is not one of ") + all);
}

/// Null unless `object` is an array.
inline const Array* as_array(nb::handle object) {
  return Py_TYPE(object.ptr()) == known.array ? nb::inst_ptr<Array>(object) : nullptr;
}

/// A new Python array that holds what `make` returns.
template <class Make>
ArrayObject make_object(const Make& make) {
  nb::object object = nb::inst_alloc(known.array);
  new (nb::inst_ptr<Array>(object)) Array(make());
  nb::inst_mark_ready(object);
  return nb::steal<ArrayObject>(object.release());
}

/// Whether the object's class has an `__array_ufunc__` other than that of NumPy's arrays.
bool overrides_ufuncs(nb::handle object);

DType to_dtype(nb::handle dtype);
MaybeDType to_maybe_dtype(nb::handle dtype);
inline DTypeObject from_dtype(DType dtype) {
  if (!known.dtypes[static_cast<int>(dtype)].is_valid()) import_dtype(dtype);
  return nb::borrow<DTypeObject>(known.dtypes[static_cast<int>(dtype)]);
}
MaybeDevice to_device(nb::handle device);
/// An integer, or a sequence of them.
Dims to_dims(nb::handle dims);
ShapeObject from_dims(const Dims& dims, std::int64_t scale = 1);
inline Axes to_axes(nb::handle axes) { return axes.is_none() ? Axes() : to_dims(axes); }
/// Raises `overflow` if it needs more than 64 bits, or with null clamps it.
std::int64_t to_integer(nb::handle integer, PyObject* overflow);

/// Nothing unless `object` is a Python number or a NumPy scalar.
std::optional<Scalar> as_scalar(nb::handle object);
/// Takes a 0-d array too.
Scalar to_scalar(nb::handle object);
AnyObject from_scalar(const Scalar& scalar);

/// NumPy's `asarray`. What is not an array already is copied to `device`.
Array to_array(nb::handle object, MaybeDType dtype = {}, MaybeDevice device = {});
/// The same, but an empty list has integers, and integers from the host are checked when they are
/// used.
Array to_indices(nb::handle object, MaybeDevice device);
/// The device of an array, or of the first array in nested lists.
MaybeDevice device_in(nb::handle object);
ArraysObject from_arrays(const Arrays& arrays);
/// Null for None.
const Array* to_out(nb::handle out);
/// `result`, or `out` once that has been given its elements.
ArrayObject deliver_copy(const std::string& name, const Array& result, nb::handle out);
/// Whether NumPy's `order` asks for Fortran's. "A" and "K" do if `model` lies so.
bool is_fortran(const std::optional<std::string>& order, const Array* model = nullptr);
/// An array over the memory of an object that speaks DLPack.
Array import_array(nb::handle object);
HostArray to_numpy(const Array& array);
/// Waits without holding up other Python threads.
Scalar item(const Array& array);

/// The operands of one call. Lists and NumPy arrays are copied to the device of the others.
template <std::size_t count>
class Operands {
 public:
  explicit Operands(const std::array<nb::handle, count>& objects, const Array* out = nullptr) {
    for (std::size_t i = 0; i < count; ++i) {
      if (const Array* array = as_array(objects[i])) {
        operands_[i].emplace(*array);
      } else if (const auto scalar = as_scalar(objects[i])) {
        operands_[i].emplace(*scalar);
      } else {
        upload(i, objects, out);
      }
    }
  }
  const Operand& operator[](std::size_t i) const { return *operands_[i]; }

 private:
  [[gnu::noinline]] void upload(std::size_t i, const std::array<nb::handle, count>& objects,
                                const Array* model) {
    for (const nb::handle other : objects)
      model = as_array(other) != nullptr ? as_array(other) : model;
    const MaybeDevice device = model != nullptr ? model->device() : MaybeDevice();
    uploads_[i] = make_object([&] { return to_array(objects[i], {}, device); });
    operands_[i].emplace(*as_array(uploads_[i]));
  }

  std::array<std::optional<Operand>, count> operands_;
  std::array<nb::object, count> uploads_;
};

/// The parts of `x[key]`, and the arrays that they refer to.
class Key {
 public:
  Key(nb::handle key, Device device);
  std::span<const Index> parts() const {
    return count_ <= few_.size() ? std::span(few_).first(count_) : std::span(many_);
  }
  bool has_array() const { return !arrays_.empty(); }

 private:
  Index convert(nb::handle part, Device device);

  std::size_t count_;
  std::array<Index, 3> few_;
  std::vector<Index> many_;
  std::forward_list<Array> arrays_;
};

/// Sets Python's error from the exception being handled.
void raise_current_exception() noexcept;
void raise_error(const Error& error);

void lend_numpys_fourier();
void bind_array(nb::class_<Array>& type);
void bind_operators(nb::class_<Array>& type);
void bind_indexing(nb::class_<Array>& type);
void bind_extensions(nb::module_& module);
void bind_interop(nb::module_& module);
void bind_files(nb::module_& module);
void bind_ufuncs(nb::module_& module);
void bind_catalog(nb::module_& module);
void bind_streams(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_capture(nb::module_& module);
void bind_communicator(nb::module_& module);
void bind_inspection(nb::module_& module);
/// Those within tuples, lists and dicts too.
Arrays arrays_in(nb::handle object);
void bind_creation(nb::module_& module, nb::class_<Array>& type);
void bind_views(nb::module_& module, nb::class_<Array>& type);
void bind_dlpack(nb::module_& module, nb::class_<Array>& type);
void bind_computation(nb::module_& module, nb::class_<Array>& type);

}  // namespace ndgpu::python
