// A captured C++ function follows the arrays that it keeps, and those that the program rebinds.
#include "each_device.hpp"

namespace {

namespace nd = ndgpu;
using Floats = std::vector<float>;

class Capture : public EachDevice {};

Floats call_with_one(const nd::ArrayFunction& function, int call_count) {
  Floats results(call_count);
  for (float& it : results) it = function({nd::ones({1}, nd::float32)})[0].item<float>();
  return results;
}

TEST_P(Capture, UpdatesStateThatTheFirstCallCreates) {
  int call_count = 0;
  nd::Arrays state;
  const auto step = nd::capture([&](const nd::Arrays& x) {
    ++call_count;
    if (state.empty()) state.push_back(nd::zeros({1}, nd::float32));
    state[0] += x[0];
    return nd::Arrays{state[0] * 1};
  });
  EXPECT_EQ(call_with_one(step, 4), (Floats{1, 2, 3, 4}));
  EXPECT_EQ(call_count, 2);
}

TEST_P(Capture, RunsAFunctionThatRebindsAnArrayEveryTime) {
  nd::Arrays state{nd::zeros({1}, nd::float32)};
  const auto step = nd::capture([&](const nd::Arrays& x) {
    state = nd::Arrays{state[0] + x[0]};
    return state;
  });
  EXPECT_EQ(call_with_one(step, 3), (Floats{1, 2, 3}));
}

TEST_P(Capture, SeesAnArrayThatTheProgramRebinds) {
  nd::Arrays weights{nd::full({1}, 3, nd::float32)};
  const auto scale = [&](const nd::Arrays& x) { return nd::Arrays{x[0] * weights[0]}; };
  const auto first = nd::capture(scale);
  const auto second = nd::capture(scale);
  EXPECT_EQ(call_with_one(first, 2), (Floats{3, 3}));
  EXPECT_EQ(call_with_one(second, 2), (Floats{3, 3}));
  weights = nd::Arrays{weights[0] * 2};
  EXPECT_EQ(call_with_one(first, 2), (Floats{6, 6}));
  EXPECT_EQ(call_with_one(second, 2), (Floats{6, 6}));
}

TEST_P(Capture, RefusesAFunctionThatKeepsAnArgument) {
  nd::Arrays kept;
  const auto keep = nd::capture([&](const nd::Arrays& x) { return kept = x; });
  EXPECT_THROW(call_with_one(keep, 1), nd::Error);
}

INSTANTIATE_TEST_SUITE_P(Devices, Capture, EachDevice::names());

}  // namespace
