// Assignment through C++'s `a[indices]`, and the index type that holds an array.
#include "ops/compose.hpp"

namespace ndgpu {

ArrayIndex::ArrayIndex(const Array& indices)
    : owner_(std::make_shared<const Array>(indices)), array(owner_.get()) {}

IndexedArray::IndexedArray(const Array& base, std::span<const Index> indices)
    : Array(base.index(indices)) {
  if (storage() != base.storage())
    target_ = std::make_unique<const Target>(base, std::vector(indices.begin(), indices.end()));
}

IndexedArray& IndexedArray::operator=(Array other) & noexcept {
  Array::operator=(std::move(other));
  target_.reset();
  return *this;
}

// NOLINTNEXTLINE(misc-unconventional-assign-operator)
void IndexedArray::operator=(const Operand& source) && {
  if (!target_) {
    assign(*this, source);
    return;
  }
  // The subscript has already checked its indices. Its error must not stay deferred beside the
  // assignment's own, or a later read would raise it again.
  device().engine().index_checks().validate_inputs(std::array{argument_of(*this)});
  const auto& [base, indices] = *target_;
  const auto* only = indices.size() == 1 ? std::get_if<ArrayIndex>(indices.data()) : nullptr;
  if (only != nullptr && only->array->dtype() == bool_) {
    assign_where(base, *only->array, source);
  } else {
    assign_at(base, indices, source);
  }
}

void IndexedArray::update(BinaryFunction function, const Operand& operand) && {
  if (target_) {
    Array updated = *this;
    std::move(*this) = ndgpu::update(function, updated, operand);
  } else {
    function(*this, operand, this);
  }
}

}  // namespace ndgpu
