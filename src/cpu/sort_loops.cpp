// The parts of a sort that work on vectors. This file is built once for each instruction set, named
// by NDGPU_INSTRUCTION_SET.
#include <bit>
#include <limits>

#include "cpu/loops.hpp"
#include "ir/host_formulas.hpp"

namespace ndgpu::cpu::NDGPU_INSTRUCTION_SET {
namespace {

using std::int64_t;
using std::uint64_t;

template <DType dtype, bool descending>
KeyRange make_keys(uint64_t* keys, const void* values, int64_t count) {
  uint64_t low = ~uint64_t{0};
  uint64_t high = 0;
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t key = host::Formulas<dtype>::f_sort_key(
        static_cast<const host::Element<dtype>*>(values)[i], descending);
    keys[i] = key;
    low = key < low ? key : low;
    high = key > high ? key : high;
  }
  return {low, high};
}

/// Batcher's merge exchange (Knuth, algorithm 5.2.2 M), whose comparisons do not depend on the
/// data.
template <class Word>
void sort_columns(Word* grid, int length) {
  int top = 1;
  while (2 * top < length) top *= 2;
  for (int p = top; p > 0; p /= 2) {
    for (int q = top, r = 0, distance = p; distance > 0; distance = q - p, q /= 2, r = p) {
      // These are the rows whose bit `p` is `r`.
      for (int i = r; i < length - distance; i = (((i | p) + 1) & ~p) | r) {
        Word* const first = grid + int64_t{i} * sort_lanes<Word>;
        Word* const second = first + int64_t{distance} * sort_lanes<Word>;
#pragma omp simd
        for (int lane = 0; lane < sort_lanes<Word>; ++lane) {
          const Word a = first[lane];
          const Word b = second[lane];
          first[lane] = a < b ? a : b;
          second[lane] = a < b ? b : a;
        }
      }
    }
  }
}

/// Turns a number's bits into a signed word that rises with it, and back.
template <class T, class Word>
Word flip(Word bits) {
  constexpr Word sign = std::numeric_limits<Word>::min();
  if constexpr (std::is_floating_point_v<T>) return bits < 0 ? bits ^ ~sign : bits;
  return std::is_signed_v<T> ? bits : bits ^ sign;
}

template <class T, class Word>
bool has_unlike_equals(const ValueRun& run) {
  Word found = 0;
  if constexpr (std::is_floating_point_v<T>) {
    constexpr Word sign = std::numeric_limits<Word>::min();
    constexpr auto infinity = std::bit_cast<Word>(std::numeric_limits<T>::infinity());
    for (int64_t i = 0; i < run.length; ++i) {
      const auto bits = std::bit_cast<Word>(static_cast<const T*>(run.in)[i]);
      found |= Word{bits == sign} | Word{(bits & ~sign) > infinity};
    }
  }
  return found != 0;
}

template <class T>
bool sort_values(const ValueRun* runs, int count, int longest, bool descending, void* memory) {
  using Word = std::conditional_t<sizeof(T) == 4, std::int32_t, int64_t>;
  constexpr int lanes = sort_lanes<Word>;
  for (int lane = 0; lane < count; ++lane) {
    if (has_unlike_equals<T, Word>(runs[lane])) return false;
  }
  Word* const grid = static_cast<Word*>(memory);
  const Word order = descending ? -1 : 0;
  for (int lane = 0; lane < count; ++lane) {
    const auto [in, out, length] = runs[lane];
    for (int64_t i = 0; i < length; ++i)
      grid[i * lanes + lane] = std::bit_cast<Word>(static_cast<const T*>(in)[i]);
    for (int64_t i = length; i < longest; ++i)
      grid[i * lanes + lane] = flip<T, Word>(std::numeric_limits<Word>::max() ^ order);
  }
#pragma omp simd
  for (int i = 0; i < longest * lanes; ++i) grid[i] = flip<T>(grid[i]) ^ order;
  sort_columns(grid, longest);
#pragma omp simd
  for (int i = 0; i < longest * lanes; ++i) grid[i] = flip<T, Word>(grid[i] ^ order);
  for (int lane = 0; lane < count; ++lane) {
    const auto [in, out, length] = runs[lane];
    for (int64_t i = 0; i < length; ++i)
      static_cast<T*>(out)[i] = std::bit_cast<T>(grid[i * lanes + lane]);
  }
  return true;
}

template <DType dtype>
void add_dtype(LoopTable& table) {
  if constexpr (!is_half(dtype) && !is_complex(dtype)) {
    table.keys[0][static_cast<int>(dtype)] = make_keys<dtype, false>;
    table.keys[1][static_cast<int>(dtype)] = make_keys<dtype, true>;
    if constexpr (itemsize(dtype) >= 4)
      table.value_sorts[static_cast<int>(dtype)] = sort_values<host::Element<dtype>>;
  }
}

}  // namespace

void add_sort_loops(LoopTable& table) {
#define NDGPU_ROW(name, constant, kind, bytes) add_dtype<name>(table);
  NDGPU_DTYPES(NDGPU_ROW)
#undef NDGPU_ROW
  table.sort_columns = sort_columns<int64_t>;
}

}  // namespace ndgpu::cpu::NDGPU_INSTRUCTION_SET
