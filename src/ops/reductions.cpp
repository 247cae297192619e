// Reductions over any axes.
#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/layout.hpp"
#include "ndgpu/operators.hpp"
#include "ops/compose.hpp"
#include "ops/typing.hpp"

namespace ndgpu {
namespace {

using ops::as;

/// A variance in one pass starts from the mean of one element in so many.
constexpr int64_t sampled_share = 16;
constexpr int64_t sampled_share_root = 4;

Array squared_size(const Array& x) {
  return is_complex(x.dtype()) ? square(real(x)) + square(imag(x)) : square(x);
}

/// One call's axes, and the steps that its variants share.
class Reduction {
 public:
  Reduction(std::string_view name, const Array& x, const ReduceOptions& options)
      : name_(name), x_(x), options_(options) {
    const auto& listed = options.axis.listed();
    // NumPy lets axis 0 or -1 of a 0-d array mean no axis, which `ufunc.reduce` has by default.
    const bool is_trivial = x.ndim() == 0 && (listed == Dims{0} || listed == Dims{-1});
    axes_ =
        checked_axes(name, listed && !is_trivial ? *listed : first_integers(x.ndim()), x.ndim());
    for (const int axis : Members(axes_)) count_ *= x.shape()[axis];
    if (options.correction != 0 && name != "var" && name != "std") {
      fail(ErrorKind::type, name, ": takes no correction");
    }
    if (options.initial && name != "sum" && name != "prod" && name != "min" && name != "max" &&
        name != "reduce") {
      fail(ErrorKind::type, name, ": takes no initial value");
    }
    if (options.where != nullptr && (options.where->dtype() != bool_ || name.starts_with("arg"))) {
      fail(ErrorKind::type, name, ": where must be a bool mask, and argmin and argmax take none");
    }
  }

  Array total(Op op, int identity) const {
    const DType dtype = options_.dtype.value_or(
        options_.out != nullptr ? promote_with_output(x_.dtype()) : summing_dtype(x_.dtype()));
    const bool rounds_first = is_half(dtype) && x_.dtype() != dtype;
    return deliver(
        fold(rounds_first ? x_.astype(dtype) : x_, op, identity, accumulator(dtype), dtype));
  }

  Array truth(Op op, bool identity) const {
    refuse_dtype();
    return deliver(fold(x_, op, identity, bool_, bool_));
  }

  Array best(Op op) const {
    refuse_dtype();
    if (options_.where != nullptr && !options_.initial)
      fail(ErrorKind::value, name_, ": with where, an initial value is needed");
    if (count_ == 0 && !options_.initial)
      fail(ErrorKind::value, name_, ": shape ", x_.shape(),
           " has no elements along the axes to reduce");
    if (is_ranking(op) && options_.axis.listed() && options_.axis.listed()->size() != 1) {
      fail(ErrorKind::type, name_, ": takes one axis or none, not ", *options_.axis.listed());
    }
    const DType widened = options_.initial ? promote_with_output(x_.dtype()) : x_.dtype();
    const DType dtype = accumulator(widened);
    const Scalar loser = ops::identity_of(op, dtype);
    const Array found = fold(x_, op, loser, dtype, is_ranking(op) ? int64 : widened);
    return deliver(is_ranking(op) ? ops::within(found, 0, count_ - 1) : found);
  }

  /// By any of the `fold_ops`.
  Array combined(Op op) const {
    if (op == Op::add || op == Op::multiply) return total(op, op == Op::add ? 0 : 1);
    if (op == Op::minimum || op == Op::maximum || op == Op::fmin || op == Op::fmax) return best(op);
    if (row_of(op).rule == TypeRule::logical) return truth(op, op == Op::logical_and);
    const DType dtype =
        ops::computing_dtype(op, {}, options_.dtype.value_or(x_.dtype()), x_.device());
    return deliver(fold(x_, op, ops::identity_of(op, dtype), dtype, dtype));
  }

  Array by_snippet(const SnippetCall& call, const Scalar& identity) {
    call_ = &call;
    return deliver(fold(x_, Op::snippet, identity, x_.dtype(), x_.dtype()));
  }

  Array mean() const {
    const DType dtype = inexact_dtype();
    const Array quotient = average(x_, accumulator(dtype), 0);
    return deliver(has_inexact_output() ? quotient : as(quotient, dtype));
  }

  Array variance(bool root) const {
    const DType dtype = inexact_dtype();
    const DType wide =
        is_complex(x_.dtype()) ? promote_types(dtype, complex64) : accumulator(dtype);
    const auto finish = [&](const Array& quotient) {
      const Array result = root ? sqrt(quotient) : quotient;
      return deliver(has_inexact_output() ? result
                                          : as(result, options_.dtype.value_or(part_of(dtype))));
    };
    const int axis = is_inexact(wide) ? sampled_axis() : none;
    if (axis != none) return finish(variance_in_one_pass(axis, wide));
    // An integer dtype truncates the mean and the squares, but not the elements.
    const Array deviation = (is_inexact(wide) ? as(x_, wide) : x_) - as(average(x_, wide, 0), wide);
    return finish(average(squared_size(deviation), part_of(wide), options_.correction));
  }

 private:
  void refuse_dtype() const {
    if (options_.dtype) fail(ErrorKind::type, name_, ": takes no dtype");
  }

  bool has_inexact_output() const {
    return options_.out != nullptr && is_inexact(options_.out->dtype());
  }

  /// Without a `dtype`, NumPy reduces in the common dtype of the input and the output.
  DType promote_with_output(DType dtype) const {
    if (options_.out == nullptr) return dtype;
    return ops::fit_default(promote_types(dtype, options_.out->dtype()), x_.device());
  }

  DType inexact_dtype() const {
    return options_.dtype.value_or(promote_with_output(ops::inexact(x_.dtype(), x_.device())));
  }

  /// An axis from which to take a sample, if a second pass would have to go out to memory.
  int sampled_axis() const {
    if (options_.where != nullptr || x_.size() < 1 << 20) return none;
    const Dims order = axis_order(x_.layout());
    if (count_ <= (contains(axes_, order.back()) ? 1 << 14 : 256)) return none;
    const auto* found = std::ranges::find_if(
        order, [&](int64_t it) { return contains(axes_, it) && x_.shape()[it] >= sampled_share; });
    return found != order.end() ? static_cast<int>(*found) : none;
  }

  /// Deviations are taken from a sample's mean, and their squares then corrected. The sample's own
  /// deviations are among them, so the squares come to at most `sampled_share` times the answer.
  /// They are scaled down by that power of two, so that they overflow only if the answer does.
  Array variance_in_one_pass(int axis, DType dtype) const {
    const Array sample = ops::slice(x_, axis, {0, ceil_div(x_.shape()[axis], sampled_share)});
    const Array deviation = (as(x_, dtype) - ndgpu::mean(sample, {options_.axis, true, dtype})) *
                            (1.0 / sampled_share_root);
    const Array drift = average(deviation, dtype, 0);
    const Array squares = fold(squared_size(deviation), Op::add, 0, part_of(dtype), part_of(dtype));
    const Array excess = squared_size(drift) * static_cast<double>(count_);
    const Array scaled =
        where(isinf(squares) & isfinite(drift), squares, maximum(squares - excess, 0));
    return share_of(scaled * sampled_share, options_.correction);
  }

  Array average(const Array& x, DType dtype, double correction) const {
    const Array total = fold(x, Op::add, 0, dtype, dtype);
    if (options_.where != nullptr) {
      const Array count = fold(broadcast_to(*options_.where, x.shape()), Op::add, 0, int64,
                               part_of(ops::inexact(dtype, x.device())));
      return total / maximum(count - correction, 0);
    }
    return share_of(total, correction);
  }

  Array share_of(const Array& total, double correction) const {
    const double divisor = std::max(static_cast<double>(count_) - correction, 0.0);
    // `divide` would make a power of two a product, and so another kernel for some sizes.
    const DType quotient = ops::inexact(total.dtype(), x_.device());
    return ops::record_map(name_, x_.device(), Op::divide, quotient,
                           std::array<Operand, 2>{total, divisor}, nullptr);
  }

  /// The result keeps the reduced axes, with size 1.
  Array fold(const Array& x, Op op, const Scalar& identity, DType computed, DType result) const {
    if (options_.where == nullptr && !options_.initial)
      return fold_all(x, op, identity, computed, result);
    const Array terms = options_.where == nullptr
                            ? x
                            : where(broadcast_to(*options_.where, x.shape()), as(x, computed),
                                    decode(encode(identity, computed).data(), computed));
    if (!options_.initial) return fold_all(terms, op, identity, computed, result);
    return as(ops::call(name_, op, computed,
                        {fold_all(terms, op, identity, computed, computed), *options_.initial}),
              result);
  }

  Array fold_all(const Array& x, Op op, const Scalar& identity, DType computed,
                 DType result) const {
    Engine& engine = x.device().engine();
    Dims shape = x.shape();
    for (const int axis : Members(axes_)) shape[axis] = 1;
    check_shape(name_, shape, result);
    Layout layout = is_ranking(op) ? c_layout(shape) : dense_layout(shape, axis_order(x.layout()));
    if (count_ <= 1) {
      const Argument only = count_ == 0      ? argument_of(identity, computed)
                            : is_ranking(op) ? argument_of(0, computed)
                                             : argument_of(x);
      return engine.record({Primitive::map, Op::copy, computed}, {&only, 1}, std::move(layout),
                           result, Mutability::writable);
    }
    const Layout view = *stretched(layout, x.shape());
    Layout positions{x.shape(), Dims::filled(x.ndim(), 0)};
    int64_t stride = 1;
    for (int axis = x.ndim() - 1; axis >= 0; --axis) {
      if (contains(axes_, axis))
        positions.strides[axis] = std::exchange(stride, stride * x.shape()[axis]);
    }
    const std::array inputs{argument_of(x), argument_of(identity, computed),
                            index_argument(positions)};
    return engine.record({Primitive::reduce, op, computed, call_},
                         std::span(inputs).first(is_ranking(op) ? 3 : 2), std::move(layout), result,
                         Mutability::writable, &view);
  }

  /// Drops the reduced axes unless they are to be kept, and writes to `out` if there is one.
  Array deliver(const Array& kept) const {
    Dims axes;
    for (int axis = 0; axis < kept.ndim(); ++axis) {
      if (options_.keepdims || !contains(axes_, axis)) axes.push_back(axis);
    }
    Array result(kept, permuted(kept.layout(), axes), ops::result_mutability(axes.size()));
    const Array* out = options_.out;
    if (out == nullptr) return result;
    // Integers wrap into any integer output, as they do when NumPy reduces in it.
    const bool wraps = is_integer(result.dtype()) && is_integer(out->dtype());
    ops::check_output(name_, *out, wraps ? out->dtype() : result.dtype(), result.device());
    if (out->shape() != result.shape()) {
      fail(ErrorKind::value, name_, ": the result has shape ", result.shape(),
           " and the output has ", out->shape());
    }
    assign(*out, result);
    return *out;
  }

  std::string_view name_;
  const Array& x_;
  const ReduceOptions& options_;
  const SnippetCall* call_ = nullptr;
  Mask axes_ = 0;
  /// Elements that go into each result.
  int64_t count_ = 1;
};

}  // namespace

Array ops::fold(Op op, const Array& x, const ReduceOptions& options) {
  return Reduction("reduce", x, options).combined(op);
}

Array ops::fold(std::string_view name, const SnippetCall& call, const Scalar& identity,
                const Array& x, const ReduceOptions& options) {
  return Reduction(name, x, options).by_snippet(call, identity);
}

#define NDGPU_DEFINE(name, call)                             \
  Array name(const Array& x, const ReduceOptions& options) { \
    return Reduction(#name, x, options).call;                \
  }
NDGPU_DEFINE(sum, total(Op::add, 0))
NDGPU_DEFINE(prod, total(Op::multiply, 1))
NDGPU_DEFINE(any, truth(Op::logical_or, false))
NDGPU_DEFINE(all, truth(Op::logical_and, true))
NDGPU_DEFINE(min, best(Op::minimum))
NDGPU_DEFINE(max, best(Op::maximum))
NDGPU_DEFINE(argmin, best(Op::precedes))
NDGPU_DEFINE(argmax, best(Op::exceeds))
NDGPU_DEFINE(mean, mean())
NDGPU_DEFINE(var, variance(false))
NDGPU_DEFINE(std, variance(true))
#undef NDGPU_DEFINE

}  // namespace ndgpu
