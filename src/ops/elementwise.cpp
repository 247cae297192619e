// The elementwise functions. All go through `apply`, with a few rewrites on the way.
#include <cmath>
#include <numbers>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/layout.hpp"
#include "ops/complex_parts.hpp"
#include "ops/compose.hpp"
#include "ops/typing.hpp"

namespace ndgpu {
namespace {

using ops::record_map;
using Operands = std::span<const Operand>;

Device device_for(std::string_view name, Operands operands, const Array* out) {
  const bool scalars =
      std::ranges::all_of(operands, [](const Operand& it) { return it.array() == nullptr; });
  return scalars && out != nullptr ? out->device() : ops::common_device(name, operands);
}

bool is_integral(const Operand& operand) {
  return operand.array() != nullptr ? !is_inexact(operand.array()->dtype())
                                    : operand.scalar().kind() < Kind::real;
}

/// What `op` says when the first operand is the smaller, or else when it is the larger.
bool verdict(Op op, bool first_smaller) {
  const bool less = op == Op::less || op == Op::less_equal;
  return op == Op::not_equal || (op != Op::equal && less == first_smaller);
}

/// Compares integers that no dtype holds both of: a scalar out of an array's range, or signed
/// values and uint64.
std::optional<Array> compare_exactly(Op op, Operands operands, Device device, DType common,
                                     const Array* out) {
  if (!is_integral(operands[0]) || !is_integral(operands[1])) return {};
  const std::string_view name = row_of(op).name;
  for (const int side : {0, 1}) {
    const Operand& other = operands[1 - side];
    if (operands[side].array() != nullptr) continue;
    const Scalar& value = operands[side].scalar();
    const DType dtype =
        !is_inexact(common) || other.array() == nullptr ? common : other.array()->dtype();
    if (ops::fits(value, dtype)) return record_map(name, device, op, dtype, operands, out);
    const bool answer = verdict(op, (value.real() < 0) == (side == 0));
    return record_map(name, device, answer ? Op::logical_or : Op::logical_and, bool_,
                      std::array<Operand, 2>{other, answer}, out);
  }
  if (!is_inexact(common)) return {};
  const int side = operands[0].array()->dtype() == uint64 ? 1 : 0;
  const Array as_unsigned = record_map(name, device, op, uint64, operands, nullptr);
  const Array negative = less(operands[side], 0);
  return record_map(name, device, Op::where, bool_,
                    std::array<Operand, 3>{negative, verdict(op, side == 0), as_unsigned}, out);
}

/// Only these exponents become other operations: those are exact, as repeated squaring is not.
std::optional<Op> simpler_power(const Operand& exponent, DType dtype) {
  if (exponent.array() != nullptr || exponent.scalar().imag() != 0) return {};
  const double value = exponent.scalar().real();
  if (value == 2) return Op::square;
  if (value == 0.5) return Op::sqrt;
  return value == -1 && is_inexact(dtype) ? std::optional(Op::reciprocal) : std::nullopt;
}

void check_integer_exponent(const Operand& exponent) {
  const Array* array = exponent.array();
  const bool negative = array == nullptr ? exponent.scalar().real() < 0
                                         : kind_of(array->dtype()) == Kind::signed_integer &&
                                               any(less(*array, 0)).item<bool>();
  if (negative)
    fail(ErrorKind::value,
         "pow: integers cannot be raised to negative powers; cast to a float first");
}

/// Dividing by a power of two gives the same bits as multiplying by its reciprocal, at a tenth of
/// the cost. The range keeps both normal in every float dtype.
bool has_exact_reciprocal(const Operand& divisor, DType dtype) {
  if (divisor.array() != nullptr || is_complex(dtype)) return false;
  int exponent = 0;
  return std::abs(std::frexp(divisor.scalar().real(), &exponent)) == 0.5 && std::abs(exponent) < 13;
}

bool is_one(const Operand& operand) {
  return operand.array() == nullptr && operand.scalar().real() == 1;
}

Array apply(Op op, Operands operands, const Array* out) {
  const OpRow& row = row_of(op);
  const Array* model = ops::dtype_model(operands);
  const Device device =
      model != nullptr ? Device(*model->storage()->engine) : device_for(row.name, operands, out);
  const DType common = model != nullptr ? model->dtype() : ops::common_dtype(operands, device);
  if (op == Op::exp2 && is_complex(common)) {
    const auto scale_part = [](const Array& part) { return part * std::numbers::ln2; };
    return exp(ops::call(row.name, Op::make_complex, part_of(common),
                         {scale_part(real(operands[0])), scale_part(imag(operands[0]))}),
               out);
  }
  const DType dtype =
      row.rule == TypeRule::any ? common : ops::computing_dtype(op, operands, common, device);
  if (row.rule == TypeRule::comparison) {
    if (auto exact = compare_exactly(op, operands, device, common, out)) return std::move(*exact);
  } else if (op == Op::pow) {
    if (!is_inexact(dtype)) check_integer_exponent(operands[1]);
    if (const auto simpler = simpler_power(operands[1], dtype)) {
      return record_map(row.name, device, *simpler, dtype, operands.first(1), out);
    }
  } else if (op == Op::divide && has_exact_reciprocal(operands[1], dtype)) {
    return record_map(row.name, device, Op::multiply, dtype,
                      std::array<Operand, 2>{operands[0], 1 / operands[1].scalar().real()}, out);
  } else if (op == Op::divide && is_one(operands[0]) && !is_complex(dtype)) {
    return record_map(row.name, device, Op::reciprocal, dtype, operands.last(1), out);
  } else if (row.rule == TypeRule::special && operands.size() > 1 &&
             dtype != ops::default_float(device)) {
    // These sum long series, which need more digits than their results have.
    Array result = record_map(row.name, device, op, ops::default_float(device), operands, nullptr)
                       .astype(dtype);
    return out == nullptr
               ? std::move(result)
               : record_map(row.name, device, Op::copy, dtype, std::array{Operand(result)}, out);
  } else if ((op == Op::isnan || op == Op::isinf || op == Op::isfinite) && out == nullptr &&
             model != nullptr && model->ndim() > 0 && !is_inexact(common)) {
    return full_like(*model, op == Op::isfinite, bool_);
  } else if ((op == Op::real || op == Op::imag) && out == nullptr &&
             operands[0].array() != nullptr) {
    return ops::get_complex_part(op, *operands[0].array());
  }
  return record_map(row.name, device, op, dtype, operands, out);
}

}  // namespace

#define NDGPU_ROW(name, rule, cost) \
  Array name(const Operand& x, const Array* out) { return apply(Op::name, {&x, 1}, out); }
NDGPU_UNARY_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW

#define NDGPU_ROW(name, rule, cost)                                    \
  Array name(const Operand& x1, const Operand& x2, const Array* out) { \
    return apply(Op::name, std::array{x1, x2}, out);                   \
  }
NDGPU_BINARY_OPERATIONS(NDGPU_ROW)
#undef NDGPU_ROW

Array ops::elementwise(Op op, std::span<const Operand> operands) {
  return ndgpu::apply(op, operands, nullptr);
}

Array where(const Operand& condition, const Operand& x1, const Operand& x2) {
  const std::array operands{condition, x1, x2};
  const Device device = ops::common_device("where", operands);
  const DType dtype = ops::common_dtype(std::span(operands).last(2), device);
  Array result = record_map("where", device, Op::where, dtype, operands, nullptr);
  return result.ndim() == 0 ? Array(result, {}, Mutability::writable) : std::move(result);
}

Array clip(const Operand& x, const std::optional<Operand>& min, const std::optional<Operand>& max,
           const Array* out) {
  // An integer bound that lies beyond the dtype's range on its own side can never bite.
  const auto binds = [&](const std::optional<Operand>& bound, bool lower) {
    if (!bound || bound->array() != nullptr || x.array() == nullptr) return bound.has_value();
    const Scalar& value = bound->scalar();
    return value.dtype() || ops::fits(value, x.array()->dtype()) || (value.real() < 0) != lower;
  };
  std::vector<Operand> operands{x};
  if (binds(min, true)) operands.push_back(*min);
  if (binds(max, false)) operands.push_back(*max);
  const Device device = device_for("clip", operands, out);
  const DType dtype = ops::common_dtype(operands, device);
  if (operands.size() == 3) {
    const Array raised =
        record_map("clip", device, Op::maximum, dtype, std::span(operands).first(2), nullptr);
    return record_map("clip", device, Op::minimum, dtype,
                      std::array<Operand, 2>{raised, operands[2]}, out);
  }
  const Op op = operands.size() == 1 ? Op::copy : binds(min, true) ? Op::maximum : Op::minimum;
  return record_map("clip", device, op, dtype, operands, out);
}

}  // namespace ndgpu
