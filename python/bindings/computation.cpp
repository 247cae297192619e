// Casts, `where`, `clip`, and the reductions of the table.
#include "convert.hpp"

namespace ndgpu::python {
namespace {

using ReduceFunction = Array (*)(const Array&, const ReduceOptions&);

/// What `compute` returns, which is the very object `out` if there is one.
template <class Compute>
ArrayObject deliver(const ArrayObject& out, const Compute& compute) {
  const Array* target = to_out(out);
  if (target == nullptr) return make_object([&] { return compute(nullptr); });
  compute(target);
  return out;
}

ArrayObject clip_between(const ArrayLike& x, const ArrayLike& min, const ArrayLike& max,
                         const ArrayObject& out) {
  return deliver(out, [&](const Array* target) {
    const nb::handle unused(Py_False);
    const Operands<3> operands({x, min.is_none() ? unused : min, max.is_none() ? unused : max},
                               target);
    return clip(operands[0], min.is_none() ? std::nullopt : std::optional(operands[1]),
                max.is_none() ? std::nullopt : std::optional(operands[2]), target);
  });
}

ArrayObject cast(const ArrayLike& x, const DTypeLike& dtype,
                 const std::optional<std::string>& order, const std::string& casting, bool copy,
                 const DeviceLike& device) {
  const Array* given = as_array(x);
  Array result = to_array(x, to_dtype(dtype), to_device(device));
  if (casting != "unsafe" &&
      !known.numpy.attr("can_cast")(x.attr("dtype"), dtype, casting).is(Py_True)) {
    throw Error(ErrorKind::type, nb::str("astype: cannot cast {} to {} by the '{}' rule")
                                     .format(x.attr("dtype"), from_dtype(result.dtype()), casting)
                                     .c_str());
  }
  if (order && order != "K" && result.ndim() > 0)
    result = is_fortran(order, given != nullptr ? given : &result) ? asfortranarray(result)
                                                                   : ascontiguousarray(result);
  if (given == nullptr || result.storage() != given->storage())
    return make_object([&] { return result; });
  return copy ? make_object([&] { return result.astype(result.dtype()); })
              : nb::borrow<ArrayObject>(x);
}

/// Binds a function of the module, which is also a method, with NumPy's order of arguments.
template <class Function, class... Extra>
void bind_both(nb::module_& module, nb::class_<Array>& type, const char* name,
               const Function& function, const Extra&... extra) {
  module.def(name, function, "x"_a, extra...);
  type.def(name, function, extra...);
}

void bind_reduction(nb::module_& module, nb::class_<Array>& type, const char* name,
                    ReduceFunction function) {
  const auto reduce = [function](const ArrayLike& x, const AxesLike& axis, nb::handle dtype,
                                 const ArrayObject& out, bool keepdims, double correction,
                                 nb::handle initial, const ArrayLike& where) {
    return deliver(out, [&](const Array* target) {
      const Array array = to_array(x);
      const MaybeArray mask =
          where.is(Py_True)
              ? MaybeArray()
              : to_array(where, nb::hasattr(where, "dtype") ? MaybeDType() : bool_, array.device());
      return function(array,
                      {to_axes(axis), keepdims, to_maybe_dtype(dtype), correction, target,
                       mask ? &*mask : nullptr,
                       initial.is_none() ? std::nullopt : std::optional(to_scalar(initial))});
    });
  };
  if (function == ndgpu::var || function == ndgpu::std) {
    bind_both(
        module, type, name,
        [reduce](const ArrayLike& x, const AxesLike& axis, const DTypeLike& dtype,
                 const ArrayObject& out, double ddof, bool keepdims, const ArrayLike& where,
                 double correction) {
          if (ddof != 0 && correction != 0)
            throw Error(ErrorKind::value, "var: give ddof or correction, not both");
          return reduce(x, axis, dtype, out, keepdims, ddof + correction, nb::none(), where);
        },
        "axis"_a = nb::none(), "dtype"_a = nb::none(), "out"_a = nb::none(), "ddof"_a = 0,
        "keepdims"_a = false, nb::kw_only(), "where"_a = true, "correction"_a = 0);
  } else if (function == sum || function == prod || function == mean) {
    bind_both(
        module, type, name,
        [reduce](const ArrayLike& x, const AxesLike& axis, const DTypeLike& dtype,
                 const ArrayObject& out, bool keepdims, const NumberLike& initial,
                 const ArrayLike& where) {
          return reduce(x, axis, dtype, out, keepdims, 0, initial, where);
        },
        "axis"_a = nb::none(), "dtype"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false,
        "initial"_a = nb::none(), "where"_a = true);
  } else {
    bind_both(
        module, type, name,
        [reduce](const ArrayLike& x, const AxesLike& axis, const ArrayObject& out, bool keepdims,
                 const NumberLike& initial, const ArrayLike& where) {
          return reduce(x, axis, nb::none(), out, keepdims, 0, initial, where);
        },
        "axis"_a = nb::none(), "out"_a = nb::none(), "keepdims"_a = false, "initial"_a = nb::none(),
        "where"_a = true);
  }
}

DTypeObject common_type(const nb::args& objects) {
  std::vector<Operand> operands;
  for (const nb::handle object : objects) {
    const auto scalar = as_scalar(object);
    const bool has_dtype = !scalar && !object.is_type() && nb::hasattr(object, "dtype");
    operands.emplace_back(
        scalar ? *scalar
               : Scalar().typed(to_dtype(has_dtype ? object.attr("dtype").attr("type") : object)));
  }
  return from_dtype(result_type(operands));
}

}  // namespace

void bind_computation(nb::module_& module, nb::class_<Array>& type) {
#define NDGPU_ROW(name) bind_reduction(module, type, #name, ndgpu::name);
  NDGPU_REDUCTIONS(NDGPU_ROW)
#undef NDGPU_ROW
  module.def(
      "where",
      [](const ArrayLike& condition, const ArrayLike& x1, const ArrayLike& x2) {
        const Operands<3> operands({condition, x1, x2});
        return make_object([&] { return where(operands[0], operands[1], operands[2]); });
      },
      "condition"_a, "x1"_a, "x2"_a);
  module.def(
      "where", [](const ArrayLike& condition) { return from_arrays(nonzero(to_array(condition))); },
      "condition"_a);
  module.def("_clip", clip_between, "x"_a, "min"_a = nb::none(), "max"_a = nb::none(),
             "out"_a = nb::none());
  bind_both(module, type, "astype", cast, "dtype"_a, "order"_a.none() = "K", "casting"_a = "unsafe",
            nb::kw_only(), "copy"_a = true, "device"_a = nb::none());
  module.def("result_type", common_type,
             nb::sig("def result_type(*operands: numpy.typing.ArrayLike | numpy.typing.DTypeLike) "
                     "-> numpy.dtype[typing.Any]"));
}

}  // namespace ndgpu::python
