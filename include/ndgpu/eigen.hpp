// Eigen's matrices, tensors and maps as arrays on the CPU, and arrays as Eigen's maps. Nothing is
// copied, so work on such an array is finished before each call returns.
#pragma once

#include <Eigen/Core>
#include <memory>
#include <unsupported/Eigen/CXX11/Tensor>

#include "ndgpu/ndgpu.hpp"

namespace ndgpu {
namespace detail {

template <class T>
constexpr DType eigen_dtype() {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::same_as<Plain, Eigen::half> || std::same_as<Plain, Eigen::bfloat16>) {
    return std::same_as<Plain, Eigen::half> ? float16 : bfloat16;
  } else {
    return dtype_of<Plain>();
  }
}

template <class T>
Array over_host_memory(T* data, const Dims& shape, const Dims& strides) {
  return wrap({.handle = const_cast<std::remove_const_t<T>*>(data),
               .shape = shape,
               .strides = strides,
               .dtype = eigen_dtype<T>(),
               .writable = !std::is_const_v<T>},
              "cpu");
}

/// The array's first element. Its memory stays shared while a copy of the pointer lives.
template <class T>
std::shared_ptr<T> lend(const Array& x, int rank, bool lies_right) {
  const auto refuse = [](ErrorKind kind, const std::string& reason) {
    throw Error(kind, "Eigen map: " + reason);
  };
  if (x.device().name() != "cpu")
    refuse(ErrorKind::value, "the array is on " + x.device().name() + "; move it with to_device");
  if (x.dtype() != eigen_dtype<T>())
    refuse(ErrorKind::type, "the array holds " + std::string(name_of(x.dtype())) + "; use astype");
  if (x.ndim() != rank)
    refuse(ErrorKind::value,
           "the array has " + std::to_string(x.ndim()) + " axes, not " + std::to_string(rank));
  if (!lies_right)
    refuse(ErrorKind::value, "the array's strides do not suit the map; copy it in that order");
  if (!std::is_const_v<T> && x.mutability() != Mutability::writable)
    refuse(ErrorKind::value, "the array is read-only; map it as const");
  const auto loan = std::make_shared<Loan>(x);
  return {loan, static_cast<T*>(loan->handle())};
}

template <class T, class Plain>
using LikeElement = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;

}  // namespace detail

/// One of Eigen's maps, which keeps the array's memory alive.
template <class Map>
class EigenMap : public Map {
 public:
  template <class T, class... Arguments>
  explicit EigenMap(std::shared_ptr<T> data, const Arguments&... arguments)
      : Map(data.get(), arguments...), loan_(std::move(data)) {}
  EigenMap(const EigenMap&) = default;
  /// As with any of Eigen's maps, assignment writes the elements.
  using Map::operator=;
  EigenMap& operator=(const EigenMap& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    Map::operator=(other);
    return *this;
  }

 private:
  std::shared_ptr<const void> loan_;
};

/// A view of a matrix, a vector, a block or a map, which must outlive it. A vector has one axis.
template <class Dense>
  requires requires(Dense it) { it.rowStride(); } &&
           (std::is_lvalue_reference_v<Dense> ||
            !std::derived_from<Dense, Eigen::PlainObjectBase<std::remove_const_t<Dense>>>)
Array from_eigen(Dense&& matrix) {
  if constexpr (std::remove_cvref_t<Dense>::IsVectorAtCompileTime) {
    return detail::over_host_memory(matrix.data(), {matrix.size()}, {matrix.innerStride()});
  } else {
    return detail::over_host_memory(matrix.data(), {matrix.rows(), matrix.cols()},
                                    {matrix.rowStride(), matrix.colStride()});
  }
}

/// A view of a tensor or a tensor map, which must outlive it.
template <class Tensor>
  requires requires(Tensor it) { it.dimension(0); }
Array from_eigen(Tensor& tensor) {
  constexpr int rank = Tensor::NumIndices;
  Dims shape = Dims::filled(rank, 0);
  Dims strides = shape;
  std::int64_t stride = 1;
  for (int i = 0; i < rank; ++i) {
    const int axis = int{Tensor::Layout} == int{Eigen::ColMajor} ? i : rank - 1 - i;
    shape[axis] = tensor.dimension(axis);
    strides[axis] = std::exchange(stride, stride * shape[axis]);
  }
  return detail::over_host_memory(tensor.data(), shape, strides);
}

template <class Tensor>
  requires requires(Tensor it) { it.dimension(0); }
void from_eigen(const Tensor&& temporary) = delete;

/// A map of a matrix, or of a vector as one column. No stride may be negative.
template <class T, int order = Eigen::ColMajor>
auto as_eigen_matrix(const Array& x) {
  using Matrix = Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, order>;
  using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  const Array matrix = x.ndim() == 1 ? expand_dims(x, {1}) : x;
  const Dims& strides = matrix.layout().strides;
  auto data = detail::lend<T>(
      matrix, 2, std::ranges::all_of(strides, [](std::int64_t it) { return it >= 0; }));
  const int inner = order == Eigen::ColMajor ? 0 : 1;
  return EigenMap<Eigen::Map<detail::LikeElement<T, Matrix>, Eigen::Unaligned, Strides>>(
      std::move(data), matrix.shape()[0], matrix.shape()[1],
      Strides(strides[1 - inner], strides[inner]));
}

/// A tensor map of an array that is contiguous in this order.
template <class T, int rank, int order = Eigen::RowMajor>
auto as_eigen_tensor(const Array& x) {
  using Tensor = Eigen::Tensor<std::remove_const_t<T>, rank, order>;
  auto data =
      detail::lend<T>(x, rank, (order == Eigen::RowMajor ? x : transpose(x)).is_contiguous());
  typename Tensor::Dimensions dimensions;
  for (int axis = 0; axis < rank; ++axis) dimensions[axis] = x.shape()[axis];
  return EigenMap<Eigen::TensorMap<detail::LikeElement<T, Tensor>>>(std::move(data), dimensions);
}

}  // namespace ndgpu
