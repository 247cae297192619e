// The elementwise functions of the tables, as objects with the keywords and methods of NumPy's
// ufuncs.
#include "convert.hpp"
#include "slots.hpp"

namespace ndgpu::python {
namespace {

using UnaryFunction = Array (*)(const Operand&, const Array*);

struct Ufunc {
  const char* name;
  UnaryFunction unary = nullptr;
  BinaryFunction binary = nullptr;

  int operand_count() const { return unary != nullptr ? 1 : 2; }
  Array operator()(const Operand& a, const Operand& b, const Array* out) const {
    return unary != nullptr ? unary(a, out) : binary(a, b, out);
  }
};

[[noreturn]] void refuse(const Ufunc& self, const std::string& reason) {
  throw Error(ErrorKind::type, self.name + (": " + reason));
}

/// The operands, cast to `dtype` by the 'same_kind' rule unless that is only the result's.
Array computed_in(const Ufunc& self, const Operands<2>& operands, MaybeDType dtype, bool unsafe) {
  if (!dtype || dtype == bool_) {
    Array result = self(operands[0], operands[1], nullptr);
    if (!dtype || result.dtype() == bool_) return result;
    if (!unsafe) refuse(self, "does not give bool for these operands");
  }
  const Array* first = operands[0].array();
  const bool takes_modulus = self.unary == ndgpu::abs && first != nullptr &&
                             kind_of(first->dtype()) == Kind::complex &&
                             kind_of(*dtype) == Kind::real;
  if (takes_modulus)
    return ndgpu::abs(first->astype(promote_types(*dtype, complex64))).astype(*dtype);
  const auto cast = [&](const Operand& it) {
    const Array* array = it.array();
    if (!unsafe &&
        (array != nullptr ? kind_of(array->dtype()) > kind_of(*dtype)
                          : it.scalar().kind() > std::max(kind_of(*dtype), Kind::signed_integer))) {
      refuse(self, "cannot cast an operand to " + std::string(name_of(*dtype)) +
                       " by the 'same_kind' rule");
    }
    const Array* other = operands[0].array() != nullptr ? operands[0].array() : operands[1].array();
    return array != nullptr
               ? array->astype(*dtype)
               : asarray(it.scalar(), dtype, other != nullptr ? other->device() : MaybeDevice());
  };
  const Array result = self(cast(operands[0]), cast(operands[1]), nullptr);
  return result.dtype() == dtype ? result : result.astype(*dtype);
}

ArrayObject call(const Ufunc& self, const nb::args& arguments, nb::object out,
                 const ArrayLike& mask, const DTypeLike& dtype, const std::string& casting) {
  const size_t count = self.operand_count();
  if (arguments.size() < count || arguments.size() > count + (out.is_none() ? 1 : 0)) {
    refuse(self, "takes " + std::to_string(count) + " operands, then at most one output");
  }
  if (casting != "same_kind" && casting != "unsafe")
    refuse(self, "casting='" + casting + "' is not supported");
  if (arguments.size() > count) out = arguments[count];
  if (nb::isinstance<nb::tuple>(out) && nb::len(out) == 1) out = out[0];
  const Array* target = to_out(out);
  const Operands<2> operands({arguments[0], count == 2 ? nb::handle(arguments[1]) : Py_False},
                             target);
  if (mask.is(Py_True) && dtype.is_none() && casting != "unsafe") {
    if (target == nullptr)
      return make_object([&] { return self(operands[0], operands[1], nullptr); });
    self(operands[0], operands[1], target);
    return nb::borrow<ArrayObject>(out);
  }
  Array result = computed_in(self, operands, to_maybe_dtype(dtype), casting == "unsafe");
  if (target != nullptr && casting == "unsafe") result = result.astype(target->dtype());
  if (!mask.is(Py_True)) {
    const Array condition = to_array(mask, bool_, result.device());
    if (target != nullptr && kind_of(result.dtype()) <= kind_of(target->dtype())) {
      putmask(*target, broadcast_to(condition, target->shape()),
              broadcast_to(result, target->shape()));
      return nb::borrow<ArrayObject>(out);
    }
    result = where(condition, result, false);
  }
  return deliver_copy(self.name, target != nullptr ? broadcast_to(result, target->shape()) : result,
                      out);
}

/// Skips the parsing of keywords, which takes longer than recording the operation.
nb::object quick_call(nb::handle object, nb::handle arguments, nb::handle keywords) {
  const Ufunc& self = *nb::inst_ptr<Ufunc>(object);
  PyObject* const given = arguments.ptr();
  if (keywords.is_valid() || PyTuple_GET_SIZE(given) != self.operand_count())
    return call_python(object.attr("__call__"), arguments, keywords);
  const Operands<2> operands(
      {PyTuple_GET_ITEM(given, 0), self.binary != nullptr ? PyTuple_GET_ITEM(given, 1) : Py_False});
  return make_object([&] { return self(operands[0], operands[1], nullptr); });
}

void update_at(const Ufunc& self, const Array& a, nb::handle key, const ArrayLike& b) {
  if (self.unary != nullptr || b.is_none())
    refuse(self, "at is supported only with a second operand");
  const Operands<1> source({b}, &a);
  const Key indices(key, a.device());
  const Released released;
  ufunc_at(self.name, a, indices.parts(), source[0]);
}

}  // namespace

void bind_ufuncs(nb::module_& module) {
  nb::class_<Ufunc> type(module, "ufunc", "An elementwise function.", nb::is_final());
  type.def("__call__", call, "args"_a, "out"_a = nb::none(), "where"_a = true,
           "dtype"_a = nb::none(), "casting"_a = "same_kind",
           nb::sig("def __call__(self, *args: numpy.typing.ArrayLike, out: Array | tuple[Array] | "
                   "None = None, where: numpy.typing.ArrayLike = True, dtype: "
                   "numpy.typing.DTypeLike | None = None, casting: str = 'same_kind') -> Array"))
      .def_ro("name", &Ufunc::name)
      .def_prop_ro("nin", &Ufunc::operand_count)
      .def("__repr__", [](const Ufunc& self) { return nb::str("<ufunc '{}'>").format(self.name); })
      .def("at", update_at, "a"_a, "indices"_a.none(), "b"_a = nb::none());
  reinterpret_cast<PyTypeObject*>(type.ptr())->tp_call = slot<quick_call>;

  // Names that the package wraps or files elsewhere start with an underscore.
#define NDGPU_NAME(name, rule) \
  std::string_view(#rule) == "special" || std::string_view(#name) == "round" ? "_" #name : #name
#define NDGPU_ROW(name, rule, cost) module.attr(NDGPU_NAME(name, rule)) = Ufunc{#name, ndgpu::name};
  NDGPU_UNARY_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW
#define NDGPU_ROW(name, rule, cost) \
  module.attr(NDGPU_NAME(name, rule)) = Ufunc{#name, nullptr, ndgpu::name};
  NDGPU_BINARY_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW
}

}  // namespace ndgpu::python
