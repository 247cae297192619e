// Loops that call the C library's vector functions, by the x86-64 vector function ABI. This file
// is built once for each instruction set, named by NDGPU_INSTRUCTION_SET.
#include <cmath>
#include <cstring>
#include <type_traits>

#include "cpu/loops.hpp"

namespace ndgpu::cpu::NDGPU_INSTRUCTION_SET {
namespace {

#if defined(__AVX512F__)
constexpr int vector_bytes = 64;
constexpr char isa = 'e';
#elif defined(__AVX2__)
constexpr int vector_bytes = 32;
constexpr char isa = 'd';
#else
constexpr int vector_bytes = 16;
constexpr char isa = 'b';
#endif

/// Vectors of floats and of doubles are passed in the same registers.
using Vector = float __attribute__((vector_size(vector_bytes)));

template <std::ptrdiff_t element_bytes, bool binary>
void apply(std::byte* out, const Lanes* in, int chunks, const void* context) {
  void* const function = const_cast<void*>(context);
  for (int number = 0; number < chunks; ++number) {
    for (int start = 0; start < chunk * element_bytes; start += vector_bytes, out += vector_bytes) {
      const auto read = [&](const Lanes& lanes) {
        Vector vector;
        std::memcpy(&vector, lanes.data + lanes.step * element_bytes * number + start,
                    vector_bytes);
        return vector;
      };
      const Vector result =
          binary ? reinterpret_cast<Vector (*)(Vector, Vector)>(function)(read(in[0]), read(in[1]))
                 : reinterpret_cast<Vector (*)(Vector)>(function)(read(in[0]));
      std::memcpy(out, &result, vector_bytes);
    }
  }
}

/// The library takes an element whose exponential is zero aside, at twenty times the cost, and a
/// softmax may have little else.
template <class T>
void exponentiate(std::byte* out, const Lanes* in, int chunks, const void* context) {
  using Elements [[gnu::vector_size(vector_bytes)]] = T;
  constexpr T vanishing = sizeof(T) == 4 ? -104 : -746;
  const auto function = reinterpret_cast<Elements (*)(Elements)>(const_cast<void*>(context));
  for (int number = 0; number < chunks; ++number) {
    const std::byte* from = in[0].data + in[0].step * std::ptrdiff_t{sizeof(T)} * number;
    for (size_t start = 0; start < chunk * sizeof(T); start += vector_bytes, out += vector_bytes) {
      Elements values;
      std::memcpy(&values, from + start, vector_bytes);
      const Elements powers = function(values < vanishing ? Elements{} : values);
      const Elements result = values < vanishing ? Elements{} : powers;
      std::memcpy(out, &result, vector_bytes);
    }
  }
}

template <class Wide, class Narrow>
Wide widen(const Narrow* elements) {
  using Half [[gnu::vector_size(vector_bytes / 2)]] = Narrow;
  Half half;
  std::memcpy(&half, elements, sizeof half);
  return __builtin_convertvector(half, Wide);
}

/// The size of a small whole exponent, and zero for any other.
int whole_size(float exponent) {
  constexpr int largest = 63;
  const float size = std::fabs(exponent);
  const int count = static_cast<int>(size <= largest ? size : 0);
  return static_cast<float>(count) == size ? count : 0;
}

/// What a chunk's exponents call for.
struct WholeExponents {
  explicit WholeExponents(const float* exponents) {
    for (int i = 0; i < chunk; ++i) {
      sizes[i] = whole_size(exponents[i]);
      bits |= sizes[i];
      others |= int{sizes[i] == 0};
      negative |= int{exponents[i] < 0};
    }
  }

  int sizes[chunk];
  int bits = 0;
  int others = 0;
  int negative = 0;
};

/// Small whole exponents multiply in float64, which is closer than the library and much faster.
/// Each element goes by its own exponent, so its result does not depend on its neighbours.
void raise_floats(std::byte* out, const Lanes* in, int chunks, const void* context) {
  using Doubles [[gnu::vector_size(vector_bytes)]] = double;
  using Longs [[gnu::vector_size(vector_bytes)]] = std::int64_t;
  constexpr int width = vector_bytes / sizeof(double);
  WholeExponents whole(reinterpret_cast<const float*>(in[1].data));
  int any = whole.bits;
  for (int i = chunk; i < chunks * in[1].step; ++i)
    any |= whole_size(reinterpret_cast<const float*>(in[1].data)[i]);
  if (any == 0) return apply<sizeof(float), true>(out, in, chunks, context);
  for (int number = 0; number < chunks; ++number, out += chunk * sizeof(float)) {
    const Lanes own[] = {{in[0].data + in[0].step * std::ptrdiff_t{sizeof(float)} * number},
                         {in[1].data + in[1].step * std::ptrdiff_t{sizeof(float)} * number}};
    const auto* bases = reinterpret_cast<const float*>(own[0].data);
    const auto* exponents = reinterpret_cast<const float*>(own[1].data);
    if (in[1].step != 0) whole = WholeExponents(exponents);
    float results[chunk];
    if (whole.others != 0)
      apply<sizeof(float), true>(reinterpret_cast<std::byte*>(results), own, 1, context);
    for (int first = 0; whole.bits != 0 && first < chunk; first += width) {
      Doubles squares = widen<Doubles>(bases + first);
      if (whole.negative != 0)
        squares = widen<Doubles>(exponents + first) < 0 ? 1 / squares : squares;
      const Longs sizes = widen<Longs>(whole.sizes + first);
      Doubles powers = whole.others == 0 ? Doubles{} + 1
                       : sizes != 0      ? 1
                                         : widen<Doubles>(results + first);
      for (int bit = 1; bit <= whole.bits; bit *= 2, squares *= squares)
        powers = (sizes & bit) != 0 ? powers * squares : powers;
      for (int i = 0; i < width; ++i) results[first + i] = static_cast<float>(powers[i]);
    }
    std::memcpy(out, results, sizeof results);
  }
}

template <DType dtype, bool binary>
void add(LoopTable& table, Op op) {
  constexpr int bytes = dtype == float32 ? 4 : 8;
  if (const void* function = find_vector_math(op, dtype, isa, vector_bytes / bytes)) {
    table.calls[static_cast<int>(op)][static_cast<int>(dtype)] = {
        op == Op::exp                 ? exponentiate<std::conditional_t<bytes == 4, float, double>>
        : op == Op::pow && bytes == 4 ? raise_floats
                                      : apply<bytes, binary>,
        function};
  }
}

}  // namespace

void add_vector_math(LoopTable& table) {
  for (int number = 0; number < op_count; ++number) {
    const auto op = static_cast<Op>(number);
    const bool binary = number >= unary_op_count;
    (binary ? add<float32, true> : add<float32, false>)(table, op);
    (binary ? add<float64, true> : add<float64, false>)(table, op);
  }
}

}  // namespace ndgpu::cpu::NDGPU_INSTRUCTION_SET
