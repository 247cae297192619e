// The functions that make arrays: from Python's values, from nothing, and from files.
#include <nanobind/stl/filesystem.h>

#include "convert.hpp"

namespace ndgpu::python {
namespace {

using Order = std::optional<std::string>;

/// What `make` returns for a shape, laid out in Fortran's order if that is wanted.
template <class Make>
Array in_order(Dims shape, bool fortran, const Make& make) {
  if (!fortran) return make(shape);
  std::ranges::reverse(shape);
  return transpose(make(shape));
}

/// What `make` returns for a shape of the rank of `model`, with its axes nested as those of
/// `model`.
template <class Make>
Array make_in_stride_order(const Dims& shape, const Array& model, const Make& make) {
  Dims axes;
  for (int axis = 0; axis < model.ndim(); ++axis) axes.push_back(axis);
  const Dims sources = axes;
  if (transpose(model).is_contiguous() && !model.is_contiguous()) {
    std::ranges::reverse(axes);
  } else if (!model.is_contiguous()) {
    std::ranges::stable_sort(axes, std::greater{}, [&](std::int64_t axis) {
      return std::abs(model.layout().strides[axis]);
    });
  }
  Dims nested;
  for (const std::int64_t axis : axes) nested.push_back(shape[axis]);
  return moveaxis(make(nested), sources, axes);
}

/// `like` makes an array that lies as its model does, with a dtype and a device.
template <class Like>
Array filled_like(const ArrayLike& x, const Like& like, const DTypeLike& dtype,
                  const Order& given_order, const AxesLike& shape, const DeviceLike& device) {
  const Array model = to_array(x);
  const std::string order = given_order.value_or("K");
  if (order == "K" && shape.is_none()) return like(model, to_maybe_dtype(dtype), to_device(device));
  const Dims extents = shape.is_none() ? model.shape() : to_dims(shape);
  const auto make_empty = [&](const Dims& it) {
    return empty(it, to_maybe_dtype(dtype).value_or(model.dtype()),
                 to_device(device).value_or(model.device()));
  };
  const bool keeps_order = order == "K" && extents.size() == model.ndim();
  const bool fortran = order != "K" && is_fortran(order, &model);
  return like(keeps_order ? make_in_stride_order(extents, model, make_empty)
                          : in_order(extents, fortran, make_empty),
              MaybeDType(), MaybeDevice());
}

ArrayObject convert_plainly(const ArrayLike& object, const DTypeLike& dtype,
                            const DeviceLike& device, std::optional<bool> copy) {
  const Array* source = as_array(object);
  if (source == nullptr && nb::hasattr(object, "__cuda_array_interface__")) {
    const nb::object shared =
        nb::module_::import_("ndgpu._sharing").attr("from_cuda_array_interface")(object);
    return convert_plainly(nb::borrow<ArrayLike>(shared), dtype, device, copy.value_or(true));
  }
  if (copy == false && source == nullptr && nb::hasattr(object, "__dlpack__")) {
    const ArrayObject shared = make_object([&] { return import_array(object); });
    return convert_plainly(nb::borrow<ArrayLike>(shared), dtype, device, copy);
  }
  const MaybeDType type = to_maybe_dtype(dtype);
  const MaybeDevice target = to_device(device);
  const bool suits = source != nullptr && type.value_or(source->dtype()) == source->dtype() &&
                     target.value_or(source->device()) == source->device();
  if (copy == false && !suits)
    throw Error(ErrorKind::value,
                "asarray: copy=False needs an array of that dtype on that device");
  if (suits && copy != true && source->mutability() != Mutability::value)
    return nb::borrow<ArrayObject>(object);
  return make_object([&] {
    Array array = to_array(object, type, target);
    if (array.mutability() == Mutability::value) return full({}, array);
    return suits ? array.astype(array.dtype()) : array;
  });
}

ArrayObject convert(const ArrayLike& object, const DTypeLike& dtype, const Order& order,
                    const DeviceLike& device, std::optional<bool> copy, int ndmin) {
  ArrayObject plain = convert_plainly(object, dtype, device, copy);
  Array array = *as_array(plain);
  // "A" asks for no layout, but a plain copy is then in C order unless its source is in Fortran's.
  const Array* source = as_array(object);
  const bool is_plain_copy = source != nullptr && copy == true && source->dtype() == array.dtype();
  if (order && order != "K" && (order != "A" || is_plain_copy) && array.ndim() > 0) {
    array = is_fortran(order, source != nullptr ? source : &array) ? asfortranarray(array)
                                                                   : ascontiguousarray(array);
    if (copy == false && array.storage() != as_array(plain)->storage())
      throw Error(ErrorKind::value, "asarray: that order needs a copy");
  }
  while (array.ndim() < ndmin) array = expand_dims(array, {0});
  const bool same =
      array.storage() == as_array(plain)->storage() && array.ndim() == as_array(plain)->ndim();
  return same ? plain : make_object([&] { return array; });
}

void bind_fills(nb::module_& module) {
  module.def(
      "full",
      [](const DimsLike& shape, const ArrayLike& value, const DTypeLike& dtype, const Order& order,
         const DeviceLike& device) {
        const Array result =
            full(to_dims(shape), Operands<1>({value})[0], to_maybe_dtype(dtype), to_device(device));
        return is_fortran(order) && result.ndim() > 0 ? asfortranarray(result) : result;
      },
      "shape"_a, "fill_value"_a, "dtype"_a = nb::none(), "order"_a.none() = "C", nb::kw_only(),
      "device"_a = nb::none());
  module.def(
      "full_like",
      [](const ArrayLike& x, const ArrayLike& value, const DTypeLike& dtype, const Order& order,
         const AxesLike& shape, const DeviceLike& device) {
        const Operands<1> fill({value});
        const auto like = [&](const Array& model, auto... rest) {
          return full_like(model, fill[0], rest...);
        };
        return filled_like(x, like, dtype, order, shape, device);
      },
      "x"_a, "fill_value"_a, "dtype"_a = nb::none(), "order"_a.none() = "K", nb::kw_only(),
      "shape"_a = nb::none(), "device"_a = nb::none());
  const auto bind = [&](const char* name, auto* make, const char* like_name, auto* like) {
    module.def(
        name,
        [make](const DimsLike& shape, const DTypeLike& dtype, const Order& order,
               const DeviceLike& device) {
          return in_order(to_dims(shape), is_fortran(order), [&](const Dims& it) {
            return make(it, to_maybe_dtype(dtype), to_device(device));
          });
        },
        "shape"_a, "dtype"_a = nb::none(), "order"_a.none() = "C", nb::kw_only(),
        "device"_a = nb::none());
    module.def(
        like_name,
        [like](const ArrayLike& x, const DTypeLike& dtype, const Order& order,
               const AxesLike& shape, const DeviceLike& device) {
          return filled_like(x, like, dtype, order, shape, device);
        },
        "x"_a, "dtype"_a = nb::none(), "order"_a.none() = "K", nb::kw_only(),
        "shape"_a = nb::none(), "device"_a = nb::none());
  };
#define NDGPU_ROW(name, value) bind(#name, name, #name "_like", name##_like);
  NDGPU_FILLS(NDGPU_ROW)
#undef NDGPU_ROW
}

void bind_ranges(nb::module_& module) {
  module.def(
      "arange",
      [](const NumberLike& start, const NumberLike& stop, const NumberLike& step,
         const DTypeLike& dtype, const DeviceLike& device) {
        return arange(stop.is_none() ? 0 : to_scalar(start),
                      to_scalar(stop.is_none() ? start : stop), to_scalar(step),
                      to_maybe_dtype(dtype), to_device(device));
      },
      "start"_a, "stop"_a = nb::none(), "step"_a = 1, "dtype"_a = nb::none(), nb::kw_only(),
      "device"_a = nb::none());
  module.def(
      "eye",
      [](std::int64_t rows, std::optional<std::int64_t> columns, const IntLike& k,
         const DTypeLike& dtype, const DeviceLike& device) {
        return eye(rows, columns, to_integer(k, nullptr), to_maybe_dtype(dtype), to_device(device));
      },
      "N"_a, "M"_a = nb::none(), "k"_a = 0, "dtype"_a = nb::none(), nb::kw_only(),
      "device"_a = nb::none());
}

}  // namespace

void bind_creation(nb::module_& module, nb::class_<Array>& type) {
  type.def(
      "__init__",
      [](Array* self, const DimsLike& shape, const DTypeLike& dtype, const Order& order) {
        new (self) Array(in_order(to_dims(shape), is_fortran(order), [&](const Dims& it) {
          return empty(it, to_maybe_dtype(dtype));
        }));
      },
      "shape"_a, "dtype"_a = nb::none(), nb::kw_only(), "order"_a = nb::none());
  module.def("asarray", convert, "obj"_a, "dtype"_a = nb::none(), "order"_a = nb::none(),
             nb::kw_only(), "device"_a = nb::none(), "copy"_a = nb::none(), "ndmin"_a = 0,
             "Copies numbers, lists and NumPy arrays to the device. An ndgpu array that suits is "
             "returned as it is.");
  module.def("array", convert, "obj"_a, "dtype"_a = nb::none(), "order"_a = nb::none(),
             nb::kw_only(), "device"_a = nb::none(), "copy"_a.none() = true, "ndmin"_a = 0,
             "As `asarray`, but it always copies.");
  bind_fills(module);
  bind_ranges(module);
  module.def(
      "_load",
      [](const std::filesystem::path& file, const DeviceLike& device) {
        const MaybeDevice target = to_device(device);
        const Released released;
        return load(file, target);
      },
      "file"_a, nb::kw_only(), "device"_a = nb::none(),
      nb::sig("def _load(file: str | os.PathLike[str], *, device: Device | str | None = None) -> "
              "Array"),
      "Reads a `.npy` file.");
  module.def(
      "save",
      [](const std::filesystem::path& file, const ArrayLike& x) {
        const Array array = to_array(x, {}, as_array(x) != nullptr ? MaybeDevice() : "cpu");
        const Released released;
        save(file, array);
      },
      "file"_a, "arr"_a,
      nb::sig("def save(file: str | os.PathLike[str], arr: numpy.typing.ArrayLike) -> None"),
      "Writes a `.npy` file, adding that suffix if it is missing.");
}

}  // namespace ndgpu::python
