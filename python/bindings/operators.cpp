// Python's arithmetic, bitwise and comparison operators.
#include <format>

#include "convert.hpp"
#include "slots.hpp"

namespace ndgpu::python {
namespace {

bool is_array_or_number(nb::handle object) {
  PyObject* const it = object.ptr();
  return Py_TYPE(it) == known.array || PyFloat_Check(it) || PyLong_Check(it) || PyComplex_Check(it);
}

/// Whether NumPy would convert `object` to an array of its elements.
bool is_array_like(nb::handle object) {
  PyObject* const it = object.ptr();
  if (PyUnicode_Check(it) || PyBytes_Check(it)) return false;
  return PySequence_Check(it) != 0 || PyObject_CheckBuffer(it) != 0 ||
         nb::hasattr(object.type(), "__array__") || nb::hasattr(object, "__array_interface__");
}

/// Whether `object` is another library's array, whose reflected operator is to be called.
bool is_foreign_array(nb::handle object) {
  if (nb::isinstance(object, known.numpy_scalar)) return false;
  if (nb::isinstance(object, known.numpy_array)) return overrides_ufuncs(object);
  return std::ranges::any_of(
      std::array{"__array_ufunc__", "__array_priority__", "__array_namespace__"},
      [&](const char* name) { return nb::hasattr(object.type(), name); });
}

/// Whether `*` means something else for `other`: a sequence is repeated by an integer scalar, and
/// `numpy.matrix` multiplies matrices.
bool overrides_multiply(const Array& array, nb::handle other) {
  if (nb::isinstance(other, known.numpy_array))
    return nb::isinstance(other, known.numpy.attr("matrix"));
  const Kind kind = kind_of(array.dtype());
  return array.mutability() == Mutability::value &&
         (kind == Kind::signed_integer || kind == Kind::unsigned_integer) &&
         PyType_GetSlot(Py_TYPE(other.ptr()), Py_sq_repeat) != nullptr;
}

/// Whether to compute with `a` and `b`, one of which is an array. If not, Python tries the other's
/// operator.
[[gnu::noinline]] bool accepts_operands(BinaryFunction function, nb::handle a, nb::handle b) {
  const auto [array, other] = as_array(a) != nullptr ? std::pair(a, b) : std::pair(b, a);
  if (function == multiply && overrides_multiply(*as_array(array), other)) return false;
  if (PyList_CheckExact(other.ptr()) || other.type().is(known.numpy_array) ||
      nb::isinstance(other, known.numpy_scalar))
    return true;
  return is_array_like(other) && !is_foreign_array(other);
}

ArrayObject compute(BinaryFunction function, nb::handle a, nb::handle b) {
  if (!(is_array_or_number(a) && is_array_or_number(b)) && !accepts_operands(function, a, b))
    return nb::borrow<ArrayObject>(Py_NotImplemented);
  const Operands<2> operands({a, b});
  return make_object([&] { return function(operands[0], operands[1], nullptr); });
}

/// It never returns NotImplemented for an array, since Python would then rebind the name and leave
/// the array's other views unchanged.
ArrayObject compute_in_place(BinaryFunction function, nb::handle self, nb::handle other) {
  const Array* target = as_array(self);
  if (target->mutability() == Mutability::value) return compute(function, self, other);
  if (!is_array_or_number(other) && !is_array_like(other)) {
    throw Error(ErrorKind::type,
                std::format("in-place operator: the operand must be a number or an array, not {}",
                            nb::inst_name(other).c_str()));
  }
  function(*target, Operands<1>({other}, target)[0], target);
  return nb::borrow<ArrayObject>(self);
}

template <BinaryFunction function>
ArrayObject binary(nb::handle a, nb::handle b) {
  return compute(function, a, b);
}

template <BinaryFunction function>
ArrayObject in_place(nb::handle self, nb::handle other) {
  return compute_in_place(function, self, other);
}

template <auto function>
ArrayObject unary(nb::handle self) {
  return make_object([&] { return function(*as_array(self), nullptr); });
}

template <auto function>
ArrayObject without_modulus(nb::handle a, nb::handle b, nb::handle modulus) {
  return modulus.is_none() ? function(a, b) : nb::borrow<ArrayObject>(Py_NotImplemented);
}

struct Comparison {
  const char* name;
  BinaryFunction function;
};
/// In the order of Py_LT to Py_GE.
constexpr Comparison comparisons[] = {{"__lt__", less},    {"__le__", less_equal},
                                      {"__eq__", equal},   {"__ne__", not_equal},
                                      {"__gt__", greater}, {"__ge__", greater_equal}};

/// `==` or `!=` with an object that is no operand, which Python would answer by identity.
[[gnu::noinline]] ArrayObject compare_with_object(nb::handle self, nb::handle other, int kind) {
  auto reflected =
      nb::steal<ArrayObject>(Py_TYPE(other.ptr())->tp_richcompare(other.ptr(), self.ptr(), kind));
  if (!reflected.is_valid()) throw nb::python_error();
  if (!reflected.is(Py_NotImplemented)) return reflected;
  if (is_array_like(other) || nb::hasattr(other.type(), "__float__")) {
    throw Error(ErrorKind::type,
                std::format("{}: cannot compare an array with {}; convert it first",
                            comparisons[kind].name, nb::inst_name(other).c_str()));
  }
  // No element equals None, a string or the like.
  return make_object([&] {
    const Array result = full_like(*as_array(self), kind == Py_NE, bool_);
    return result.ndim() == 0 ? ravel(result)(0) : result;
  });
}

ArrayObject compare(nb::handle self, nb::handle other, int kind) {
  ArrayObject result = compute(comparisons[kind].function, self, other);
  if (!result.is(Py_NotImplemented) || (kind != Py_EQ && kind != Py_NE)) return result;
  return compare_with_object(self, other, kind);
}

void define_operator(nb::class_<Array>& type, const std::string& name, BinaryFunction function) {
  using Self = nb::pointer_and_handle<Array>;
  type.def(("__" + name + "__").c_str(),
           [function](Self self, const ArrayLike& other) {
             return compute(function, self.h, other);
           })
      .def(("__r" + name + "__").c_str(),
           [function](Self self, const ArrayLike& other) {
             return compute(function, other, self.h);
           })
      .def(("__i" + name + "__").c_str(), [function](Self self, const ArrayLike& other) {
        return compute_in_place(function, self.h, other);
      });
}

}  // namespace

// X(the method's name, the slot's, the function)
// clang-format off
#define NDGPU_OPERATORS(X)                                                                  \
  X(add, add, add) X(sub, subtract, subtract) X(mul, multiply, multiply)                    \
  X(truediv, true_divide, divide) X(floordiv, floor_divide, floor_divide)                   \
  X(mod, remainder, remainder) X(lshift, lshift, bitwise_left_shift)                        \
  X(rshift, rshift, bitwise_right_shift)
// clang-format on

void bind_operators(nb::class_<Array>& type) {
#define NDGPU_ROW(name, slot_name, function) define_operator(type, #name, function);
  NDGPU_OPERATORS(NDGPU_ROW)
#undef NDGPU_ROW
  define_operator(type, "and", bitwise_and);
  define_operator(type, "or", bitwise_or);
  define_operator(type, "xor", bitwise_xor);
  define_operator(type, "pow", pow);
  for (const Comparison& it : comparisons) {
    const std::string signature =
        std::string("def ") + it.name + "(self, other: object, /) -> typing.Any";
    type.def(
        it.name,
        [&it](nb::pointer_and_handle<Array> self, nb::handle other) {
          return compare(self.h, other, static_cast<int>(&it - comparisons));
        },
        "other"_a.none(), nb::sig(signature.c_str()));
  }
  type.def("__neg__", [](const Array& self) { return -self; })
      .def("__pos__", [](const Array& self) { return +self; })
      .def("__invert__", [](const Array& self) { return ~self; })
      .def("__abs__", [](const Array& self) { return abs(self); })
      .def(
          "__divmod__",
          [](nb::handle self, const ArrayLike& other) {
            return nb::make_tuple(self.floor_div(other), self % other);
          },
          nb::sig("def __divmod__(self, other: numpy.typing.ArrayLike, /) -> tuple[Array, Array]"));

  PyNumberMethods& slots = *known.array->tp_as_number;
#define NDGPU_ROW(name, slot_name, function)       \
  slots.nb_##slot_name = slot<binary<(function)>>; \
  slots.nb_inplace_##slot_name = slot<in_place<(function)>>;
  NDGPU_OPERATORS(NDGPU_ROW)
#undef NDGPU_ROW
  slots.nb_and = slot<binary<bitwise_and>>;
  slots.nb_or = slot<binary<bitwise_or>>;
  slots.nb_power = slot<without_modulus<binary<pow>>>;
  slots.nb_negative = slot<unary<negative>>;
  known.array->tp_richcompare = slot<compare>;
}

}  // namespace ndgpu::python
