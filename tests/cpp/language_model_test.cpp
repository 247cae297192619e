// The example language model learns, and its hand-written gradients are right.
#include "../../examples/language_model/model.hpp"
#include "each_device.hpp"

namespace {

using namespace language_model;

class LanguageModel : public EachDevice {
 protected:
  static nd::Array bytes_of(std::string_view text) {
    return nd::asarray(text.data(), {std::ssize(text)}, nd::uint8);
  }

  const Sizes sizes{3, 4, 16};
  nd::Generator random{1};
  const nd::Array text =
      bytes_of("the cat sat on the mat, and the rat ran at the hat that sat on the cat");
};

TEST_P(LanguageModel, GradientsMatchDifferencesOfTheLoss) {
  const Weights weights = initial_weights(random, sizes, nd::float64);
  const nd::Array windows = sample(random, text, sizes, 32);
  const auto slopes = gradients(weights, windows).all();
  auto parameters = weights.all();
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const nd::Array nudge = nd::random_normal(random, 0, 1e-5, parameters[i].shape());
    const auto loss_after = [&](double times) {
      parameters[i] += times * nudge;
      nd::eval(parameters[i]);
      return Pass(weights, windows).loss().item<double>();
    };
    const double above = loss_after(1);
    const double rise = (above - loss_after(-2)) / 2;
    parameters[i] += nudge;
    EXPECT_NEAR(nd::sum(slopes[i] * nudge).item<double>() / rise, 1, 1e-5) << "parameter " << i;
  }
}

TEST_P(LanguageModel, PerplexityOnOtherTextFalls) {
  const Weights weights = initial_weights(random, sizes, nd::float32);
  const nd::Array held_out = sample(random, bytes_of("the rat sat on the hat and ran"), sizes, 32);
  EXPECT_GT(perplexity(weights, held_out), 200);
  for (int step = 0; step < 200; ++step) {
    learn(weights, sample(random, text, sizes, 32), 0.3);
    nd::eval(weights.output);
  }
  EXPECT_LT(perplexity(weights, held_out), 10);
}

INSTANTIATE_TEST_SUITE_P(Devices, LanguageModel, EachDevice::names());

}  // namespace
