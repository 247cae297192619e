// What is particular to the C++ interface. NumPy's rules are tested from Python, beside NumPy.
#include <thread>

#include "each_device.hpp"

namespace {

namespace nd = ndgpu;
using nd::Slice;
using Ints = std::vector<int>;

class Cpp : public EachDevice {};
INSTANTIATE_TEST_SUITE_P(Devices, Cpp, EachDevice::names());

TEST_P(Cpp, AnExpressionIsOneLaunchAndLiteralsTakeTheArraysDtype) {
  const nd::Array a = nd::asarray({1.0F, 2.0F, 3.0F});
  nd::synchronize();
  const auto before = nd::stats().launches;
  const nd::Array result = 2 * a + a * a / 4.0;
  EXPECT_EQ(result.dtype(), nd::float32);
  EXPECT_EQ(result.to_vector<float>(), (std::vector{2.25F, 5.0F, 8.25F}));
  EXPECT_EQ(nd::stats().launches - before, 1);
}

TEST_P(Cpp, HandlesShareElementsAndCopiesDoNot) {
  nd::Array a = nd::asarray({1, 2, 3});
  const nd::Array handle = a;
  const nd::Array copy = a.copy();
  a += 10;
  a = copy;
  EXPECT_EQ(handle.to_vector<int>(), (Ints{11, 12, 13}));
  EXPECT_EQ(a.to_vector<int>(), (Ints{1, 2, 3}));
}

TEST_P(Cpp, AssigningToAViewWritesThrough) {
  const nd::Array a = nd::zeros({2, 3}, nd::int32);
  const nd::Array row = nd::asarray({1, 2, 3});
  a(0) = row;
  a(1) = row(Slice{.step = -1});
  a(nd::ellipsis, Slice{1}) *= 10;
  a.at(1, 0) = 7;
  EXPECT_EQ(a.to_vector<int>(), (Ints{1, 20, 30, 7, 20, 10}));
}

TEST_P(Cpp, BracketsTakeAnIndexForEachAxis) {
  const nd::Array a = nd::reshape(nd::arange(6), {2, 3});
  a[Slice{}, 1] = a[Slice{.step = -1}, 2];
  EXPECT_EQ(a.to_vector<int>(), (Ints{0, 5, 2, 3, 2, 5}));
  EXPECT_EQ((a[1, -1].item<int>()), 5);
  EXPECT_EQ(a[a > 2].to_vector<int>(), (Ints{5, 3, 5}));
}

TEST_P(Cpp, AFullReductionIsAValueThatUpdatesRebind) {
  nd::Array total = nd::sum(nd::arange(5));
  const nd::Array before = total;
  total += 1;
  EXPECT_EQ(total.item<int>(), 11);
  EXPECT_EQ(before.item<int>(), 10);
}

TEST_P(Cpp, ReductionsTakeNamedOptions) {
  const nd::Array a = nd::reshape(nd::arange(6), {2, -1});
  EXPECT_EQ(nd::max(a, {.axis = 0, .keepdims = true}).shape(), (nd::Dims{1, 3}));
  EXPECT_EQ(nd::var(a, {.axis = {0, 1}, .correction = 1}).item<double>(), 3.5);
}

TEST_P(Cpp, ArraysAndMasksAreIndices) {
  const nd::Array a = nd::asarray({5, 0, 7, 0});
  EXPECT_EQ(a(nd::argsort(a)).to_vector<int>(), (Ints{0, 0, 5, 7}));
  const nd::Array zeros = a == 0;
  nd::assign_at(a, std::array{nd::Index(zeros)}, nd::asarray({1, 2}));
  EXPECT_EQ(nd::cumsum(nd::concat({a, a(a > 2)})).to_vector<int>(), (Ints{5, 6, 13, 15, 20, 27}));
}

TEST_P(Cpp, ContractionsAndFactorisations) {
  const nd::Array a = nd::reshape(nd::asarray({4.0, 2.0, 2.0, 5.0}), {2, 2});
  using Doubles = std::vector<double>;
  EXPECT_EQ(nd::contract(a, a, {{1, 0}}).to_vector<double>(), (Doubles{20, 18, 18, 29}));
  EXPECT_EQ(nd::einsum("ii,jk->", {a, a}).item<double>(), 9 * 13);
  EXPECT_EQ(nd::linalg_cholesky(a).to_vector<double>(), (Doubles{2, 0, 1, 2}));
}

TEST_P(Cpp, FourierTransformsComeBackToTheSignal) {
  const nd::Array signal = nd::reshape(nd::arange(24), {2, 3, 4});
  try {
    for (const nd::DType dtype : {nd::float32, nd::float64}) {
      const nd::Array spectrum = nd::fft_rfft2(signal.astype(dtype));
      EXPECT_TRUE(
          nd::allclose(spectrum(1, 0), nd::asarray<std::complex<double>>({210, {-6, 6}, -6})));
      EXPECT_TRUE(nd::allclose(nd::fft_irfft2(spectrum), signal, 0, 1e-4));
      EXPECT_TRUE(nd::allclose(nd::fft_ifft(nd::fft_fft(signal.astype(dtype), {}, 1), {}, 1),
                               signal, 0, 1e-4));
    }
  } catch (const nd::Error& error) {
    if (std::string_view(error.what()).find("was not found") == std::string_view::npos) throw;
    REPORT_MISSING_SOFTWARE(error.what());
  }
}

TEST_P(Cpp, ErrorsNameTheOperationAndTheValues) {
  try {
    nd::ones({3, 4}) + nd::ones({5});
    FAIL();
  } catch (const nd::Error& error) {
    EXPECT_EQ(error.kind(), nd::ErrorKind::value);
    EXPECT_STREQ(error.what(), "add: shapes (3, 4) and (5,) do not broadcast");
  }
}

TEST_P(Cpp, ThreadsUpdateOneArrayWithoutLosingAWrite) {
  const nd::Array total = nd::asarray(Ints(100));
  {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([handle = total]() mutable {
        for (int i = 0; i < 300; ++i) nd::eval(handle += 1);
      });
    }
  }
  EXPECT_EQ(total.to_vector<int>(), Ints(100, 1200));
}

}  // namespace
