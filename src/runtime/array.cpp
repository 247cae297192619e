// An array's hold on its storage.
#include <algorithm>

#include "runtime/engine.hpp"

namespace ndgpu {

Array::Array(const Array& other) : Array(other, other.layout_, other.mutability_) {}

Array::Array(const Array& base, Layout layout, Mutability mutability)
    : Array(base.storage(), std::move(layout), base.dtype_, mutability) {
  storage_->references.fetch_add(1, std::memory_order_relaxed);
}

Array::~Array() {
  if (storage_ != nullptr && storage_->references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    storage_->engine->destroy(storage_);
  }
}

Array& Array::operator=(Array other) & noexcept {
  std::swap(storage_, other.storage_);
  layout_ = std::move(other.layout_);
  dtype_ = other.dtype_;
  mutability_ = other.mutability_;
  return *this;
}

Device Array::device() const { return Device(*storage()->engine); }

bool Array::is_contiguous() const { return is_c_contiguous(layout_); }

void eval(std::span<const Array* const> arrays) {
  // It is taken out while in use, since a signal handler may call `eval` during a flush.
  thread_local std::vector<Storage*> spare;
  std::vector<Storage*> storages = std::move(spare);
  storages.clear();
  for (const Array* array : arrays) storages.push_back(array->storage());
  for (auto first = storages.begin(); first != storages.end();) {
    Engine* engine = (*first)->engine;
    const auto end = std::partition(first, storages.end(),
                                    [&](const Storage* it) { return it->engine == engine; });
    engine->flush({first, end});
    first = end;
  }
  spare = std::move(storages);
}

}  // namespace ndgpu
