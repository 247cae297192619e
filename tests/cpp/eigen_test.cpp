// Eigen's objects as arrays, and arrays as Eigen's maps.
#include "ndgpu/eigen.hpp"

#include <gtest/gtest.h>

namespace {

namespace nd = ndgpu;
using Ints = std::vector<int>;

template <int order>
void check_matrix() {
  Eigen::Matrix<int, 2, 3, order> matrix;
  matrix << 1, 2, 3, 4, 5, 6;
  EXPECT_EQ(nd::from_eigen(matrix).template to_vector<int>(), (Ints{1, 2, 3, 4, 5, 6}));
  nd::Array column = nd::from_eigen(matrix.col(1));
  column *= 10;
  EXPECT_EQ(matrix(1, 1), 50);
  EXPECT_EQ(nd::from_eigen(matrix.rightCols(2)).template to_vector<int>(), (Ints{20, 3, 50, 6}));
  EXPECT_THROW(nd::assign(nd::from_eigen(std::as_const(matrix)), 0), nd::Error);

  const nd::Array x = nd::zeros({2, 6}, nd::int32, "cpu");
  auto map = nd::as_eigen_matrix<int, order>(x(nd::Slice{}, nd::Slice{.step = 2}));
  map = matrix;
  EXPECT_EQ(x(1).to_vector<int>(), (Ints{4, 0, 50, 0, 6, 0}));
}

TEST(Eigen, TheManualsExampleWorks) {
  Eigen::MatrixXf m = Eigen::MatrixXf::Ones(2, 3);
  nd::Array x = nd::from_eigen(m);  // m must outlive x
  x += 1;                           // m now holds twos
  auto map = nd::as_eigen_tensor<float, 2, Eigen::ColMajor>(x);
  EXPECT_EQ(m(1, 2), 2);
  EXPECT_EQ(&map(1, 2), &m(1, 2));
}

TEST(Eigen, MatricesShareMemoryInEitherOrder) {
  check_matrix<Eigen::ColMajor>();
  check_matrix<Eigen::RowMajor>();
}

template <int order>
void check_tensor() {
  Eigen::Tensor<float, 3, order> tensor(2, 3, 4);
  tensor.setZero();
  const nd::Array x = nd::from_eigen(tensor);
  x.at(1, 2, 0) = 7;
  EXPECT_EQ(tensor(1, 2, 0), 7);
  EXPECT_EQ((nd::as_eigen_tensor<const float, 3, order>(x + 1)(1, 2, 0)), 8);
}

TEST(Eigen, TensorsShareMemoryInEitherOrder) {
  check_tensor<Eigen::ColMajor>();
  check_tensor<Eigen::RowMajor>();
}

TEST(Eigen, AnArrayThatDoesNotSuitIsRefused) {
  const nd::Array x = nd::ones({2, 3}, nd::float32, "cpu");
  EXPECT_THROW(nd::as_eigen_matrix<double>(x), nd::Error);
  EXPECT_THROW(nd::as_eigen_matrix<float>(nd::flip(x)), nd::Error);
  EXPECT_THROW(nd::as_eigen_matrix<float>(nd::broadcast_to(x, {2, 3})), nd::Error);
  EXPECT_THROW((nd::as_eigen_tensor<float, 2, Eigen::ColMajor>(x)), nd::Error);
  EXPECT_THROW((nd::as_eigen_tensor<float, 3>(x)), nd::Error);
}

}  // namespace
