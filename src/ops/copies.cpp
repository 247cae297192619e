// Copies: assignment, casts, and transfers to the host and between devices.
#include <memory>

#include "core/error.hpp"
#include "core/layout.hpp"
#include "ops/map.hpp"
#include "ops/typing.hpp"

namespace ndgpu {
namespace {

Mutability copied(Mutability source) {
  return source == Mutability::value ? source : Mutability::writable;
}

}  // namespace

void assign(const Array& destination, const Operand& source) {
  const Array* array = source.array();
  const Device device = array != nullptr ? array->device() : destination.device();
  if (array == nullptr) {
    ops::check_storable("assign", source.scalar(), destination.dtype());
  } else if (array->storage() == destination.storage() && array->dtype() == destination.dtype() &&
             same_elements(array->layout(), destination.layout())) {
    ops::check_output("assign", destination, destination.dtype(), device);
    return;  // Python's `a[i] += b` ends by assigning the view to itself.
  } else if (const int extra = array->ndim() - destination.ndim(); extra > 0) {
    // NumPy lets the source have more axes, if the leading ones have one element each.
    const auto leading = std::span(array->shape()).first(extra);
    if (std::ranges::count(leading, 1) == extra) {
      assign(destination, squeeze(*array, first_integers(extra)));
      return;
    }
  }
  ops::record_map("assign", device, Op::copy, destination.dtype(), {&source, 1}, &destination);
}

void assign_where(const Array& destination, const Array& mask, const Operand& value) {
  const Dims& shape = destination.shape();
  if (mask.dtype() != bool_)
    fail(ErrorKind::index, "assign: a mask must be bool, not ", mask.dtype());
  if (mask.ndim() > shape.size() ||
      !std::equal(mask.shape().begin(), mask.shape().end(), shape.begin())) {
    fail(ErrorKind::index, "assign: a mask of shape ", mask.shape(),
         " does not match the array's, ", shape);
  }
  if (value.array() == nullptr) {
    ops::check_storable("assign", value.scalar(), destination.dtype());
  } else if (value.array()->ndim() > shape.size() - mask.ndim()) {
    assign_at(destination, std::array{Index(mask)}, value);
    return;
  }
  Dims trailing;
  for (int axis = mask.ndim(); axis < shape.size(); ++axis) trailing.push_back(axis);
  const Array condition = expand_dims(mask, trailing);
  const std::array<Operand, 3> operands{condition, value, destination};
  ops::record_map("assign", ops::common_device("assign", operands), Op::where, destination.dtype(),
                  operands, &destination);
}

// NOLINTNEXTLINE(misc-unconventional-assign-operator)
void Array::operator=(const Operand& source) && { assign(*this, source); }

Array Array::copy() const {
  return ops::record_copy(*this, c_layout(shape()), dtype_, copied(mutability_));
}

Array Array::astype(DType dtype) const {
  check_shape("astype", shape(), dtype);
  return ops::record_copy(*this, dense_like(layout_), dtype, copied(mutability_));
}

void Array::copy_to_host(void* destination) const {
  if (size() == 0) return;
  if (!is_c_contiguous(layout_) || dtype_ != storage()->dtype) {
    copy().copy_to_host(destination);
    return;
  }
  storage_->engine->download(destination, *storage_, layout_.offset, size());
}

Scalar Array::item() const {
  if (size() != 1)
    fail(ErrorKind::value, "item: the array has shape ", shape(), ", not one element");
  ElementBits bits{};
  copy_to_host(&bits);
  return decode(bits.data(), dtype_);
}

Array Array::to_device(Device target) const {
  if (target == device()) return *this;
  const Dims order = stride_order(layout_);
  const auto staged = std::make_unique_for_overwrite<std::byte[]>(nbytes());
  permute_dims(*this, order).copy_to_host(staged.get());
  const Array moved = target.engine().upload(staged.get(), dense_layout(shape(), order), dtype_);
  return mutability_ == Mutability::value ? Array(moved, {}, mutability_) : moved;
}

}  // namespace ndgpu
