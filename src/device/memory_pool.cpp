// A device's memory, cached by size.
#include "device/memory_pool.hpp"

#include <algorithm>
#include <utility>

#include "core/environment.hpp"
#include "core/error.hpp"

namespace ndgpu {
namespace {

/// Eight sizes between one power of two and the next, and never more than 32 MiB apart.
int64_t size_class(int64_t bytes) {
  return round_up(bytes,
                  std::clamp<int64_t>(power_of_two_below(bytes) / 8, min_buffer_bytes, 32 << 20));
}

}  // namespace

MemoryPool::MemoryPool(StreamOrder& order)
    : driver_(order.driver()),
      order_(order),
      limit_(std::min(environment_number("NDGPU_MEMORY_LIMIT", 1).value_or(very_large),
                      driver_.info().memory_bytes)) {}

template <class... Reason>
void MemoryPool::refuse(int64_t bytes, const Reason&... reason) const {
  fail(ErrorKind::memory, order_.device(), ": out of memory: cannot allocate ", bytes,
       " bytes beside the ", usage_.in_use, " in use", reason...);
}

void* MemoryPool::take_cached(int64_t capacity, bool may_wait) {
  // Past this many, streams share buffers rather than each have more.
  constexpr int64_t most_busy = 16;
  const auto found = cached_.find(capacity);
  if (found == cached_.end() || found->second.empty()) return nullptr;
  std::vector<void*>& handles = found->second;
  const auto last = handles.rbegin() + std::min(std::ssize(handles), most_busy);
  auto chosen = std::find_if(handles.rbegin(), last, [&](void* it) { return order_.is_free(it); });
  if (chosen == last) {
    if (!may_wait && std::ssize(handles) < most_busy) return nullptr;
    chosen = handles.rend() - 1;
  }
  void* handle = *chosen;
  handles.erase(chosen.base() - 1);
  usage_.cached -= capacity;
  return handle;
}

void MemoryPool::check_size(int64_t bytes) const {
  const int64_t largest = driver_.info().largest_buffer;
  if (bytes <= std::min(largest, limit_)) return;
  const std::lock_guard lock(mutex_);
  if (bytes > largest) refuse(bytes, "; the largest array on this device is ", largest, " bytes");
  refuse(bytes, "; the limit is ", limit_);
}

void MemoryPool::count_buffer(const Buffer& buffer, int change) {
  usage_.in_use += change * buffer.capacity;
  if (buffer.capacity == min_buffer_bytes)
    smallest_buffer_count_.store(get_smallest_buffer_count() + change, std::memory_order_relaxed);
}

Buffer MemoryPool::allocate(int64_t bytes) {
  check_size(bytes);
  std::unique_lock lock(mutex_);
  const int64_t largest = driver_.info().largest_buffer;
  const bool poisons = is_poisoning();
  Buffer buffer{nullptr, std::min(size_class(bytes + (poisons ? guard_bytes : 0)), largest)};
  // Sizes that nobody asks for any more must not pile up.
  const bool crowded = usage_.cached > std::max<int64_t>(2 * usage_.peak, 1 << 28) ||
                       buffer.capacity > limit_ - usage_.in_use - usage_.cached;
  buffer.handle = take_cached(buffer.capacity, crowded);
  if (poisons && buffer.handle != nullptr && poison_.covers(buffer.handle))
    freed_memory_was_written_ |= !poison_.is_intact(buffer.handle);
  if (buffer.handle == nullptr) {
    if (buffer.capacity > limit_ - usage_.in_use) refuse(bytes, "; the limit is ", limit_);
    if (crowded) drop_cache(lock);
    buffer.handle = driver_.allocate(buffer.capacity);
    if (buffer.handle == nullptr) {
      drop_cache(lock);
      buffer.handle = driver_.allocate(buffer.capacity);
    }
    if (buffer.handle == nullptr) refuse(bytes);
    if (poisons) poison_.forget(buffer.handle);
  }
  if (poisons) poison_.spread(buffer.handle, bytes, buffer.capacity);
  order_.use(buffer.handle, true);
  mark_written(buffer);
  count_buffer(buffer, 1);
  usage_.peak = std::max(usage_.peak, usage_.in_use);
  return buffer;
}

Owned MemoryPool::reserve(int64_t bytes) {
  std::unique_lock lock(mutex_);
  if (bytes > limit_ - usage_.in_use) refuse(bytes, "; the limit is ", limit_);
  if (bytes > limit_ - usage_.in_use - usage_.cached) drop_cache(lock);
  usage_.in_use += bytes;
  usage_.peak = std::max(usage_.peak, usage_.in_use);
  return {this, [bytes](MemoryPool* pool) {
            const std::lock_guard held(pool->mutex_);
            pool->usage_.in_use -= bytes;
          }};
}

bool MemoryPool::poison_freed() {
  const std::lock_guard lock(mutex_);
  for (const auto& [capacity, handles] : cached_) {
    for (void* handle : handles) poison_.spread(handle, 0, capacity);
  }
  return std::exchange(freed_memory_was_written_, false);
}

bool MemoryPool::is_guard_intact(const Buffer& buffer) {
  const std::lock_guard lock(mutex_);
  return buffer.capacity == 0 || poison_.is_intact(buffer.handle);
}

void MemoryPool::trim() {
  std::unique_lock lock(mutex_);
  drop_cache(lock);
}

void MemoryPool::release(Buffer buffer) noexcept {
  if (buffer.capacity == 0) return;
  std::unique_lock lock(mutex_);
  count_buffer(buffer, -1);
  usage_.cached += buffer.capacity;
  cached_[buffer.capacity].push_back(buffer.handle);
  if (usage_.cached > driver_.info().memory_bytes / 4) drop_cache(lock);
}

void MemoryPool::drop_cache(std::unique_lock<std::mutex>& lock) noexcept {
  const auto dropped = std::exchange(cached_, {});
  usage_.cached = 0;
  lock.unlock();  // Releasing waits for the device.
  for (const auto& [capacity, handles] : dropped) {
    for (void* handle : handles) driver_.release(handle);
  }
  lock.lock();
}

MemoryPool::Usage MemoryPool::usage() const {
  const std::lock_guard lock(mutex_);
  return usage_;
}

void MemoryPool::reset_peak() {
  const std::lock_guard lock(mutex_);
  usage_.peak = usage_.in_use;
}

}  // namespace ndgpu
