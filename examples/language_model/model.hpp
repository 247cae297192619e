// A neural n-gram model of bytes: it looks up the last few, passes them through one hidden layer,
// and gives the next one's probabilities. It runs on whichever device is the default.
#pragma once

#include <cmath>

#include "ndgpu/ndgpu.hpp"

namespace language_model {

namespace nd = ndgpu;

constexpr std::int64_t vocabulary = 256;

struct Sizes {
  std::int64_t context = 8;
  std::int64_t embedding = 32;
  std::int64_t hidden = 256;
};

/// A model's parameters, or a loss's gradients with respect to them.
struct Weights {
  nd::Array embedding, hidden, hidden_bias, output, output_bias;

  std::array<nd::Array, 5> all() const {
    return {embedding, hidden, hidden_bias, output, output_bias};
  }
};

inline Weights initial_weights(nd::Generator& random, const Sizes& sizes, nd::DType dtype) {
  const auto normal = [&](std::int64_t rows, std::int64_t columns, double scale) {
    return nd::random_normal(random, 0, scale, {rows, columns}).astype(dtype);
  };
  const std::int64_t inputs = sizes.context * sizes.embedding;
  return {normal(vocabulary, sizes.embedding, 0.5),
          normal(inputs, sizes.hidden, 1 / std::sqrt(inputs)), nd::zeros({sizes.hidden}, dtype),
          normal(sizes.hidden, vocabulary, 0.01), nd::zeros({vocabulary}, dtype)};
}

/// The forward pass over windows of text, each a row of context and then the byte to predict.
struct Pass {
  Pass(const Weights& weights, const nd::Array& windows)
      : contexts(windows(nd::ellipsis, nd::Slice{.stop = -1})),
        is_next(windows(nd::ellipsis, nd::Slice{-1}) == nd::arange(vocabulary)),
        inputs(nd::reshape(weights.embedding(contexts), {windows.shape()[0], -1})),
        hidden(nd::tanh(nd::matmul(inputs, weights.hidden) + weights.hidden_bias)),
        log_odds(nd::log_softmax(nd::matmul(hidden, weights.output) + weights.output_bias, {1})) {}

  /// The mean surprise, in nats.
  nd::Array loss() const { return -nd::mean(nd::sum(log_odds * is_next, {.axis = 1})); }

  nd::Array contexts, is_next, inputs, hidden, log_odds;
};

inline Weights gradients(const Weights& weights, const nd::Array& windows) {
  const Pass pass(weights, windows);
  const std::int64_t batch = windows.shape()[0];
  const nd::Array scores = (nd::exp(pass.log_odds) - pass.is_next) / batch;
  const nd::Array hidden =
      nd::matmul(scores, nd::transpose(weights.output)) * (1 - nd::square(pass.hidden));
  const nd::Array inputs = nd::matmul(hidden, nd::transpose(weights.hidden));
  // A byte may come many times in a batch, and each time must count.
  const nd::Array embedding = nd::zeros_like(weights.embedding);
  nd::ufunc_at("add", embedding, std::array{nd::Index(pass.contexts)},
               nd::reshape(inputs, {batch, pass.contexts.shape()[1], -1}));
  return {embedding, nd::matmul(nd::transpose(pass.inputs), hidden), nd::sum(hidden, {.axis = 0}),
          nd::matmul(nd::transpose(pass.hidden), scores), nd::sum(scores, {.axis = 0})};
}

/// One step of gradient descent.
inline void learn(const Weights& weights, const nd::Array& windows, double rate) {
  auto parameters = weights.all();
  const auto slopes = gradients(weights, windows).all();
  for (std::size_t i = 0; i < parameters.size(); ++i) parameters[i] -= rate * slopes[i];
}

/// `count` windows from random places in the bytes of `text`.
inline nd::Array sample(nd::Generator& random, const nd::Array& text, const Sizes& sizes,
                        std::int64_t count) {
  const nd::Array windows = nd::sliding_window_view(text, {sizes.context + 1});
  return windows(nd::random_integers(random, 0, windows.shape()[0], {count}));
}

inline double perplexity(const Weights& weights, const nd::Array& windows) {
  return std::exp(Pass(weights, windows).loss().item<double>());
}

}  // namespace language_model
