// NumPy's products of vectors, matrices and tensors.
#include "ops/contraction.hpp"

namespace ndgpu {
namespace {

using namespace ops;

/// Contracts the `count` axes that end `from_end` before the last, once the ranks are made equal.
Array contract_last(std::string_view name, const Array& a, const Array& b, int count,
                    int from_end = 0) {
  const int rank = std::max(a.ndim(), b.ndim());
  const auto padded = [&](const Array& x) {
    return x.ndim() == rank ? x : expand_dims(x, first_integers(rank - x.ndim()));
  };
  Mask summed = 0;
  for (int i = 1; i <= count; ++i) summed |= bit(rank - from_end - i);
  return ops::contract(name, padded(a), padded(b), summed);
}

void check_aligned(std::string_view name, const Array& a, int64_t a_extent, const Array& b,
                   int64_t b_extent) {
  if (a_extent == b_extent) return;
  fail(ErrorKind::value, name, ": shapes ", a.shape(), " and ", b.shape(),
       " do not align: ", a_extent, " != ", b_extent);
}

Array contract_axes(std::string_view name, const Array& a, const Array& b, const Dims& a_axes,
                    const Dims& b_axes) {
  if (a_axes.size() != b_axes.size())
    fail(ErrorKind::value, name, ": axes ", a_axes, " and ", b_axes, " differ in length");
  const int count = a_axes.size();
  Dims last;
  for (int i = 0; i < count; ++i) last.push_back(i - count);
  const Array left = moveaxis(a, a_axes, last);
  const Array right = moveaxis(b, b_axes, last);
  for (const int64_t axis : last)
    check_aligned(name, a, left.shape().end()[axis], b, right.shape().end()[axis]);
  Dims between;
  for (int i = 0; i < b.ndim() - count; ++i) between.push_back(a.ndim() - count + i);
  return contract_last(name, expand_dims(left, between), right, count);
}

}  // namespace

Array matmul(const Array& x1, const Array& x2) {
  require_rank("matmul", x1, 1, max_rank);
  require_rank("matmul", x2, 1, max_rank);
  check_aligned("matmul", x1, x1.shape().back(), x2, x2.shape()[std::max(x2.ndim() - 2, 0)]);
  const auto batch = [](const Array& x) { return subset(x.shape(), 0, std::max(x.ndim() - 2, 0)); };
  if (!common_shape(batch(x1), batch(x2)))
    fail(ErrorKind::value, "matmul: the batches of shapes ", x1.shape(), " and ", x2.shape(),
         " do not broadcast");
  if (x2.ndim() == 1) return contract_last("matmul", x1, x2, 1);
  return contract_last("matmul", expand_dims(x1, {-1}), x1.ndim() == 1 ? x2 : expand_dims(x2, {-3}),
                       1, 1);
}

Array dot(const Array& a, const Array& b) {
  if (a.ndim() == 0 || b.ndim() == 0) return a * b;
  return contract_axes("dot", a, b, {-1}, {std::max(b.ndim() - 2, 0)});
}

Array inner(const Array& a, const Array& b) {
  return a.ndim() == 0 || b.ndim() == 0 ? a * b : contract_axes("inner", a, b, {-1}, {-1});
}

Array vdot(const Array& a, const Array& b) {
  return contract_axes("vdot", conjugated(ravel(a)), ravel(b), {0}, {0});
}

Array outer(const Array& a, const Array& b) {
  return contract_last("outer", expand_dims(ravel(a), {1}), ravel(b), 0);
}

Array vecdot(const Array& x1, const Array& x2, int64_t axis) {
  const Array left = moveaxis(x1, {axis}, {-1});
  const Array right = moveaxis(x2, {axis}, {-1});
  check_aligned("vecdot", x1, left.shape().back(), x2, right.shape().back());
  return contract_last("vecdot", conjugated(left), right, 1);
}

Array matvec(const Array& x1, const Array& x2) {
  require_rank("matvec", x1, 2, max_rank);
  require_rank("matvec", x2, 1, max_rank);
  return squeeze(matmul(x1, expand_dims(x2, {-1})), -1);
}

Array vecmat(const Array& x1, const Array& x2) {
  require_rank("vecmat", x2, 2, max_rank);
  return matvec(swapaxes(x2, -1, -2), conjugated(x1));
}

Array tensordot(const Array& a, const Array& b, const Dims& a_axes, const Dims& b_axes) {
  const Array result = contract_axes("tensordot", a, b, a_axes, b_axes);
  // Alone of NumPy's products, it gives an array with no axes rather than a scalar.
  return result.ndim() == 0 ? full({}, result) : result;
}

Array kron(const Array& a, const Array& b) {
  const int rank = std::max(a.ndim(), b.ndim());
  const auto extent = [&](const Array& x, int axis) {
    return axis < rank - x.ndim() ? 1 : x.shape()[axis - rank + x.ndim()];
  };
  Dims left;
  Dims right;
  Dims shape;
  for (int axis = 0; axis < rank; ++axis) {
    left = joined(left, {extent(a, axis), 1});
    right = joined(right, {1, extent(b, axis)});
    shape.push_back(saturating_product(extent(a, axis), extent(b, axis)));
  }
  return reshape(ops::contract("kron", reshape(a, left), reshape(b, right), 0), shape);
}

Array cross(const Array& a, const Array& b, int64_t axis) {
  const Array u = moveaxis(a, {axis}, {-1});
  const Array v = moveaxis(b, {axis}, {-1});
  if (u.shape().back() != 3 || v.shape().back() != 3)
    fail(ErrorKind::value, "cross: shapes ", a.shape(), " and ", b.shape(),
         " need vectors of size 3");
  const auto part = [&](int i, int j) {
    return u(ellipsis, i) * v(ellipsis, j) - u(ellipsis, j) * v(ellipsis, i);
  };
  return stack({part(1, 2), part(2, 0), part(0, 1)}, axis);
}

}  // namespace ndgpu
