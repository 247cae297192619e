// The loops over the formulas. This file is built once for each instruction set, named by
// NDGPU_INSTRUCTION_SET.
#include "cpu/loops.hpp"

#include "ir/formulas/ranking.h"
#include "ir/host_formulas.hpp"
#include "ir/tape.hpp"

namespace ndgpu::cpu::NDGPU_INSTRUCTION_SET {
namespace {

using host::Element;
using host::Formulas;

template <class T>
const T* chunk_of(const Lanes& lanes, int number) {
  return reinterpret_cast<const T*>(lanes.data) + lanes.step * number;
}

template <auto formula, class Result, class A, class B = void, class C = void>
void apply(std::byte* out, const Lanes* in, int chunks, const void* /*context*/) {
  const Lanes first = in[0];
  const Lanes second = in[1];
  const Lanes third = in[2];
  for (int number = 0; number < chunks; ++number) {
    Result* result = reinterpret_cast<Result*>(out) + std::ptrdiff_t{chunk} * number;
#pragma omp simd
    for (int i = 0; i < chunk; ++i) {
      const A a = chunk_of<A>(first, number)[i];
      if constexpr (std::is_void_v<B>) {
        result[i] = formula(a);
      } else if constexpr (std::is_void_v<C>) {
        result[i] = formula(a, chunk_of<B>(second, number)[i]);
      } else {
        result[i] = formula(a, chunk_of<B>(second, number)[i], chunk_of<C>(third, number)[i]);
      }
    }
  }
}

template <auto formula, class Result, class... Arguments>
Loop loop_of(Result (* /*signature*/)(Arguments...)) {
  return {apply<formula, Result, Arguments...>};
}

/// The compiler makes no vectors of a choice between words of 8 bytes, by a condition of one.
void choose_wide(std::byte* out, const Lanes* in, int chunks, const void* /*context*/) {
  using Word = std::uint64_t;
  const Lanes conditions = in[0];
  const Lanes first = in[1];
  const Lanes second = in[2];
  for (int number = 0; number < chunks; ++number) {
    Word* result = reinterpret_cast<Word*>(out) + std::ptrdiff_t{chunk} * number;
#pragma omp simd
    for (int i = 0; i < chunk; ++i) {
      const Word mask =
          static_cast<Word>(std::int64_t{-int{chunk_of<host::Bool>(conditions, number)[i]}} >> 63);
      result[i] =
          (chunk_of<Word>(first, number)[i] & mask) | (chunk_of<Word>(second, number)[i] & ~mask);
    }
  }
}

template <auto better, class T>
void rank(std::byte* out, const Lanes* in, int chunks, const void* /*context*/) {
  for (int number = 0; number < chunks; ++number) {
    T* best = reinterpret_cast<T*>(out) + std::ptrdiff_t{chunk} * number;
    auto* winner = reinterpret_cast<std::int64_t*>(in[2].data) + std::ptrdiff_t{chunk} * number;
    const T* values = chunk_of<T>(in[0], number);
    const auto* positions = chunk_of<std::int64_t>(in[1], number);
#pragma omp simd
    for (int i = 0; i < chunk; ++i) {
      const T value = values[i];
      const T leader = best[i];
      const std::int64_t position = positions[i];
      const std::int64_t leading = winner[i];
      const bool takes = OVERTAKES(better, value, position, leader, leading);
      best[i] = takes ? value : leader;
      winner[i] = takes ? position : leading;
    }
  }
}

template <auto formula, class T>
[[gnu::always_inline]] inline void join(T* out, const T* a, const T* b) {
#pragma omp simd simdlen(chunk)
  for (int i = 0; i < chunk; ++i) out[i] = formula(a[i], b[i]);
}

/// Joins `length` values, place by place, to a chunk that stays in registers.
template <auto formula, class T>
[[gnu::always_inline]] inline void join_chunks(T* totals, Lanes values, std::int64_t length) {
  const int whole = static_cast<int>(length / chunk);
  if (whole > 0) {
    T own[chunk];
    std::copy_n(chunk_of<T>(values, 0), chunk, own);
    int number = 1;
    for (; number + 2 <= whole; number += 2) {  // So that fewer joins wait for the one before.
      T pair[chunk];
      join<formula>(pair, chunk_of<T>(values, number), chunk_of<T>(values, number + 1));
      join<formula>(own, own, pair);
    }
    if (number < whole) join<formula>(own, own, chunk_of<T>(values, number));
    join<formula>(totals, totals, own);
  }
  if (const int rest = static_cast<int>(length % chunk); rest > 0) {
    const T* last = chunk_of<T>(values, whole);
#pragma omp simd
    for (int i = 0; i < chunk; ++i) {
      const T total = totals[i];
      const T joined = formula(total, last[i]);
      totals[i] = i < rest ? joined : total;
    }
  }
}

template <auto formula, class T, int half = chunk / 2>
[[gnu::always_inline]] inline T join_halves(const T* totals) {
  T joined[half];
#pragma omp simd
  for (int i = 0; i < half; ++i) joined[i] = formula(totals[i], totals[i + half]);
  if constexpr (half > 1) return join_halves<formula, T, half / 2>(joined);
  return joined[0];
}

template <auto formula, class T>
void fold(std::byte* totals, Lanes values, std::int64_t length) {
  join_chunks<formula>(reinterpret_cast<T*>(totals), values, length);
}

template <auto formula, class T>
void finish(std::byte* totals) {
  *reinterpret_cast<T*>(totals) = join_halves<formula>(reinterpret_cast<const T*>(totals));
}

template <auto better, class T>
T leader(T a, T b) {
  return better(b, a) ? b : a;
}

/// Positions are looked at only in a block that holds a best value.
template <auto better, class T>
void search(std::byte* out, std::int64_t* winner, Lanes values, Lanes positions,
            std::int64_t length) {
  T tops[chunk];
  std::fill_n(tops, chunk, *chunk_of<T>(values, 0));
  join_chunks<leader<better, T>>(tops, values, length);
  const T top = join_halves<leader<better, T>>(tops);
  T& best = *reinterpret_cast<T*>(out);
  if (better(best, top)) return;
  constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();
  std::int64_t first = never;
  for (int number = 0; std::int64_t{number} * chunk < length; ++number) {
    const T* candidates = chunk_of<T>(values, number);
    int ties = 0;
    for (int i = 0; i < chunk; ++i) ties |= !better(top, candidates[i]);
    if (ties == 0) continue;
    const auto* places = chunk_of<std::int64_t>(positions, number);
    const int count = std::min<int>(chunk, length - std::int64_t{number} * chunk);
    for (int i = 0; i < chunk; ++i) {
      const std::int64_t place = places[i];
      const std::int64_t offer = ((i < count) & !better(top, candidates[i])) ? place : never;
      first = offer < first ? offer : first;
    }
  }
  if (OVERTAKES(better, top, first, best, *winner)) {
    best = top;
    *winner = first;
  }
}

template <auto formula, class T>
void scan(std::byte* out, const Lanes* in, int chunks, const void* /*context*/) {
  T total = *chunk_of<T>(in[1], 0);
  T* result = reinterpret_cast<T*>(out);
  for (int number = 0; number < chunks; ++number) {
    const T* values = chunk_of<T>(in[0], number);
    // Each chunk has totals of its own, which round less and need not wait for the chunk before.
    T own = values[0];
    result[0] = formula(total, own);
    for (int i = 1; i < chunk; ++i) {
      own = formula(own, values[i]);
      result[i] = formula(total, own);
    }
    total = result[chunk - 1];
    result += chunk;
  }
}

template <auto formula, class T>
void scatter(std::byte* out, std::int64_t stride, Lanes values, Lanes displacements,
             std::int64_t count) {
  const auto* by = reinterpret_cast<const std::int64_t*>(displacements.data);
  const auto* terms = reinterpret_cast<const T*>(values.data);
  const std::int64_t term_step = values.step == 0 ? 0 : 1;
  if (displacements.step == 0) {
    if (*by == no_element) return;
    T* row = reinterpret_cast<T*>(out) + *by;
    if (stride == 1) {
      for (; count >= chunk; count -= chunk, row += chunk, terms += values.step) {
#pragma omp simd
        for (int i = 0; i < chunk; ++i) row[i] = formula(row[i], terms[i]);
      }
    }
    for (std::int64_t i = 0; i < count; ++i)
      row[i * stride] = formula(row[i * stride], terms[i * term_step]);
    return;
  }
  // A mask would defeat the prediction of a branch, so what is skipped is written elsewhere.
  T unused{};
  for (std::int64_t i = 0; i < count; ++i) {
    const bool skipped = by[i] == no_element;
    T* const targets[] = {reinterpret_cast<T*>(out) + ((i * stride + by[i]) & (skipped - 1)),
                          &unused};
    *targets[skipped] = formula(*targets[skipped], terms[i * term_step]);
  }
}

/// The totals stay in registers through all the runs. Returns how many elements it has done.
template <class T, int width, bool fuses>
std::int64_t add_weighted(T* out, std::int64_t first, std::int64_t length,
                          const std::byte* const* runs, const std::byte* const* weights,
                          int count) {
  for (; first + width <= length; first += width) {
    T totals[width];
    std::copy_n(out + first, width, totals);
    for (int number = 0; number < count; ++number) {
      const T weight = *reinterpret_cast<const T*>(weights[number]);
      const T* run = reinterpret_cast<const T*>(runs[number]) + first;
#pragma GCC unroll 128
      for (int i = 0; i < width; ++i) {
#ifdef __FMA__
        totals[i] = fuses ? std::fma(run[i], weight, totals[i]) : totals[i] + run[i] * weight;
#else
        totals[i] += run[i] * weight;
#endif
      }
    }
    std::copy_n(totals, width, out + first);
  }
  return first;
}

template <class T, bool fuses>
void weighted_sum(std::byte* out, std::int64_t length, const std::byte* const* runs,
                  const std::byte* const* weights, int count) {
  constexpr int vector = __BIGGEST_ALIGNMENT__ / sizeof(T);
  T* totals = reinterpret_cast<T*>(out);
  std::int64_t done = add_weighted<T, 8 * vector, fuses>(totals, 0, length, runs, weights, count);
  done = add_weighted<T, vector, fuses>(totals, done, length, runs, weights, count);
  add_weighted<T, 1, fuses>(totals, done, length, runs, weights, count);
}

/// No processor divides vectors of integers. Below 2^52, the floor of a double's quotient is exact.
template <auto formula, class T, bool gives_remainder>
void divide_whole(std::byte* out, const Lanes* in, int chunks, const void* /*context*/) {
  for (int number = 0; number < chunks; ++number) {
    T* result = reinterpret_cast<T*>(out) + std::ptrdiff_t{chunk} * number;
    const T* a = chunk_of<T>(in[0], number);
    const T* b = chunk_of<T>(in[1], number);
    const auto is_large = [](T it) {
      return sizeof(T) == 8 && fabs(static_cast<double>(it)) >= 0x1p52;
    };
    int unfit = 0;
    for (int i = 0; i < chunk; ++i)
      unfit |= int{b[i] == 0} | int{is_large(a[i])} | int{is_large(b[i])};
    if (unfit != 0) {
      for (int i = 0; i < chunk; ++i) result[i] = formula(a[i], b[i]);
      continue;
    }
#pragma omp simd
    for (int i = 0; i < chunk; ++i) {
      const auto dividend = static_cast<double>(a[i]);
      const auto divisor = static_cast<double>(b[i]);
      const double quotient = floor(dividend / divisor);
      result[i] = static_cast<T>(
          static_cast<std::int64_t>(gives_remainder ? dividend - quotient * divisor : quotient));
    }
  }
}

template <class T>
T second(T /*old*/, T value) {
  return value;
}

/// A float32 formula on 16-bit floats, with its result rounded.
template <auto formula, DType dtype>
Element<dtype> apply_in_float32(Element<dtype> a, Element<dtype> b) {
  return host::convert<float32, dtype>(
      formula(host::convert<dtype, float32>(a), host::convert<dtype, float32>(b)));
}

template <DType from, DType to>
void add_cast(LoopTable& table) {
  constexpr bool direct = is_half(from) ? to == float32 : !is_half(to) || is_inexact(from);
  if constexpr (from != to && direct && !is_complex(from) && !is_complex(to)) {
    table.casts[static_cast<int>(from)][static_cast<int>(to)] = {
        apply<host::convert<from, to>, Element<to>, Element<from>>};
  }
}

template <DType dtype>
void add_dtype(LoopTable& table) {
  using F = Formulas<dtype>;
  constexpr int column = static_cast<int>(dtype);
#define NDGPU_ROW(name, rule, cost)                                                        \
  if constexpr (requires { &F::f_##name; }) {                                              \
    table.calls[static_cast<int>(Op::name)][column] = loop_of<&F::f_##name>(&F::f_##name); \
  }
  NDGPU_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW
#define NDGPU_ROW(name, constant, kind, bytes) add_cast<dtype, name>(table);
  NDGPU_DTYPES(NDGPU_ROW)
#undef NDGPU_ROW
  if constexpr (sizeof(Element<dtype>) == 8)
    table.calls[static_cast<int>(Op::where)][column] = {choose_wide};
#ifdef __AVX512DQ__  // It can convert vectors of doubles to int64.
  if constexpr (is_integer(dtype)) {
    using T = Element<dtype>;
    table.calls[static_cast<int>(Op::floor_divide)][column] = {
        divide_whole<&F::f_floor_divide, T, false>};
    table.calls[static_cast<int>(Op::remainder)][column] = {divide_whole<&F::f_remainder, T, true>};
  }
#endif
#ifndef __AVX2__  // Nothing in these can be done with vectors.
  table.scatters[static_cast<int>(Op::copy)][column] =
      scatter<second<Element<dtype>>, Element<dtype>>;
#define NDGPU_ROW(name)                                                                         \
  if constexpr (requires { &F::f_##name; }) {                                                   \
    table.scans[static_cast<int>(Op::name)][column] = {scan<&F::f_##name, Element<dtype>>};     \
    table.scatters[static_cast<int>(Op::name)][column] = scatter<&F::f_##name, Element<dtype>>; \
  }
  NDGPU_FOLDS(NDGPU_ROW)
#undef NDGPU_ROW
  using Wide = Formulas<is_half(dtype) ? float32 : dtype>;
#define NDGPU_ROW(name)                                                    \
  if constexpr (is_half(dtype) && requires { &Wide::f_##name; }) {         \
    table.scatters[static_cast<int>(Op::name)][column] =                   \
        scatter<apply_in_float32<&Wide::f_##name, dtype>, Element<dtype>>; \
  }
  NDGPU_FOLDS(NDGPU_ROW)
#undef NDGPU_ROW
#endif
#define NDGPU_ROW(name)                                                                        \
  if constexpr (requires { &F::f_##name; }) {                                                  \
    table.folds[static_cast<int>(Op::name)][column] = fold<&F::f_##name, Element<dtype>>;      \
    table.finishes[static_cast<int>(Op::name)][column] = finish<&F::f_##name, Element<dtype>>; \
  }
  NDGPU_FOLDS(NDGPU_ROW)
#undef NDGPU_ROW
  if constexpr (dtype == float32 || dtype == float64) {
    table.weighted_sums[0][column] = weighted_sum<Element<dtype>, false>;
    table.weighted_sums[1][column] = weighted_sum<Element<dtype>, true>;
  }
  if constexpr (!is_half(dtype)) {
    table.rankings[0][column] = {rank<&F::f_precedes, Element<dtype>>};
    table.rankings[1][column] = {rank<&F::f_exceeds, Element<dtype>>};
    table.searches[0][column] = search<&F::f_precedes, Element<dtype>>;
    table.searches[1][column] = search<&F::f_exceeds, Element<dtype>>;
  }
}

/// Complex loops are built for the baseline only. Where it has fused multiply-add, g++ uses that in
/// complex products even when told not to, and they would differ from the other devices'.
template <DType dtype>
void add_if_wanted(LoopTable& table) {
#ifdef __AVX2__
  if constexpr (!is_complex(dtype))
#endif
    add_dtype<dtype>(table);
}

}  // namespace

void add_loops(LoopTable& table) {
#define NDGPU_ROW(name, constant, kind, bytes) add_if_wanted<name>(table);
  NDGPU_DTYPES(NDGPU_ROW)
#undef NDGPU_ROW
}

}  // namespace ndgpu::cpu::NDGPU_INSTRUCTION_SET
