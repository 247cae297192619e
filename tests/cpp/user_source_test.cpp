// Users' kernels compile for CUDA, and generated ones for old cards too, on a stand-in for a GPU.
#include <cstdlib>

#include "core/environment.hpp"
#include "ops/kernel_definition.hpp"
#include "requirements.hpp"
#include "stand_in.hpp"

namespace ndgpu {
namespace {

constexpr const char* whole_dialect = R"(
KERNEL all(const ARRAY(T, 2) x, GLOBAL T* y, GLOBAL double* sums, GLOBAL i32* counts,
           LOCAL float* tile, Random random, complex64 z, GLOBAL bool* flags) {
  const WIDE(T) value = WIDEN(AT2(x, GLOBAL_ID_Y, GLOBAL_ID)) + WIDEN(FLAT(x, SIZE(y) - 1));
  tile[LOCAL_ID] = uniform_float(random_block(random, GLOBAL_ID).a) + abs_complex64(z);
  BARRIER;
  y[GLOBAL_ID] = NARROW(T, GROUP_EXCLUSIVE_SCAN(CALL(T, maximum)(value, tile[0])));
  ATOMIC_ADD(sums, GROUP_SUM((double)value) + j0_float64(2));
  ATOMIC_MAX(tile, GROUP_MIN(value));
  flags[0] = ATOMIC_ADD(counts, 1) + ATOMIC_COMPARE_EXCHANGE(counts, 0, 1);
})";

void launch_whole_dialect() {
  Generator generator(0);
  for (const DType dtype : {float16, float32}) {
    const Kernel kernel(whole_dialect);
    kernel({StandIn::stored({8, 8}, dtype), StandIn::stored({64}, dtype),
            StandIn::stored({1}, float64), StandIn::stored({1}, int32), 256, generator, 1.0,
            StandIn::stored({1}, bool_)});
  }
}

Arrays call_snippets(const Array& x) {
  const ElementwiseKernel pair("T x, int n", "T a, bool b", "a = twice(x) + i; b = x > n", "pair",
                               "FN T twice(T x) { return 2 * x; }");
  const ReductionKernel norm("T x", "T y", "x * x", "a + b", "y = sqrt(a)", 0);
  const ScanKernel fill("T x", "T y", "x", "b != 0 ? b : a", 0);
  Arrays results = pair.call(std::array<Operand, 2>{x, 3});
  results.insert(results.end(), {norm({x}), norm({x}, 0), fill({x}), fill({ravel(x)})});
  return results;
}

TEST(UserSource, TheDialectCompiles) {
  StandIn gpu;
  launch_whole_dialect();
  EXPECT_GT(gpu.launches([] { return call_snippets(StandIn::stored({300, 1001})); }), 4);
}

TEST(UserSource, AKernelThatLaunchesKernelsIsLinked) {
  StandIn gpu;
  const Kernel parent(R"(
    __global__ void child(int* x) { x[threadIdx.x] += 1; }
    __global__ void parent(int* x) {
      child<<<1, 32, 0, cudaStreamFireAndForget>>>(x);
      child<<<1, 32, 0, cudaStreamTailLaunch>>>(x);
    })",
                      "parent", Language::cuda);
  const Array x = StandIn::stored({32}, int32);
  EXPECT_EQ(gpu.launches([&] { return parent({x}), 0; }), 1);
}

TEST(UserSource, CudaFindsTheToolkitsHeaders) {
  StandIn gpu;
  const Kernel kernel("#include <cuda_fp16.h>\n__global__ void f(__half* x) { x[0] = 1; }", "",
                      Language::cuda);
  const Array x = StandIn::stored({1}, float16);
  EXPECT_EQ(gpu.launches([&] { return kernel({x}), 0; }), 1);
}

TEST(UnifiedMemory, MoreThanIsFreeIsRefused) {
  const StandIn gpu;
  EXPECT_EQ(empty_unified({1 << 30}, uint8).size(), 1 << 30);
  try {
    empty_unified({(1 << 30) + 1}, uint8);
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::memory);
  }
}

TEST(CheckingMode, FindsADeviceThatDiffersFromTheCpu) {
  const StandIn gpu;
  const Array x = StandIn::stored({4});
  set_checking(CheckOptions{});
  EXPECT_THROW(eval(cos(x)), Error);
  set_checking({});
  EXPECT_TRUE(
      take_findings().at(0).starts_with("cos gives 0 on cuda:0 and 1 on the CPU, at element [0]"));
}

TEST(CheckingMode, NamesTheKernelAfterWhichTheDeviceFails) {
  const StandIn gpu({.fails = true});
  set_checking(CheckOptions{.nans = false, .cross_check = false, .repeat = false});
  EXPECT_THROW(eval(cos(arange(4))), Error);
  set_checking({});
  EXPECT_NE(take_findings().at(0).find("cos failed: the card is gone"), std::string::npos);
}

TEST(CheckingMode, AWatchedKernelCompiles) {
  const Kernel kernel(whole_dialect);
  const std::vector<DType> dtypes{float16, float16, float64,   int32,
                                  float32, uint64,  complex64, bool_};
  const Program program = kernel.definition().program(dtypes, {.has_ptx = true}, true);
  EXPECT_NE(cuda::Nvrtc::find(90, 13)->compile(program, true).ptx.find("atom"), std::string::npos);
}

TEST(CheckingMode, EachKindOfWatchedAccessCompiles) {
  const Kernel kernel(R"(
    #define ENTRY(i) x[(i) * 2]
    typedef struct { float first, second; } Pair;
    TABLE float weights[] = {1, 2, 3};
    FN float read_element(const GLOBAL float* values, i64 i) { return *(values + i); }
    KERNEL accesses(const GLOBAL float* x, GLOBAL float* y, const ARRAY(float, 1) a) {
      GROUP_MEMORY float tile[4][8], total;
      float own[2] = {ENTRY(1), a.data[1]};
      const GLOBAL Pair* pair = (const GLOBAL Pair*)&x[2];
      LOCAL float* sum = &total;
      *sum = tile[1][LOCAL_ID] = own[GLOBAL_ID] * weights[GLOBAL_ID];
      *y++ = pair->second + read_element(x, 3);
      ATOMIC_ADD(y + 1, *sum);
    })");
  const std::vector<DType> dtypes(3, float32);
  const Program program = kernel.definition().program(dtypes, {.has_ptx = true}, true);
  EXPECT_NE(cuda::Nvrtc::find(90, 13)->compile(program, true).ptx.find("atom"), std::string::npos);
}

class OldCard : public testing::TestWithParam<StandInCard> {
 protected:
  OldCard() { setenv("CUDA_HOME", OLD_NVRTC, 1); }
  ~OldCard() override { setenv("CUDA_HOME", home_.c_str(), 1); }

 private:
  std::string home_ = environment_text("CUDA_HOME").value_or("");
};

TEST_P(OldCard, EverySkeletonCompiles) {
  const auto nvrtc = cuda::Nvrtc::find(GetParam().capability, GetParam().nvrtc);
  if (!nvrtc || nvrtc->major() != GetParam().nvrtc)
    REPORT_MISSING_SOFTWARE("this NVRTC is not installed");
  StandIn gpu(GetParam());
  Generator generator(0);
  for (const DType dtype : {float16, float32, float64, int64, complex64}) {
    const Array a = StandIn::stored({1000, 1000}, dtype);
    const Array picks = argmax(a, {.axis = 1});
    const auto everything = [&] {
      ufunc_at("add", a(0), std::array{Index(picks)}, 1);
      return Arrays{sin(a) + exp(transpose(a)),
                    a / sum(a, {.axis = 1, .keepdims = true}),
                    max(a),
                    cumsum(a),
                    sort(a),
                    sort(a, {}),
                    a(picks),
                    einsum("ij,jk->ik", {a * a, a(Slice{}, Slice{0, 24})})};
    };
    EXPECT_GT(gpu.launches(everything), 8);
  }
  launch_whole_dialect();
  EXPECT_GT(gpu.launches([] { return call_snippets(StandIn::stored({300, 1001})); }), 4);
  EXPECT_GT(gpu.launches([&] { return erf(random_standard_normal(generator, Dims{9}, float32)); }),
            0);
  set_interpreting(true);
  const Array x = StandIn::stored({100});
  EXPECT_EQ(gpu.launches([&] { return sum(x % 3); }), 1);
}

INSTANTIATE_TEST_SUITE_P(KeplerAndMaxwell, OldCard,
                         testing::Values(StandInCard{.capability = 35, .nvrtc = 11},
                                         StandInCard{.capability = 50, .nvrtc = 12}));

}  // namespace
}  // namespace ndgpu
