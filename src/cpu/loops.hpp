// Precompiled loops, each of which applies one operation to a block of elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ir/operation.hpp"
#include "ndgpu/types.hpp"

namespace ndgpu::cpu {

/// Loops work in whole chunks of this many elements, so a block's last element goes through the
/// same instructions as its first.
inline constexpr int chunk = 32;

struct Lanes {
  std::byte* data = nullptr;
  /// Elements from one chunk to the next: `chunk`, or 0 for one chunk that stands for all.
  std::ptrdiff_t step = 0;
};

struct Loop {
  /// `out` may be one of the inputs.
  void (*run)(std::byte* out, const Lanes* in, int chunks, const void* context) = nullptr;
  const void* context = nullptr;
};

/// How many runs a sorting network takes abreast, in words of this type.
template <class Word>
inline constexpr int sort_lanes = sizeof(Word) == 4 ? 16 : 8;

struct ValueRun {
  const void* in = nullptr;
  void* out = nullptr;
  std::int64_t length = 0;
};

struct KeyRange {
  std::uint64_t low, high;
};

struct LoopTable {
  Loop calls[op_count][dtype_count];
  Loop casts[dtype_count][dtype_count];
  /// One step of an argmin (0) or an argmax (1). The inputs are the candidates, their positions,
  /// and the best positions so far, which are updated with `out`.
  Loop rankings[2][dtype_count];
  /// Takes `length` values into one chunk of totals.
  using Fold = void (*)(std::byte* totals, Lanes values, std::int64_t length);
  Fold folds[op_count][dtype_count];
  /// Joins a chunk of totals into its first element.
  using Finish = void (*)(std::byte* totals);
  Finish finishes[op_count][dtype_count];
  /// Lets `length` values challenge the one `best` of an argmin (0) or an argmax (1).
  using Search = void (*)(std::byte* best, std::int64_t* winner, Lanes values, Lanes positions,
                          std::int64_t length);
  Search searches[2][dtype_count];
  /// Running totals of input 0, after the one element of input 1.
  Loop scans[op_count][dtype_count];
  /// Combines `count` values into `out`, each at `i * stride` plus its displacement.
  using Scatter = void (*)(std::byte* out, std::int64_t stride, Lanes values, Lanes displacements,
                           std::int64_t count);
  Scatter scatters[op_count][dtype_count];
  /// Adds `count` runs of `length` real numbers to `out`, in order, each times its own weight.
  using WeightedSum = void (*)(std::byte* out, std::int64_t length, const std::byte* const* runs,
                               const std::byte* const* weights, int count);
  /// Without fused multiply-add, then with it where the processor has it.
  WeightedSum weighted_sums[2][dtype_count];

  // These two go by the bytes of an element, and their strides count elements.
  using Move = void (*)(std::byte* to, std::int64_t to_stride, const std::byte* from,
                        std::int64_t from_stride, std::int64_t count);
  Move moves[17];
  /// Element `i` comes from `i * stride` plus its displacement.
  using Gather = void (*)(std::byte* to, const std::byte* from, std::int64_t stride,
                          Lanes displacements, std::int64_t count);
  Gather gathers[17];
  /// Writes int64 that start at `start` and rise by `stride`.
  void (*ramp)(std::byte* to, std::int64_t start, std::int64_t stride, int chunks);

  /// Writes whole numbers that rise as the values sort, upwards (0) or downwards (1).
  using Keys = KeyRange (*)(std::uint64_t* keys, const void* values, std::int64_t count);
  Keys keys[2][dtype_count];
  /// Sorts each column of `length` rows of `sort_lanes`.
  void (*sort_columns)(std::int64_t* grid, int length);
  /// Sorts runs of 4- or 8-byte numbers abreast in `grid`. It is not stable, so it declines, and
  /// writes nothing, if equal values might differ: if one is a NaN or a negative zero.
  using SortValues = bool (*)(const ValueRun* runs, int count, int longest, bool descending,
                              void* grid);
  SortValues value_sorts[dtype_count];
};

// Each of these is built once for every instruction set, and overwrites the loops that it has.
#define NDGPU_ROW(instruction_set)        \
  namespace instruction_set {             \
  void add_loops(LoopTable& table);       \
  void add_moves(LoopTable& table);       \
  void add_sort_loops(LoopTable& table);  \
  void add_vector_math(LoopTable& table); \
  }
NDGPU_ROW(baseline)
NDGPU_ROW(avx2)
NDGPU_ROW(avx512)
#undef NDGPU_ROW

/// The best loops for this processor.
const LoopTable& loops();
std::string_view instruction_set();
/// The C library's vector form of `op`, for the x86 vector ABI's `isa` letter; null if it has none.
const void* find_vector_math(Op op, DType dtype, char isa, int lanes);

}  // namespace ndgpu::cpu
