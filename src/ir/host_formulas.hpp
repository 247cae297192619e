// The formulas, compiled as C++: `Formulas<dtype>::f_add(a, b)`.
//
// Everything here has internal linkage. The CPU loops are built once per instruction set, and a
// shared inline function could end up as the AVX-512 copy on a machine without it.
#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): the formulas call `sin`, not `std::sin`.

#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include "core/dtype.hpp"

namespace ndgpu::host {
namespace {

using Bool = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

template <class Part>
struct Complex {
  Part re, im;
};

inline u32 float_bits(float a) { return std::bit_cast<u32>(a); }
inline float bits_float(u32 a) { return std::bit_cast<float>(a); }

#define FN [[maybe_unused]] static inline
#define F(name) f_##name
#define P(name) RealFormulas<R>::f_##name
#define HAS_FLOAT64
#define UNROLLED _Pragma("GCC unroll 32")

// One text serves every dtype of a family, and for some a test has only one answer.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wunused-parameter"

#include "ir/formulas/conversions.h"
#include "ir/formulas/philox.h"

struct BooleanFormulas {
  using T = Bool;
#include "ir/formulas/ordered.h"

#include "ir/formulas/exact.h"

#include "ir/formulas/boolean.h"
};

template <class Type>
struct IntegerFormulas {
  using T = Type;
  using U = std::conditional_t<sizeof(T) == 8, std::uint64_t, u32>;
  static constexpr U BITS = 8 * sizeof(T);
  static constexpr bool SIGNED = std::is_signed_v<T>;
#include "ir/formulas/ordered.h"

#include "ir/formulas/exact.h"

#include "ir/formulas/integer.h"
};

struct Uint64Formulas : IntegerFormulas<u64> {
#include "ir/formulas/random_bits.h"
};

template <int INFINITY_BITS>
struct HalfFormulas {
  using T = u16;
#include "ir/formulas/half.h"
};

template <class Type>
struct RealFormulas {
  using T = Type;
  using U = std::conditional_t<sizeof(T) == 8, u64, u32>;
  static U bits_of(T a) { return std::bit_cast<U>(a); }
  static constexpr T LARGEST = std::numeric_limits<T>::max();
  static constexpr T EPSILON = std::numeric_limits<T>::epsilon();
  static constexpr T PI = std::numbers::pi_v<T>;
  static constexpr T INFINITE = std::numeric_limits<T>::infinity();
  static constexpr T NOT_A_NUMBER = std::numeric_limits<T>::quiet_NaN();
#include "ir/formulas/ordered.h"

#include "ir/formulas/real.h"

#include "ir/formulas/series.h"

#include "ir/formulas/special.h"

#include "ir/formulas/bessel_series.h"

#include "ir/formulas/bessel.h"

#include "ir/formulas/random_real.h"
  FN Complex<T> F(make_complex)(T re, T im) { return {re, im}; }
};

template <class R>
struct ComplexFormulas {
  using T = Complex<R>;
  static constexpr R LARGEST = std::numeric_limits<R>::max();
  static constexpr R EPSILON = std::numeric_limits<R>::epsilon();
  static constexpr R EXP_LIMIT = sizeof(R) == 4 ? 88 : 709;
#include "ir/formulas/complex.h"

#include "ir/formulas/complex_math.h"
};

#pragma GCC diagnostic pop
#undef UNROLLED
#undef HAS_FLOAT64
#undef P
#undef F
#undef FN

// clang-format off
template <DType dtype> struct Formulas;
template <> struct Formulas<bool_> : BooleanFormulas {};
template <> struct Formulas<int8> : IntegerFormulas<std::int8_t> {};
template <> struct Formulas<int16> : IntegerFormulas<std::int16_t> {};
template <> struct Formulas<int32> : IntegerFormulas<std::int32_t> {};
template <> struct Formulas<int64> : IntegerFormulas<std::int64_t> {};
template <> struct Formulas<uint8> : IntegerFormulas<std::uint8_t> {};
template <> struct Formulas<uint16> : IntegerFormulas<std::uint16_t> {};
template <> struct Formulas<uint32> : IntegerFormulas<std::uint32_t> {};
template <> struct Formulas<uint64> : Uint64Formulas {};
template <> struct Formulas<float16> : HalfFormulas<0x7c00> {};
template <> struct Formulas<bfloat16> : HalfFormulas<0x7f80> {};
template <> struct Formulas<float32> : RealFormulas<float> {};
template <> struct Formulas<float64> : RealFormulas<double> {};
template <> struct Formulas<complex64> : ComplexFormulas<float> {};
template <> struct Formulas<complex128> : ComplexFormulas<double> {};
// clang-format on

/// The C type that holds one element.
template <DType dtype>
using Element = typename Formulas<dtype>::T;

/// One step of a cast. The planner builds the casts that are missing here out of these.
template <DType from, DType to>
inline Element<to> convert(Element<from> a) {
  if constexpr (from == to) {
    return a;
  } else if constexpr (to == bool_) {
    return a != 0;
  } else if constexpr (is_half(from)) {
    return from == float16 ? widen_float16(a) : widen_bfloat16(a);
  } else if constexpr (is_half(to) && from == float64) {
    return convert<float32, to>(float_for_narrowing(a));
  } else if constexpr (is_half(to)) {
    return to == float16 ? narrow_float16(a) : narrow_bfloat16(a);
  } else {
    return static_cast<Element<to>>(a);
  }
}

}  // namespace
}  // namespace ndgpu::host
