// The scalar operations that a kernel can call, and the type rule of each.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "ndgpu/tables.h"

namespace ndgpu {

/// Which dtypes an operation computes in, and what it returns. Unless stated, the result has the
/// operands' common dtype.
enum class TypeRule : std::uint8_t {
  any,
  any_real,       ///< No complex.
  arithmetic,     ///< No bool.
  widening,       ///< bool computes as int8.
  widening_real,  ///< The same, without complex.
  rounding,       ///< bool computes as float16.
  shift,          ///< Integers; bool computes as int8.
  bitwise,        ///< Integers and bool.
  logical,        ///< Everything computes as bool.
  inexact,        ///< Integers compute as the narrowest float that holds them.
  inexact_real,   ///< The same, without complex.
  special,        ///< Real floats; integers compute as the default float.
  random,         ///< Recorded only by the generators, which set the dtype.
  division,       ///< Integers compute as the default float.
  comparison,     ///< Returns bool, and is exact for any two integers.
  test,           ///< Returns bool.
  real_test,      ///< As inexact_real, and returns bool.
  part,           ///< A complex operand gives a real result.
};

/// Rows that users reach only through other functions. `precedes` is true if argmin prefers its
/// first operand strictly, `exceeds` likewise for argmax. `make_complex` joins two real parts.
/// `sorts_before` is `less` with NaNs last. `wrap_index` gives the position that an index stands
/// for on an axis of some extent, or 0 if it is out of range.
/// The `draw` rows sample a distribution, and `random32` and `random64` are words of a stream.
// clang-format off
#define NDGPU_INTERNAL_UNARY_OPERATIONS(X) \
  X(exponent_of, inexact_real, 12) X(first_of_pair, random, 1) X(second_of_pair, random, 1) \
  X(draw_radius, random, 8) X(draw_cosine, random, 4)
#define NDGPU_INTERNAL_BINARY_OPERATIONS(X)                                              \
  X(precedes, test, 2) X(exceeds, test, 2) X(sorts_before, test, 2)                      \
  X(make_complex, inexact_real, 1) X(scale_by_power, inexact_real, 12)                   \
  X(wrap_index, shift, 2) X(random_below, random, 16)                                    \
  X(draw_gamma, random, 400) X(draw_poisson, random, 600)
#define NDGPU_TERNARY_OPERATIONS(X)                                                      \
  X(where, any, 1) X(betainc, special, 600)                                              \
  X(random32, random, 10) X(random64, random, 16) X(draw_binomial, random, 600)

/// The operations that give the same result in any order, rounding aside, so that they can reduce,
/// scan and scatter.
#define NDGPU_FOLDS(X)                                                                   \
  X(add) X(multiply) X(minimum) X(maximum) X(logical_and) X(logical_or) X(logical_xor)   \
  X(bitwise_and) X(bitwise_or) X(bitwise_xor) X(fmin) X(fmax)
// clang-format on

#define NDGPU_OPERATIONS(X)           \
  NDGPU_UNARY_OPERATIONS(X)           \
  NDGPU_INTERNAL_UNARY_OPERATIONS(X)  \
  NDGPU_BINARY_OPERATIONS(X)          \
  NDGPU_INTERNAL_BINARY_OPERATIONS(X) \
  NDGPU_TERNARY_OPERATIONS(X)

enum class Op : std::uint8_t {
#define NDGPU_ROW(name, rule, cost) name,
  NDGPU_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW
  /// Passes its operand through, so that an entry only casts or moves. It has no formula.
  copy,
  /// A user's; see `Snippet`.
  snippet,
};

struct OpRow {
  std::string_view name;
  TypeRule rule;
  int cost;
};

inline constexpr OpRow op_rows[] = {
#define NDGPU_ROW(name, rule, cost) {#name, TypeRule::rule, cost},
    NDGPU_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW
        {"copy", TypeRule::any, 0},
    {"snippet", TypeRule::any, 24}};

inline constexpr int op_count = static_cast<int>(Op::copy) + 1;
/// The unary operations come first.
inline constexpr int unary_op_count =
    std::initializer_list<Op>{
#define NDGPU_ROW(name, rule, cost) Op::name,
        NDGPU_UNARY_OPERATIONS(NDGPU_ROW) NDGPU_INTERNAL_UNARY_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW
    }
        .size();
constexpr const OpRow& row_of(Op op) { return op_rows[static_cast<int>(op)]; }

constexpr int arity_of(Op op) {
  if (op == Op::copy || static_cast<int>(op) < unary_op_count) return 1;
  return op < Op::where ? 2 : 3;
}

/// Whether its formula is one that a kernel's source includes only when it is used.
constexpr bool is_rare(Op op) {
  return op == Op::snippet || row_of(op).rule == TypeRule::special ||
         row_of(op).rule == TypeRule::random;
}

constexpr bool is_bessel(Op op) {
#define NDGPU_ROW(name, rule, cost) \
  if (op == Op::name) return true;
  NDGPU_BESSEL_FUNCTIONS(NDGPU_ROW)
#undef NDGPU_ROW
  return false;
}

inline constexpr Op fold_ops[] = {
#define NDGPU_ROW(name) Op::name,
    NDGPU_FOLDS(NDGPU_ROW)
#undef NDGPU_ROW
};

constexpr bool is_fold(Op op) { return std::ranges::contains(fold_ops, op); }

/// A reduction by one of these yields the position of the best element.
constexpr bool is_ranking(Op op) { return op == Op::precedes || op == Op::exceeds; }

}  // namespace ndgpu
