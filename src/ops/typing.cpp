// NumPy 2's rules for which dtype an operation computes in.
#include "ops/typing.hpp"

#include <cmath>
#include <iomanip>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "runtime/engine.hpp"

namespace ndgpu {
namespace ops {
namespace {

MaybeDType own_dtype(const Operand& operand) {
  return operand.array() != nullptr ? operand.array()->dtype() : operand.scalar().dtype();
}

/// The narrowest float that holds each of some integers, which need not hold their common dtype.
DType common_float(std::span<const Operand> operands, DType common) {
  DType result = float16;
  for (const Operand& it : operands)
    result = promote_types(result, smallest_inexact(own_dtype(it).value_or(common)));
  return result;
}

}  // namespace

DType default_float(Device device) { return fit_default(float64, device); }

DType fit_default(DType dtype, Device device) {
  if (!needs_float64(dtype) || device.engine().info().has_float64) return dtype;
  return dtype == float64 ? float32 : complex64;
}

DType dtype_for(const Scalar& value, Device device) {
  if (const auto dtype = value.dtype()) return *dtype;
  switch (value.kind()) {
    case Kind::boolean: return bool_;
    case Kind::real: return default_float(device);
    case Kind::complex: return fit_default(complex128, device);
    default: return fits(value, int64) || !fits(value, uint64) ? int64 : uint64;
  }
}

Device common_device(std::string_view operation, std::span<const Operand> operands) {
  Engine* engine = nullptr;
  for (const Operand& operand : operands) {
    if (operand.array() == nullptr) continue;
    Engine* own = operand.array()->storage()->engine;
    if (engine != nullptr && own != engine) {
      fail(ErrorKind::value, operation, ": the operands are on different devices, ", engine->name(),
           " and ", own->name(), "; move one with to_device");
    }
    engine = own;
  }
  return engine != nullptr ? Device(*engine) : default_device();
}

DType common_dtype(std::span<const Operand> operands, Device device) {
  // A scalar with no dtype of its own counts only by its kind.
  MaybeDType common;
  const Scalar* weak = nullptr;
  for (const Operand& operand : operands) {
    const MaybeDType dtype = own_dtype(operand);
    if (dtype) {
      common = common && *common != *dtype ? promote_types(*common, *dtype) : *dtype;
    } else if (weak == nullptr || operand.scalar().kind() > weak->kind()) {
      weak = &operand.scalar();
    }
  }
  if (!common) return dtype_for(*weak, device);
  if (weak != nullptr && weak->kind() > kind_of(*common)) {
    if (is_inexact(*common)) {
      common = promote_types(*common, complex64);
    } else if (weak->kind() != Kind::signed_integer) {
      common = dtype_for(*weak, device);
    } else if (*common == bool_) {
      common = int64;
    }
  }
  return fit_default(*common, device);
}

DType computing_dtype(Op op, std::span<const Operand> operands, DType common, Device device) {
  const auto refuse_if = [&](bool refused, const char* hint = "") {
    if (refused) fail(ErrorKind::type, row_of(op).name, ": not defined for ", common, hint);
  };
  const DType widened = common == bool_ ? int8 : common;
  switch (row_of(op).rule) {
    case TypeRule::any_real: refuse_if(is_complex(common)); return common;
    case TypeRule::arithmetic:
      refuse_if(common == bool_, "; use the logical functions, or cast to an integer first");
      return common;
    case TypeRule::rounding: return common == bool_ ? float16 : common;
    case TypeRule::widening: return widened;
    case TypeRule::widening_real: refuse_if(is_complex(common)); return widened;
    case TypeRule::shift: refuse_if(is_inexact(common)); return widened;
    case TypeRule::bitwise: refuse_if(is_inexact(common)); return common;
    case TypeRule::logical: return bool_;
    case TypeRule::inexact_real:
    case TypeRule::real_test: refuse_if(is_complex(common)); [[fallthrough]];
    case TypeRule::inexact:
      return is_inexact(common) ? common : fit_default(common_float(operands, common), device);
    case TypeRule::special:
      refuse_if(is_complex(common));
      // SciPy has no float16 loops, and `gamma(10)` would overflow in one. It has no `rsqrt`.
      if (common == float16 && op != Op::rsqrt) return float32;
      [[fallthrough]];
    case TypeRule::division: return is_inexact(common) ? common : default_float(device);
    default: return common;
  }
}

bool fits(const Scalar& value, DType dtype) {
  if (value.kind() != Kind::signed_integer || !is_integer(dtype)) return true;
  const bool is_signed = kind_of(dtype) == Kind::signed_integer;
  const bool negative = value.real() < 0;
  if (value.is_huge() || (negative && !is_signed)) return false;
  const int bits = 8 * itemsize(dtype) - (is_signed ? 1 : 0);
  return bits == 64 || (negative ? ~value.bits() : value.bits()) >> bits == 0;
}

void check_storable(std::string_view operation, const Scalar& value, DType dtype) {
  if (value.kind() == Kind::complex && !is_complex(dtype) && dtype != bool_) {
    fail(ErrorKind::type, operation, ": a complex number cannot be stored as ", dtype);
  }
  if (!is_integer(dtype)) return;
  const double whole = std::trunc(value.real());
  const int bits = 8 * itemsize(dtype);
  const double lowest = kind_of(dtype) == Kind::signed_integer ? -std::ldexp(1, bits - 1) : 0;
  const bool in_range = value.kind() == Kind::real
                            ? whole >= lowest && whole < lowest + std::ldexp(1, bits)
                            : fits(value, dtype);
  if (in_range) return;
  fail(std::isnan(whole) ? ErrorKind::value : ErrorKind::overflow, operation, ": ",
       std::setprecision(20), value.real(), " is out of bounds for ", dtype);
}

}  // namespace ops

DType result_type(std::span<const Operand> operands) {
  if (operands.empty()) fail(ErrorKind::value, "result_type: at least one operand is needed");
  return ops::common_dtype(operands, Device("cpu"));
}

}  // namespace ndgpu
