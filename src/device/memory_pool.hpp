// A device's memory. Freed buffers are kept by size and handed out again at once, which is safe
// because the queue that gets one is put behind all the work that touches it.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "device/poison.hpp"
#include "driver/fork.hpp"

namespace ndgpu {

inline constexpr int64_t min_buffer_bytes = 512;

struct Buffer {
  void* handle = nullptr;
  /// A multiple of `min_buffer_bytes`, so a kernel may read on to the end of the last vector.
  int64_t capacity = 0;
  /// Differs for every contents that any buffer of the pool has had.
  uint64_t version = 0;
};

class MemoryPool {
 public:
  struct Usage {
    int64_t in_use = 0;
    int64_t peak = 0;
    int64_t cached = 0;
  };

  /// `NDGPU_MEMORY_LIMIT` caps the bytes in use and cached together.
  explicit MemoryPool(StreamOrder& order);

  /// Throws a memory error if there is no room even without the cache.
  Buffer allocate(int64_t bytes);
  /// Throws a memory error if an allocation of `bytes` cannot succeed, whatever else is freed.
  void check_size(int64_t bytes) const;
  /// Gives the buffer a new version. Like `allocate`, it needs the engine's launch lock.
  void mark_written(Buffer& buffer) { buffer.version = ++last_version_; }
  /// Takes an empty buffer too, or a foreign one, which has no capacity.
  void release(Buffer buffer) noexcept;
  /// Counts memory that is allocated elsewhere until the result dies, or throws as `allocate` does.
  Owned reserve(int64_t bytes);
  /// Gives the cached buffers back to the driver.
  void trim();
  /// For checking mode, under the launch lock. The first poisons what has been freed, and returns
  /// whether any poisoned buffer that has been handed out since the last call had been written.
  bool poison_freed();
  bool is_guard_intact(const Buffer& buffer);
  StreamOrder& order() const { return order_; }
  Usage usage() const;
  void reset_peak();
  /// The number of buffers of `min_buffer_bytes` that are in use.
  int64_t get_smallest_buffer_count() const {
    return smallest_buffer_count_.load(std::memory_order_relaxed);
  }
  /// For fork handlers.
  std::mutex& get_mutex() { return mutex_; }

 private:
  void drop_cache(std::unique_lock<std::mutex>& lock) noexcept;
  /// Null if there is none, or if `may_wait` is false and all are busy on other queues.
  void* take_cached(int64_t capacity, bool may_wait);
  /// `change` is 1 as the buffer comes into use, and -1 as it is released.
  void count_buffer(const Buffer& buffer, int change);
  template <class... Reason>
  [[noreturn]] void refuse(int64_t bytes, const Reason&... reason) const;

  Driver& driver_;
  StreamOrder& order_;
  Poison poison_{order_};
  bool freed_memory_was_written_ = false;
  int64_t limit_;
  mutable std::mutex mutex_;
  std::unordered_map<int64_t, std::vector<void*>> cached_;
  Usage usage_;
  /// Written under `mutex_`.
  std::atomic<int64_t> smallest_buffer_count_ = 0;
  uint64_t last_version_ = 0;
};

}  // namespace ndgpu
