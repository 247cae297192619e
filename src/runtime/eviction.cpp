// Moves tiny arrays between buffers and compact host memory.
#include "runtime/eviction.hpp"

#include <array>

#include "device/observer.hpp"

namespace ndgpu {
namespace {

constexpr int64_t max_evicted_bytes = min_buffer_bytes / 2;
constexpr size_t max_candidates = 2048;
/// The first download of a batch waits for the device's queue, and the rest do not.
constexpr size_t batch_size = 512;

}  // namespace

void SmallArrayEviction::add_candidate(Storage& storage) {
  // A storage with an extension is one that a capture, another library or an error refers to.
  if (storage.buffer.capacity != min_buffer_bytes || storage.bytes() > max_evicted_bytes ||
      storage.is_shared() || storage.extension != nullptr || is_observed())
    return;
  candidates_.push_back(
      {hold(storage, {}, storage.dtype, Mutability::read_only), storage.buffer.version});
}

void SmallArrayEviction::untrack(const Storage& storage) {
  std::erase_if(candidates_,
                [&](const Candidate& candidate) { return candidate.array.storage() == &storage; });
}

void SmallArrayEviction::evict_oldest() {
  if (pool_.get_smallest_buffer_count() <= max_untracked_buffers + std::ssize(candidates_) / 2)
    candidates_.clear();
  if (candidates_.size() <= max_candidates) return;
  for (; candidates_.size() > max_candidates - batch_size; candidates_.pop_front()) {
    const auto& [array, version] = candidates_.front();
    Storage& storage = *array.storage();
    const bool is_idle = storage.references > 1 && !storage.is_shared() && !storage.is_evicted &&
                         storage.buffer.version == version;
    // Checking mode inspects buffers, and a profile should show only the program's transfers.
    if (is_idle && !is_observed()) download(storage);
  }
}

void SmallArrayEviction::download(Storage& storage) {
  std::array<std::byte, max_evicted_bytes> elements;
  StreamOrder& order = pool_.order();
  order.use(storage.buffer.handle, false);
  order.driver().download(elements.data(), storage.buffer.handle, 0, storage.bytes());
  pool_.release(storage.replace_buffer_with(elements.data()));
}

void SmallArrayEviction::upload(Storage& storage) {
  const Buffer buffer = pool_.allocate(storage.bytes());
  try {
    pool_.order().driver().upload(buffer.handle, storage.get_evicted_elements(), storage.bytes());
  } catch (...) {
    pool_.release(buffer);
    throw;
  }
  storage.take_buffer();
  storage.buffer = buffer;
  track(storage);
}

}  // namespace ndgpu
