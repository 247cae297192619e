// Moves elements of any dtype between blocks and strided memory. This file is built once for each
// instruction set, named by NDGPU_INSTRUCTION_SET.
#include <cstring>

#include "cpu/loops.hpp"

namespace ndgpu::cpu::NDGPU_INSTRUCTION_SET {
namespace {

using std::int64_t;

struct Pair {
  std::uint64_t first, second;
};

template <class Word>
Word word_at(const std::byte* memory, int64_t place) {
  Word word;
  std::memcpy(&word, memory + place * int64_t{sizeof word}, sizeof word);
  return word;
}

template <class Word>
void put_word(std::byte* memory, int64_t place, Word word) {
  std::memcpy(memory + place * int64_t{sizeof word}, &word, sizeof word);
}

/// The compiler makes vectors of the strides that it knows.
template <class Word, int stride>
void collect(std::byte* to, const std::byte* from, int64_t count) {
  const Word first = word_at<Word>(from, 0);
#pragma omp simd
  for (int64_t i = 0; i < count; ++i)
    put_word(to, i, stride == 0 ? first : word_at<Word>(from, i * stride));
}

template <class Word>
void move(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
          int64_t count) {
  if (count == 0) return;
  if (to_stride == 1) {
    switch (from_stride) {
      case -1: return collect<Word, -1>(to, from, count);
      case 0: return collect<Word, 0>(to, from, count);
      case 1: std::memmove(to, from, count * sizeof(Word)); return;
      case 2: return collect<Word, 2>(to, from, count);
      case 3: return collect<Word, 3>(to, from, count);
      case 4: return collect<Word, 4>(to, from, count);
      default: break;
    }
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i)
    put_word(to, i * to_stride, word_at<Word>(from, i * from_stride));
}

template <class Word>
void gather(std::byte* to, const std::byte* from, int64_t stride, Lanes by, int64_t count) {
  if (by.step == 0) {
    return move<Word>(to, 1, from + word_at<int64_t>(by.data, 0) * int64_t{sizeof(Word)}, stride,
                      count);
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i)
    put_word(to, i, word_at<Word>(from, i * stride + word_at<int64_t>(by.data, i)));
}

void ramp(std::byte* to, int64_t start, int64_t stride, int chunks) {
  int64_t first[chunk];
  for (int i = 0; i < chunk; ++i) first[i] = start + i * stride;
  for (int64_t done = 0; done < int64_t{chunks} * chunk; done += chunk) {
#pragma omp simd
    for (int i = 0; i < chunk; ++i) put_word(to, done + i, first[i] + done * stride);
  }
}

template <class... Words>
void add_words(LoopTable& table) {
  ((table.moves[sizeof(Words)] = move<Words>, table.gathers[sizeof(Words)] = gather<Words>), ...);
}

}  // namespace

void add_moves(LoopTable& table) {
  add_words<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, Pair>(table);
  table.ramp = ramp;
}

}  // namespace ndgpu::cpu::NDGPU_INSTRUCTION_SET
