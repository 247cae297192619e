// Times a training step of the example language model, beside the same step in Eigen on the CPU.
#include <Eigen/Core>
#include <cstdio>

#include "../examples/language_model/model.hpp"
#include "timing.hpp"

namespace {

using namespace language_model;
using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr float rate = 0.1F;

Matrix to_matrix(const nd::Array& x) {
  const nd::Array rows = nd::atleast_2d(x);
  return Matrix::Map(rows.to_vector<float>().data(), rows.shape()[0], rows.shape()[1]);
}

struct EigenModel {
  Matrix embedding, hidden, hidden_bias, output, output_bias;

  void learn(const Eigen::MatrixXi& windows) {
    const auto [batch, context, width] =
        std::array{windows.rows(), windows.cols() - 1, embedding.cols()};
    Matrix inputs(batch, context * width);
    for (Eigen::Index i = 0; i < batch * context; ++i)
      inputs.row(i / context).segment(i % context * width, width) =
          embedding.row(windows(i / context, i % context));
    const Matrix middle = ((inputs * hidden).rowwise() + hidden_bias.row(0)).array().tanh();
    Matrix scores = (middle * output).rowwise() + output_bias.row(0);
    for (Eigen::Index i = 0; i < batch; ++i) {
      auto row = scores.row(i).array();
      row = (row - row.maxCoeff()).exp();
      row /= row.sum();
      row(windows(i, context)) -= 1;
    }
    scores *= rate / static_cast<float>(batch);
    const Matrix slopes = (scores * output.transpose()).array() * (1 - middle.array().square());
    const Matrix back = slopes * hidden.transpose();
    for (Eigen::Index i = 0; i < batch * context; ++i)
      embedding.row(windows(i / context, i % context)) -=
          back.row(i / context).segment(i % context * width, width);
    hidden.noalias() -= inputs.transpose() * slopes;
    hidden_bias -= slopes.colwise().sum();
    output.noalias() -= middle.transpose() * scores;
    output_bias -= scores.colwise().sum();
  }
};

void time_batch(std::int64_t batch) {
  const Sizes sizes;
  nd::Generator random(0);
  const Weights weights = initial_weights(random, sizes, nd::float32);
  const nd::Array windows =
      nd::random_integers(random, 0, vocabulary, {batch, sizes.context + 1}, nd::uint8);
  EigenModel peer{to_matrix(weights.embedding), to_matrix(weights.hidden),
                  to_matrix(weights.hidden_bias), to_matrix(weights.output),
                  to_matrix(weights.output_bias)};
  const Eigen::MatrixXi host_windows = to_matrix(windows).cast<int>();
  const auto step = [&] {
    learn(weights, windows, rate);
    nd::eval(weights.output);
  };
  for (int i = 0; i < 3; ++i) {
    step();
    peer.learn(host_windows);
  }
  if (!to_matrix(weights.output).isApprox(peer.output, 1e-4F))
    throw std::runtime_error("the two models differ");
  const double ours = microseconds(windows.device().is_gpu() ? 300 : 30, step);
  std::printf("| batch of %ld | %.1f | %.1f |\n", batch, ours,
              microseconds(20, [&] { peer.learn(host_windows); }));
}

}  // namespace

int main() {
  try {
    std::printf("\n| microseconds a step | %s | Eigen |\n|---|--:|--:|\n",
                nd::default_device().name().c_str());
    for (const std::int64_t batch : {256, 2000}) time_batch(batch);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
