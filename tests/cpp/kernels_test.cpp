// Users' kernels, streams and captured functions, through the C++ and C interfaces.
#include <thread>

#include "each_device.hpp"
#include "ndgpu/ndgpu.h"

namespace {

namespace nd = ndgpu;
using Floats = std::vector<float>;

constexpr const char* axpy = R"(
KERNEL axpy(T a, const GLOBAL T* x, GLOBAL T* y) {
  if (GLOBAL_ID < SIZE(y)) y[GLOBAL_ID] += a * x[GLOBAL_ID];
})";

class Kernels : public EachDevice {
 protected:
  static bool compiles() { return GetParam() != "cpu"; }
};

Floats contents(const ndgpu_array* array) {
  Floats values(ndgpu_size(array));
  EXPECT_EQ(ndgpu_copy_to_host(array, values.data(), ndgpu_nbytes(array)), NDGPU_OK);
  return values;
}

TEST_P(Kernels, SixteenThreadsShareArraysStreamsAndARecording) {
  const nd::Array large = nd::arange(300'000) % 2;
  const nd::Array count = nd::zeros({4}, nd::int32);
  const auto step = nd::capture([](const nd::Arrays& it) { return nd::Arrays{it[0] * 2 + 1}; });
  {
    std::vector<std::jthread> threads(16);
    for (int number = 0; number < 16; ++number) {
      threads[number] = std::jthread([&, number] {
        const nd::DeviceScope device(large.device());
        const nd::StreamScope stream(number % 2 == 0 ? nd::Stream() : nd::Stream::current());
        for (int turn = 0; turn < 10; ++turn) {
          nd::add(count, 1, &count);
          EXPECT_EQ(nd::sum(large + number).item<int64_t>(), 150'000 + 300'000 * number);
          EXPECT_EQ(step({nd::take(large, nd::asarray({0, 1}))})[0](1).item<int64_t>(), 3);
        }
      });
    }
  }
  EXPECT_EQ(count(3).item<int>(), 160);
}

TEST_P(Kernels, RunFromCpp) {
  const nd::Array x = nd::asarray({1.F, 2.F, 3.F});
  const nd::Array y = x * 10;
  const nd::Kernel kernel(axpy);
  if (!compiles()) {
    EXPECT_THROW(kernel({2, x, y}), nd::Error);
    return;
  }
  const nd::Stream stream(1);
  {
    const nd::StreamScope scope(stream);
    kernel({2, x, y}, {.block = {32}});
  }
  EXPECT_EQ(y.to_vector<float>(), (Floats{12, 24, 36}));
  const nd::ElementwiseKernel gap("T x, T y", "T z", "z = fabs(x - y)");
  const nd::ReductionKernel largest("T x", "T y", "x", "fmax(a, b)", "y = a", 0);
  const nd::ScanKernel running("T x", "T y", "x", "a * b", 1);
  EXPECT_EQ(largest({gap({x, y})}).item<float>(), 33);
  EXPECT_EQ(running({x}).to_vector<float>(), (Floats{1, 2, 6}));
}

TEST_P(Kernels, ACapturedFunctionIsCalledOnce) {
  int calls = 0;
  const nd::Array total = nd::zeros({2}, nd::float32);
  const auto step = nd::capture([&](const nd::Arrays& x) {
    ++calls;
    nd::add(total, x[0], &total);
    return nd::Arrays{total * 2};
  });
  const nd::Array first = step({nd::asarray({1.F, 2.F})})[0];
  const nd::Array second = step({nd::asarray({10.F, 20.F})})[0];
  EXPECT_EQ(first.to_vector<float>(), (Floats{2, 4}));
  EXPECT_EQ(second.to_vector<float>(), (Floats{22, 44}));
  EXPECT_EQ(calls, 1);
}

TEST_P(Kernels, RunFromC) {
  if (!compiles()) GTEST_SKIP() << "hardware: the CPU has no compiler";
  const int64_t shape = 3;
  const float values[] = {1, 2, 3};
  ndgpu_array* x = nullptr;
  ndgpu_array* y = nullptr;
  std::array<ndgpu_array*, 3> results{};
  std::array<ndgpu_kernel*, 4> kernels{};
  OK(ndgpu_asarray(values, &shape, 1, NDGPU_FLOAT32, nullptr, &x));
  OK(ndgpu_empty_unified(&shape, 1, NDGPU_FLOAT32, nullptr, &y));
  OK(ndgpu_advise(y, NDGPU_ADVICE_PREFER_DEVICE));
  OK(ndgpu_prefetch(y, nullptr));
  OK(ndgpu_kernel_create(axpy, nullptr, NDGPU_LANGUAGE_PORTABLE, nullptr, 0, kernels.data()));
  OK(ndgpu_elementwise_create("T x", "T y", "y = -x", nullptr, nullptr, &kernels[1]));
  OK(ndgpu_reduction_create("T x", "T y", "x", "a + b", "y = a", ndgpu_int(0), nullptr, nullptr,
                            &kernels[2]));
  OK(ndgpu_scan_create("T x", "T y", "x", "a + b", ndgpu_int(0), nullptr, nullptr, &kernels[3]));
  const ndgpu_operand arguments[] = {ndgpu_int(2), ndgpu_of(x), ndgpu_of(y)};
  const ndgpu_launch launch{.grid = {1}, .block = {4}};
  OK(ndgpu_kernel_launch(kernels[0], arguments, 3, &launch));
  int count = 0;
  OK(ndgpu_elementwise_call(kernels[1], &arguments[2], 1, results.data(), 1, &count));
  OK(ndgpu_reduction_call(kernels[2], &arguments[2], 1, nullptr, 0, false, &results[1]));
  OK(ndgpu_scan_call(kernels[3], &arguments[2], 1, 0, &results[2]));
  EXPECT_EQ(contents(results[0]), (Floats{-2, -4, -6}));
  EXPECT_EQ(contents(results[1]), Floats{12});
  EXPECT_EQ(contents(results[2]), (Floats{2, 6, 12}));
  EXPECT_EQ(ndgpu_kernel_launch(kernels[1], arguments, 3, nullptr), NDGPU_ERROR_VALUE);
  EXPECT_EQ(ndgpu_kernel_launch(kernels[0], arguments, 2, nullptr), NDGPU_ERROR_TYPE);
  EXPECT_EQ(ndgpu_kernel_launch(nullptr, arguments, 3, nullptr), NDGPU_ERROR_VALUE);
  for (ndgpu_array* it : {x, y, results[0], results[1], results[2]}) ndgpu_release(it);
  for (ndgpu_kernel* it : kernels) ndgpu_kernel_release(it);
}

TEST_P(Kernels, StreamsAndEventsWorkFromC) {
  const int64_t shape = 2;
  ndgpu_stream* first = nullptr;
  ndgpu_stream* second = nullptr;
  ndgpu_event* start = nullptr;
  ndgpu_event* end = nullptr;
  ndgpu_array* pinned = nullptr;
  ndgpu_array* x = nullptr;
  OK(ndgpu_stream_current(nullptr, &first));
  OK(ndgpu_stream_create(0, nullptr, &second));
  OK(ndgpu_empty_pinned(&shape, 1, NDGPU_FLOAT32, nullptr, &pinned));
  OK(ndgpu_stream_make_current(second));
  OK(ndgpu_stream_record(second, &start));
  OK(ndgpu_ones(&shape, 1, NDGPU_FLOAT32, nullptr, &x));
  OK(ndgpu_copy_async(pinned, x));
  OK(ndgpu_stream_record(second, &end));
  OK(ndgpu_stream_make_current(first));
  OK(ndgpu_stream_wait(first, end));
  OK(ndgpu_stream_synchronize(first));
  bool done = false;
  double seconds = -1;
  OK(ndgpu_event_is_done(end, &done));
  OK(ndgpu_event_seconds_since(end, start, &seconds));
  EXPECT_TRUE(done);
  EXPECT_GE(seconds, 0);
  EXPECT_EQ(contents(pinned), (Floats{1, 1}));
  for (ndgpu_array* it : {pinned, x}) ndgpu_release(it);
  for (ndgpu_event* it : {start, end}) ndgpu_event_release(it);
  for (ndgpu_stream* it : {first, second}) ndgpu_stream_release(it);
}

TEST_P(Kernels, ACapturedFunctionOfCDrawsOnFromItsGenerator) {
  const ndgpu_function draw = [](void* generator, ndgpu_array* const*, int, ndgpu_array** results) {
    const int64_t size = 5;
    return ndgpu_random_random(static_cast<ndgpu_generator*>(generator), &size, 1, NDGPU_FLOAT32,
                               nullptr, results);
  };
  ndgpu_generator replayed = ndgpu_seeded(1);
  ndgpu_generator plain = replayed;
  ndgpu_captured* captured = nullptr;
  OK(ndgpu_capture(draw, &replayed, 1, &captured));
  for (int call = 0; call < 3; ++call) {
    ndgpu_array* ours = nullptr;
    ndgpu_array* expected = nullptr;
    OK(ndgpu_captured_call(captured, nullptr, 0, &ours));
    OK(draw(&plain, nullptr, 0, &expected));
    EXPECT_EQ(contents(ours), contents(expected));
    for (ndgpu_array* it : {ours, expected}) ndgpu_release(it);
  }
  ndgpu_captured_release(captured);
}

INSTANTIATE_TEST_SUITE_P(Devices, Kernels, EachDevice::names());

}  // namespace
