// Times ndgpu beside Eigen's Tensor module: on the CPU with its thread pool, or, when nvcc compiles
// this file, on CUDA.
#ifdef __CUDACC__
#define EIGEN_USE_GPU
#else
#define EIGEN_USE_THREADS
#endif
#include <cmath>
#include <cstdio>
#include <list>
#include <unsupported/Eigen/CXX11/Tensor>

#include "timing.hpp"

namespace {

namespace nd = ndgpu;
// Eigen's GPU kernels are faster with 32-bit indices, which its thread pool does not take.
#ifdef __CUDACC__
using Index = int;
#else
using Index = Eigen::Index;
#endif
template <int rank>
using Map = Eigen::TensorMap<Eigen::Tensor<float, rank, Eigen::RowMajor, Index>>;
template <class... Indices>
Eigen::array<Index, sizeof...(Indices)> list(Indices... values) {
  return {static_cast<Index>(values)...};
}
using Pair = Eigen::IndexPair<Index>;

/// Eigen works on copies of the same data, in memory that ndgpu lends it.
class Contest {
 public:
  template <class... Extents>
  auto input(Extents... extents) {
    const nd::Array x = nd::random_random(generator_, nd::Dims{extents...}, nd::float32);
    nd::eval(x);
    return std::pair(x, lend<sizeof...(Extents)>(x.copy()));
  }

  template <class Ours, class Theirs>
  void run(const char* name, const Ours& ours, const Theirs& theirs) {
    const nd::Array expected = ours();
    const nd::Array found = nd::zeros(expected.shape(), nd::float32);
    auto result = lend<Eigen::internal::traits<Theirs>::NumDimensions>(found);
    const double their_time =
        microseconds(calls, [&] { result.device(device_) = theirs; }, [&] { wait(); });
    const double our_time = microseconds(calls, [&] { nd::eval(ours()); });
    const double error =
        (nd::max(nd::abs(found - expected)) / nd::max(nd::abs(expected))).item<double>();
    std::printf("| %-22s | %9.0f | %9.0f | %6.2f |%s\n", name, our_time, their_time,
                their_time / our_time, error < 1e-3 ? "" : " the results differ");
    std::fflush(stdout);
    ratios_.push_back(their_time / our_time);
  }

  void conclude() const {
    double logarithm = 0;
    for (const double ratio : ratios_) logarithm += std::log(ratio);
    std::printf("| geometric mean         |           |           | %6.2f |\n",
                std::exp(logarithm / static_cast<double>(ratios_.size())));
  }

 private:
  template <int rank>
  Map<rank> lend(const nd::Array& x) {
    Eigen::array<Index, rank> shape;
    for (int axis = 0; axis < rank; ++axis) shape[axis] = static_cast<Index>(x.shape()[axis]);
    return {static_cast<float*>(loans_.emplace_back(x, nd::LoanTerms{.writes = true}).handle()),
            shape};
  }

#ifdef __CUDACC__
  static constexpr int calls = 10;
  nd::DeviceScope scope_{nd::Device("cuda")};
  Eigen::GpuStreamDevice stream_;
  Eigen::GpuDevice device_{&stream_};
  void wait() const { device_.synchronize(); }
#else
  static constexpr int calls = 2;
  nd::DeviceScope scope_{nd::Device("cpu")};
  Eigen::ThreadPool pool_{static_cast<int>(std::thread::hardware_concurrency())};
  Eigen::ThreadPoolDevice device_{&pool_, pool_.NumThreads()};
  void wait() const {}
#endif
  nd::Generator generator_{0};
  std::list<nd::Loan> loans_;
  std::vector<double> ratios_;
};

void time_maps_and_reductions(Contest& it) {
  constexpr int side = 4000;
  const auto x = it.input(side, side);
  const auto y = it.input(side, side);
  const auto row = it.input(1, side);
  const auto cube = it.input(250, 256, 260);
  const nd::Array &a = x.first, &b = y.first;
  const Map<2>&p = x.second, &q = y.second;
  it.run("2a + 3b", [&] { return 2 * a + 3 * b; }, 2.F * p + 3.F * q);
  it.run(
      "tanh(a) exp(b) + sqrt(a)", [&] { return tanh(a) * exp(b) + sqrt(a); },
      p.tanh() * q.exp() + p.sqrt());
  it.run(
      "broadcast a row", [&] { return a * row.first + b; },
      p * row.second.broadcast(list(side, 1)) + q);
  it.run("transpose and add", [&] { return a + transpose(b); }, p + q.shuffle(list(1, 0)));
  it.run(
      "shuffle 3 axes", [&] { return permute_dims(cube.first, {2, 0, 1}).copy(); },
      cube.second.shuffle(list(2, 0, 1)));
  it.run("sum of all", [&] { return sum(a); }, p.sum());
  it.run("sum of columns", [&] { return sum(a, {.axis = 0}); }, p.sum(list(0)));
  it.run(
      "distances of rows", [&] { return sum(square(a - b), {.axis = 1}); },
      (p - q).square().sum(list(1)));
  it.run(
      "max of a middle axis", [&] { return max(cube.first, {.axis = 1}); },
      cube.second.maximum(list(1)));
}

void time_products(Contest& it) {
  const auto a = it.input(1500, 1500);
  const auto cube = it.input(200, 300, 200);
  const auto thin = it.input(300, 24);
  const auto image = it.input(2000, 2000);
  const auto window = it.input(5, 5);
  const auto signal = it.input(4000000);
  const auto taps = it.input(33);
  const Eigen::array<Pair, 1> inner{Pair(1, 0)};
  it.run(
      "product of matrices", [&] { return matmul(a.first, a.first); },
      a.second.contract(a.second, inner));
  it.run(
      "contract a middle axis", [&] { return contract(cube.first, thin.first, {{1, 0}}); },
      cube.second.contract(thin.second, inner));
  it.run(
      "convolve, 5 by 5", [&] { return signal_correlate(image.first, window.first, "valid"); },
      image.second.convolve(window.second, list(0, 1)));
  it.run(
      "convolve, 33 taps", [&] { return signal_correlate(signal.first, taps.first, "valid"); },
      signal.second.convolve(taps.second, list(0)));
}

}  // namespace

int main() try {
  Contest contest;
  std::printf("| microseconds a call    |     ndgpu |     Eigen |  ratio |\n|---|--:|--:|--:|\n");
  time_maps_and_reductions(contest);
  time_products(contest);
  contest.conclude();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
