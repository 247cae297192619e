// Operators on arrays. All are elementwise, `*` included.
#pragma once

#include "ndgpu/functions.hpp"

namespace ndgpu {

/// `target op= operand`: writes in place, or rebinds `target` if it is an immutable value.
inline Array& update(BinaryFunction function, Array& target, const Operand& operand) {
  if (target.mutability() == Mutability::value) return target = function(target, operand, nullptr);
  function(target, operand, &target);
  return target;
}

// With a plain `Operand` on the right, `a == 0` would find the reversed `0 == a` a better match.
#define NDGPU_OPERATOR(symbol, function)                                                    \
  inline Array operator symbol(const Array& a, const Operand& b) { return function(a, b); } \
  template <std::convertible_to<Scalar> T>                                                  \
  Array operator symbol(const Array& a, const T& b) {                                       \
    return function(a, b);                                                                  \
  }                                                                                         \
  inline Array operator symbol(const Array& a, const Array& b) { return function(a, b); }   \
  template <std::convertible_to<Scalar> T>                                                  \
  Array operator symbol(const T& a, const Array& b) {                                       \
    return function(a, b);                                                                  \
  }
#define NDGPU_UPDATING_OPERATOR(symbol, function)                                                 \
  NDGPU_OPERATOR(symbol, function)                                                                \
  inline Array& operator symbol## = (Array & a, const Operand& b) {                               \
    return update(function, a, b);                                                                \
  }                                                                                               \
  inline void operator symbol## = (Array && view, const Operand& b) { function(view, b, &view); } \
  inline void operator symbol## = (IndexedArray && selected, const Operand& b) {                  \
    std::move(selected).update(function, b);                                                      \
  }

NDGPU_UPDATING_OPERATOR(+, add)
NDGPU_UPDATING_OPERATOR(-, subtract)
NDGPU_UPDATING_OPERATOR(*, multiply)
NDGPU_UPDATING_OPERATOR(/, divide)
NDGPU_UPDATING_OPERATOR(%, remainder)
NDGPU_UPDATING_OPERATOR(&, bitwise_and)
NDGPU_UPDATING_OPERATOR(|, bitwise_or)
NDGPU_UPDATING_OPERATOR(^, bitwise_xor)
NDGPU_UPDATING_OPERATOR(<<, bitwise_left_shift)
NDGPU_UPDATING_OPERATOR(>>, bitwise_right_shift)
NDGPU_OPERATOR(==, equal)
NDGPU_OPERATOR(!=, not_equal)
NDGPU_OPERATOR(<, less)
NDGPU_OPERATOR(<=, less_equal)
NDGPU_OPERATOR(>, greater)
NDGPU_OPERATOR(>=, greater_equal)
#undef NDGPU_UPDATING_OPERATOR
#undef NDGPU_OPERATOR

inline Array operator-(const Array& x) { return negative(x); }
inline Array operator+(const Array& x) { return positive(x); }
inline Array operator~(const Array& x) { return bitwise_invert(x); }
inline Array operator!(const Array& x) { return logical_not(x); }

}  // namespace ndgpu
