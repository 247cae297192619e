// NumPy 2's rules for which dtype an operation computes in, and which scalars a dtype can take.
#pragma once

#include <span>
#include <string_view>

#include "ir/operation.hpp"
#include "ndgpu/functions.hpp"
#include "runtime/storage.hpp"

namespace ndgpu::ops {

/// float64, or float32 on a device without it.
DType default_float(Device device);
/// `dtype`, or on a device without float64 its 32-bit form. For dtypes that nobody asked for.
DType fit_default(DType dtype, Device device);
/// The dtype of an array made from `value` alone.
DType dtype_for(const Scalar& value, Device device);

/// The device of the arrays among `operands`, or the default if there are none.
Device common_device(std::string_view operation, std::span<const Operand> operands);
DType common_dtype(std::span<const Operand> operands, Device device);
/// An array whose device and dtype are plainly the common ones, as is usual; otherwise null.
inline const Array* dtype_model(std::span<const Operand> operands) {
  const Array* model =
      operands.front().array() != nullptr ? operands.front().array() : operands.back().array();
  if (model == nullptr) return nullptr;
  for (const Operand& it : operands) {
    const Array* array = it.array();
    const bool agrees = array != nullptr
                            ? array->dtype() == model->dtype() &&
                                  array->storage()->engine == model->storage()->engine
                            : !it.scalar().dtype() && it.scalar().kind() <= kind_of(model->dtype());
    if (!agrees) return nullptr;
  }
  return model;
}
/// The dtype that `op` computes in, given its operands' common one.
DType computing_dtype(Op op, std::span<const Operand> operands, DType common, Device device);

/// Whether `value` is not a whole number beyond `dtype`'s range.
bool fits(const Scalar& value, DType dtype);
/// Throws unless `value` can be stored as `dtype`, as NumPy would store it.
void check_storable(std::string_view operation, const Scalar& value, DType dtype);

}  // namespace ndgpu::ops
