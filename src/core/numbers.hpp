// Integer arithmetic used all over the library.
#pragma once

#include <bit>
#include <cstdint>

namespace ndgpu {

using std::int64_t;
using std::size_t;
using std::uint64_t;

constexpr int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }
constexpr int64_t round_up(int64_t a, int64_t multiple) { return ceil_div(a, multiple) * multiple; }
constexpr int64_t power_of_two_above(int64_t n) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(n)));
}
constexpr int64_t power_of_two_below(int64_t n) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(n)));
}
constexpr int log2_of(int64_t power_of_two) {
  return std::countr_zero(static_cast<uint64_t>(power_of_two));
}

/// For counts that only steer a decision, where "very large" is answer enough.
inline constexpr int64_t very_large = int64_t{1} << 61;
inline int64_t saturating_product(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) || product > very_large ? very_large : product;
}
constexpr int64_t saturating_sum(int64_t a, int64_t b) {
  return b > very_large - a ? very_large : a + b;
}

/// A set of up to 64 small numbers: axes, or loops.
using Mask = uint64_t;
constexpr Mask bit(int64_t position) { return Mask{1} << position; }
constexpr bool contains(Mask mask, int64_t position) { return (mask & bit(position)) != 0; }
constexpr int highest(Mask mask) { return 63 - std::countl_zero(mask); }

/// Iterates over a mask's members in rising order: `for (int loop : Members(mask))`.
class Members {
 public:
  explicit constexpr Members(Mask mask) : rest_(mask) {}
  constexpr Members begin() const { return *this; }
  static constexpr Members end() { return Members(0); }
  constexpr int operator*() const { return std::countr_zero(rest_); }
  constexpr void operator++() { rest_ &= rest_ - 1; }
  constexpr bool operator==(const Members&) const = default;

 private:
  Mask rest_;
};

}  // namespace ndgpu
