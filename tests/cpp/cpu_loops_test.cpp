// The other tests reach only the best loops for this processor. These check the rest against them.
#include <gtest/gtest.h>

#include <cstring>

#include "cpu/loops.hpp"
#include "ir/element.hpp"
#include "ir/signature.hpp"

namespace ndgpu::cpu {
namespace {

using Block = std::array<ElementBits, chunk>;

std::byte* place(Block& block, int position, DType dtype) {
  return reinterpret_cast<std::byte*>(block.data()) + position * itemsize(dtype);
}

void expect_same_results(const Loop& loop, const Loop& best, Op op, DType dtype) {
  std::array<Block, 3> inputs{};
  std::array<Lanes, 3> lanes;
  for (int input = 0; input < 3; ++input) {
    const DType own = op == Op::where && input == 0 ? bool_ : dtype;
    for (int i = 0; i < chunk; ++i) {
      const Scalar value =
          is_inexact(own) ? Scalar(0.37 * (i - 9) + input) : Scalar(i * (input + 3) % 11 - 3);
      std::memcpy(place(inputs[input], i, own), encode(value, own).data(), itemsize(own));
    }
    lanes[input] = {place(inputs[input], 0, own), chunk};
  }
  const DType result = result_of(op, dtype);
  Block actual{};
  Block expected{};
  loop.run(place(actual, 0, result), lanes.data(), 1, loop.context);
  best.run(place(expected, 0, result), lanes.data(), 1, best.context);
  for (int i = 0; i < chunk; ++i) {
    const double a = decode(place(actual, i, result), result).real();
    const double b = decode(place(expected, i, result), result).real();
    const double tolerance = result == float32 ? 1e-6 : result == float64 ? 2e-15 : 0;
    EXPECT_TRUE(a == b || std::abs(a - b) <= tolerance * std::abs(b) ||
                (std::isnan(a) && std::isnan(b)))
        << row_of(op).name << ' ' << dtype << ": " << a << " and " << b;
  }
}

void expect_same_results(const LoopTable& table) {
  for (int op = 0; op < op_count; ++op) {
    for (int dtype = 0; dtype < dtype_count; ++dtype) {
      const Loop& best = loops().calls[op][dtype];
      ASSERT_EQ(table.calls[op][dtype].run == nullptr, best.run == nullptr);
      if (best.run != nullptr)
        expect_same_results(table.calls[op][dtype], best, static_cast<Op>(op),
                            static_cast<DType>(dtype));
    }
  }
}

TEST(CpuLoops, EveryInstructionSetGivesTheSameResults) {
  LoopTable table{};
  baseline::add_loops(table);
  expect_same_results(table);
#ifdef __x86_64__
  baseline::add_vector_math(table);
  expect_same_results(table);
  if (!instruction_set().starts_with("AVX")) return;
  avx2::add_loops(table);
  avx2::add_vector_math(table);
  expect_same_results(table);
#endif
}

}  // namespace
}  // namespace ndgpu::cpu
