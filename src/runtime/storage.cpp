// A storage's rare states: extended, evicted, or holding an error.
#include "runtime/storage.hpp"

#include <algorithm>

#include "runtime/deferred_errors.hpp"

namespace ndgpu {

StorageExtension& Storage::get_or_create_extension() {
  StorageExtension* existing = extension.load(std::memory_order_acquire);
  if (existing != nullptr) return *existing;
  auto created = std::make_unique<StorageExtension>();
  return extension.compare_exchange_strong(existing, created.get()) ? *created.release()
                                                                    : *existing;
}

Buffer Storage::replace_buffer_with(const std::byte* elements) {
  const Buffer replaced = buffer;
  if (bytes() <= std::ssize(inline_elements)) {
    inline_elements = {};
    std::copy_n(elements, bytes(), inline_elements.data());
  } else {
    heap_elements = new std::byte[bytes()];
    std::copy_n(elements, bytes(), heap_elements);
  }
  is_evicted = true;
  return replaced;
}

void Storage::free_evicted_elements() noexcept {
  if (bytes() > std::ssize(inline_elements)) delete[] heap_elements;
  buffer = {};
  is_evicted = false;
}

std::exception_ptr Storage::get_error() const {
  const StorageExtension& own = get_extension();
  return own.has_skipped_update && !is_unraised(own.error) ? nullptr : own.error;
}

void Storage::set_error(std::exception_ptr error, bool is_skipped_update) {
  StorageExtension& own = get_or_create_extension();
  own.error = std::move(error);
  own.has_skipped_update = is_skipped_update;
}

}  // namespace ndgpu
