// Generated CUDA compiles, checked with NVRTC on a stand-in for a GPU that runs nothing.
#include "core/dtype.hpp"
#include "library/packages.hpp"
#include "requirements.hpp"
#include "stand_in.hpp"

namespace ndgpu {
namespace {

TEST(CudaSource, EveryOperationAndReductionOfEveryDtypeCompiles) {
  StandIn gpu;
  for (int number = 0; number < dtype_count; ++number) {
    const Array x = StandIn::stored({1000}, static_cast<DType>(number));
    std::vector<Array> results;
    const auto attempt = [&](const auto& make) {
      try {
        results.push_back(make());
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), ErrorKind::type) << error.what();
      }
    };
#define NDGPU_ROW(name, rule, cost) attempt([&] { return name(x); });
    NDGPU_UNARY_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW
#define NDGPU_ROW(name, rule, cost) attempt([&] { return name(x, 3); });
    NDGPU_BINARY_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW
#define NDGPU_ROW(name) attempt([&] { return ndgpu::name(x); });
    NDGPU_REDUCTIONS(NDGPU_ROW)
#undef NDGPU_ROW
    for (int to = 0; to < dtype_count; ++to) results.push_back(x.astype(static_cast<DType>(to)));
    EXPECT_GT(gpu.launches([&] { return where(x, x, 1); }), 0);
  }
}

TEST(CudaSource, EveryScheduleCompilesAndFuses) {
  StandIn gpu;
  const Array a = StandIn::stored({8192, 8192});
  const Array points = StandIn::stored({100000, 16});
  const Array centres = StandIn::stored({64, 16});
  const Array wide = StandIn::stored({int64_t{3} << 30}, int8);
  EXPECT_EQ(gpu.launches([&] { return a + transpose(a); }), 1);
  EXPECT_EQ(gpu.launches([&] { return a(Slice{1}, Slice{.step = -3}) * 2; }), 1);
  EXPECT_EQ(gpu.launches([&] { return a / sum(exp(a), {.axis = 1, .keepdims = true}); }), 1);
  EXPECT_EQ(gpu.launches([&] { return mean(a, {.axis = 0}); }), 2);
  EXPECT_EQ(gpu.launches([&] { return argmax(wide); }), 2);
  EXPECT_EQ(gpu.launches([&] {
    return argmin(sum(square(points(Slice{}, newaxis) - centres), {.axis = 2}), {.axis = 1});
  }),
            1);
}

TEST(CudaSource, GathersScansAndSortsCompile) {
  StandIn gpu;
  const Array picks = argmax(StandIn::stored({100000, 8}), {.axis = 1});
  for (const DType dtype : {bool_, int8, float16, float32, float64, complex128}) {
    const Array a = StandIn::stored({300, 5000}, dtype);
    const int64_t launches = gpu.launches([&] {
      return Arrays{cumsum(a, 0),
                    cumulative_max(a, 1),
                    cumsum(a),
                    sort(a, {}),
                    argsort(a, {}),
                    sort(a),
                    argsort(a, 0, "", true, true),
                    roll(a, {1}, 0) * a,
                    a(picks, picks),
                    view_as(a, uint8) + 1};
    });
    EXPECT_GT(launches, 8);
  }
}

TEST(CudaSource, ContractionsCompileWithTheirNeighbours) {
  StandIn gpu;
  for (const DType dtype : {bool_, int8, float16, float32, float64, complex128}) {
    const Array a = StandIn::stored({300, 37, 400}, dtype);
    const Array b = StandIn::stored({37, 24}, dtype);
    EXPECT_EQ(gpu.launches([&] { return einsum("bda,dc->abc", {abs(a), b}) * 2; }), 1);
  }
}

TEST(CudaSource, ScattersCompile) {
  StandIn gpu;
  const Array picks = argmax(StandIn::stored({100000, 8}), {.axis = 1});
  for (const DType dtype : {bool_, int8, uint16, int32, uint64, float16, bfloat16, float32, float64,
                            complex64, complex128}) {
    const Array a = StandIn::stored({8}, dtype);
    const int64_t launches = gpu.launches([&] {
      for (const char* ufunc : {"add", "maximum"}) ufunc_at(ufunc, a, std::array{Index(picks)}, 1);
      assign_at(a, std::array{Index(picks)}, picks);
      return 0;
    });
    EXPECT_GT(launches, 3);
  }
}

TEST(CudaSource, RandomNumbersCompileIntoTheirUsers) {
  StandIn gpu;
  Generator generator(0);
  const Dims size{1 << 20};
  EXPECT_EQ(gpu.launches([&] { return sum(random_standard_normal(generator, size, float32)); }), 2);
  EXPECT_EQ(gpu.launches([&] {
    return random_integers(generator, 7, {}, size) + random_poisson(generator, 2, size);
  }),
            1);
  EXPECT_GT(gpu.launches([&] {
    return betainc(random_binomial(generator, 9, 0.5, size), 2, random_beta(generator, 1, 2, size));
  }),
            0);
}

TEST(CudaSource, TheInterpretersCompile) {
  StandIn gpu;
  set_interpreting(true);
  for (const DType dtype : {int8, uint64, float32, float64}) {
    const Array x = StandIn::stored({100}, dtype);
    EXPECT_EQ(gpu.launches([&] { return x % 3; }), 1);
  }
}

TEST(Clblast, DeclinesMatricesThatAnIntCannotIndex) {
  const library::Package package = library::find_clblast();
  if (!package.library) REPORT_MISSING_SOFTWARE("CLBlast is not installed");
  CompilingDriver driver({});
  const auto blas = library::make_clblast(*package.library, driver);
  const library::Gemm::Matrix matrix{.leading = 512, .step = int64_t{512} * 512};
  const library::Gemm square{float32, 512, 512, 512, 1, matrix, matrix, matrix};
  const auto can_index_after = [&](const auto& change) {
    library::Gemm gemm = square;
    change(gemm);
    return blas->can_index(gemm);
  };
  EXPECT_TRUE(can_index_after([&](auto& it) { it.left.offset = 8190 * matrix.step; }));
  EXPECT_FALSE(can_index_after([&](auto& it) { it.left.offset = 8195 * matrix.step; }));
  EXPECT_FALSE(can_index_after([](auto& it) { it.right.leading = 1 << 23; }));
  EXPECT_FALSE(can_index_after([](auto& it) { it.count = 4000; }));
}

TEST(SmallDevice, KernelsStayWithinItsParameterLimit) {
  StandIn gpu({.argument_bytes = 1024});
  std::vector<Array> inputs;
  inputs.reserve(100);
  for (int i = 0; i < 100; ++i)
    inputs.push_back(StandIn::stored({5, 7 + i, 9 + i})(Slice{}, Slice{0, 7}, Slice{0, 9}));
  const auto weighted_sum = [&] {
    Array total = inputs.front();
    for (const Array& input : inputs) total = total + input * 1.5;
    return total;
  };
  EXPECT_GT(gpu.launches(weighted_sum), 1);
}

TEST(SmallDevice, WithoutFloat64TheDefaultFloatIsFloat32) {
  StandIn gpu({.has_float64 = false});
  const Array results[] = {ones({3}),       arange(3) / 2,  sqrt(arange(3)),
                           mean(arange(3)), linspace(0, 1), arange(3) + 0.5};
  for (const Array& result : results) EXPECT_EQ(result.dtype(), float32);
  EXPECT_GT(gpu.launches([] { return arange(0.5, 9); }), 0);
  EXPECT_THROW(ones({3}, float64), Error);
}

}  // namespace
}  // namespace ndgpu
