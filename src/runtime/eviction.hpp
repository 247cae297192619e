// Bounds the memory of programs that hold very many tiny arrays. A buffer takes at least 512 bytes,
// plus a driver's bookkeeping, so past a few thousand of them the oldest arrays are evicted to
// compact host memory. An evicted array gets a buffer again when a kernel uses it.
#pragma once

#include <deque>

#include "ndgpu/array.hpp"
#include "runtime/storage.hpp"

namespace ndgpu {

/// Used under the engine's launch lock.
class SmallArrayEviction {
 public:
  explicit SmallArrayEviction(MemoryPool& pool) : pool_(pool) {}

  /// Makes a storage that was just written a candidate, if tiny buffers are numerous.
  void track(Storage& storage) {
    if (is_over_limit()) [[unlikely]]
      add_candidate(storage);
  }
  /// Releases the reference that `track` took. A shared storage must not be freed under the lock.
  void untrack(const Storage& storage);
  /// Evicts the oldest candidates, if there are too many.
  void evict() {
    if (!candidates_.empty()) [[unlikely]]
      evict_oldest();
  }
  /// Gives an evicted storage a buffer with its elements, on the current queue.
  void restore(Storage& storage) {
    if (storage.is_evicted) [[unlikely]]
      upload(storage);
  }

 private:
  static constexpr int64_t max_untracked_buffers = 2048;

  struct Candidate {
    Array array;
    /// A storage that has been written since is in use, and has a later entry in the queue.
    uint64_t version = 0;
  };

  bool is_over_limit() const {
    const int64_t count = pool_.get_smallest_buffer_count();
    return count > max_untracked_buffers && count > max_untracked_buffers + std::ssize(candidates_);
  }
  void add_candidate(Storage& storage);
  void evict_oldest();
  void download(Storage& storage);
  void upload(Storage& storage);

  MemoryPool& pool_;
  std::deque<Candidate> candidates_;
};

}  // namespace ndgpu
