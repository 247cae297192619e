// C++ arguments that an implicit conversion could misread: each throws or does not compile.
#include <cmath>

#include "each_device.hpp"
#include "expect_error.hpp"

namespace {

namespace nd = ndgpu;
using nd::Slice;

/// Whether the expression compiles, where `a` is an array and `n` an int. Both have dependent
/// types.
#define COMPILES(...)                                                            \
  []<class Array = nd::Array, class Int = int, class Real = double>() {          \
    return requires(Array a, Int n, Real x, nd::Generator rng) { __VA_ARGS__; }; \
  }()
/// The first expression shows that only the difference keeps the second from compiling.
#define ASSERT_ONLY_FIRST_COMPILES(valid, invalid) \
  static_assert(COMPILES valid && !COMPILES invalid)

// Reduction options.
ASSERT_ONLY_FIRST_COMPILES((nd::sum(a, {.axis = {0, 1}})), (nd::sum(a, {0, 1})));
ASSERT_ONLY_FIRST_COMPILES((nd::sum(a, {1, true})), (nd::sum(a, {1, 0})));
ASSERT_ONLY_FIRST_COMPILES((nd::sum(a, {.axis = 1})), (nd::sum(a, {.axis = 1.5})));
ASSERT_ONLY_FIRST_COMPILES((nd::sum(a, {1})), (nd::sum(a, {true})));
ASSERT_ONLY_FIRST_COMPILES((nd::median(a, {0, 1})), (nd::median(a, {0, true})));

// Indices and shapes.
ASSERT_ONLY_FIRST_COMPILES((a[1U]), (a[true]));
ASSERT_ONLY_FIRST_COMPILES((a[n]), (a[x]));
ASSERT_ONLY_FIRST_COMPILES((a[0, 1]), (a[{0, 1}]));
ASSERT_ONLY_FIRST_COMPILES((a[Slice{0, n / 2}]), (a[Slice{0, n / 2.0}]));
ASSERT_ONLY_FIRST_COMPILES((nd::Index(n)), (nd::Index(n > 0)));
ASSERT_ONLY_FIRST_COMPILES((nd::zeros({n, std::size_t{2}})), (nd::zeros({n, x})));
ASSERT_ONLY_FIRST_COMPILES((a.shape()[n]), (a.shape()[x]));
ASSERT_ONLY_FIRST_COMPILES((a.view({}) = 1), (a.index({}) = 1));
ASSERT_ONLY_FIRST_COMPILES((a.view({}) += 1), (a.index({}) += 1));
ASSERT_ONLY_FIRST_COMPILES((a[nd::ellipsis] = 1), (a = 1));
ASSERT_ONLY_FIRST_COMPILES((std::swap(a, a)), (std::swap(a[0], a[1])));

// Integers, flags and strings.
ASSERT_ONLY_FIRST_COMPILES((nd::cumsum(a, 1)), (nd::cumsum(a, 1.5)));
ASSERT_ONLY_FIRST_COMPILES((nd::sort(a, {}, "stable")), (nd::sort(a, true)));
ASSERT_ONLY_FIRST_COMPILES((nd::stack({a, a}, 1)), (nd::stack({a, a}, 0.5)));
ASSERT_ONLY_FIRST_COMPILES((nd::split(a, 2)), (nd::split(a, {2})));
ASSERT_ONLY_FIRST_COMPILES((nd::repeat(a, 2)), (nd::repeat(a, {2})));
ASSERT_ONLY_FIRST_COMPILES((nd::count_nonzero(a, 0, true)), (nd::count_nonzero(a, 0, 1)));
ASSERT_ONLY_FIRST_COMPILES((nd::nanvar(a, 0, {}, 1)), (nd::nanvar(a, 0, {}, true)));
ASSERT_ONLY_FIRST_COMPILES((nd::linalg_matrix_norm(a, false, "nuc")),
                           (nd::linalg_matrix_norm(a, "nuc")));
ASSERT_ONLY_FIRST_COMPILES((nd::linalg_cond(a, "1")), (nd::linalg_cond(a, 0)));
ASSERT_ONLY_FIRST_COMPILES((nd::reshape(a, {2, 3}, true)), (nd::reshape(a, {2, 3}, "F")));
ASSERT_ONLY_FIRST_COMPILES((nd::linspace(0, 1, n)), (nd::linspace(0, 1, x)));
ASSERT_ONLY_FIRST_COMPILES((nd::eye(n)), (nd::eye(x)));
ASSERT_ONLY_FIRST_COMPILES((nd::swapaxes(a, 0, 1)), (nd::swapaxes(a, 0, true)));
ASSERT_ONLY_FIRST_COMPILES((nd::random_choice(rng, a, {2}, false)),
                           (nd::random_choice(rng, a, {2}, 0.5)));
ASSERT_ONLY_FIRST_COMPILES((nd::Generator(n)), (nd::Generator(x)));
ASSERT_ONLY_FIRST_COMPILES((a.to_device("cpu")), (a.to_device(0)));

// An array has no truth value.
ASSERT_ONLY_FIRST_COMPILES((a & a), (a && a));
ASSERT_ONLY_FIRST_COMPILES((!a), (a ? 1 : 0));

class CppArguments : public EachDevice {};
INSTANTIATE_TEST_SUITE_P(Devices, CppArguments, EachDevice::names());

TEST_P(CppArguments, AShapeIsIndexedAsATuple) {
  const nd::Array a = nd::zeros({2, 3, 4});
  EXPECT_EQ(a.shape()[-1], 4);
  EXPECT_EQ(a.shape()[-3], 2);
  EXPECT_EQ(nd::zeros({1, 2, 3, 4, 5}).shape()[-1], 5);
  EXPECT_ERROR(index, a.shape()[3]);
  EXPECT_ERROR(index, a.shape()[-4]);
  EXPECT_ERROR(index, nd::sum(a).shape().back());
}

TEST_P(CppArguments, TheShapeOfATemporaryOutlivesIt) {
  static_assert(!std::is_reference_v<decltype(nd::zeros({2}).shape())>);
  const nd::Dims& shape = nd::zeros({1, 2, 3, 4, 5}).shape();
  EXPECT_EQ(shape, (nd::Dims{1, 2, 3, 4, 5}));
}

TEST_P(CppArguments, ItemThrowsIfTheTypeCannotHoldTheValue) {
  EXPECT_EQ(nd::asarray(-3.7F, nd::float32).item<int>(), -3);
  EXPECT_EQ(nd::asarray(255).item<std::uint8_t>(), 255);
  EXPECT_ERROR(overflow, nd::asarray(std::int64_t{1} << 40).item<int>());
  EXPECT_ERROR(overflow, nd::asarray(-1).item<std::size_t>());
  EXPECT_ERROR(overflow, nd::asarray(INFINITY).item<std::int64_t>());
  EXPECT_ERROR(value, nd::asarray(NAN).item<int>());
  EXPECT_ERROR(type, nd::asarray(std::complex(1.0, 2.0)).item<double>());
}

TEST_P(CppArguments, ATypedPointerMustMatchTheDtype) {
  std::array values{1.0F, 2.0F};
  EXPECT_ERROR(type, nd::asarray(values.data(), {2}, nd::int32));
  EXPECT_ERROR(type, nd::ones({2}, nd::int64).copy_to_host(values.data()));
  EXPECT_EQ(nd::asarray(values.data(), {}, nd::complex64).item<std::complex<float>>(),
            std::complex(1.0F, 2.0F));
  const std::uint16_t half_one = 0x3c00;
  EXPECT_EQ(nd::asarray(&half_one, {}, nd::float16).item<float>(), 1);
  (nd::asarray(values.data(), {2}, nd::float32) * 2).copy_to_host(values.data());
  EXPECT_EQ(values, (std::array{2.0F, 4.0F}));
}

TEST_P(CppArguments, VectorsOfBoolConvertBothWays) {
  const nd::Array mask = nd::asarray(std::vector{true, false});
  EXPECT_EQ(mask.dtype(), nd::bool_);
  EXPECT_EQ((~mask).to_vector<bool>(), (std::vector{false, true}));
  EXPECT_EQ(nd::asarray({256, 0}).to_vector<bool>(), (std::vector{true, false}));
}

// NOLINTBEGIN(bugprone-use-after-move)
TEST_P(CppArguments, AMovedFromArrayThrowsUntilItIsAssigned) {
  nd::Array a = nd::asarray({1, 2});
  const nd::Array b = std::move(a);
  EXPECT_ERROR(value, a + 1);
  EXPECT_ERROR(value, b + a);
  EXPECT_ERROR(value, nd::sum(a));
  EXPECT_ERROR(value, a[0]);
  EXPECT_ERROR(value, a.copy());
  EXPECT_ERROR(value, a.to_vector<int>());
  EXPECT_ERROR(value, nd::Array(a));
  a = b;
  EXPECT_EQ(nd::sum(a).item<int>(), 3);
}
// NOLINTEND(bugprone-use-after-move)

TEST(CppSeeds, ANegativeSeedThrows) {
  EXPECT_ERROR(value, nd::Generator(-1));
  EXPECT_EQ(nd::Generator(7).key(), nd::Generator(7U).key());
}

}  // namespace
