// In checking mode, memory that holds nothing holds poison, and is watched for writes: new and
// freed buffers, and the room behind each array.
#pragma once

#include <atomic>
#include <unordered_map>

#include "device/stream_order.hpp"

namespace ndgpu {

/// As a float of any width it is a NaN that no operation makes, and as an integer -1.
inline constexpr char poison = '\xff';
inline constexpr int64_t guard_bytes = 512;
/// Odd while the mode is on. It changes whenever the mode does.
inline std::atomic<uint64_t> poisoning = 0;
inline bool is_poisoning() { return poisoning.load(std::memory_order_relaxed) % 2 != 0; }

/// Used under the engine's launch lock.
class Poison {
 public:
  explicit Poison(StreamOrder& order) : order_(order) {}

  /// Poisons a buffer, of which `used` bytes may now be written.
  void spread(void* handle, int64_t used, int64_t capacity);
  /// Whether all of a buffer is poison already.
  bool covers(void* handle);
  /// Whether the poison that it has been given is still there. If not, it is watched no more.
  bool is_intact(void* handle);
  void forget(void* handle) { zones_.erase(handle); }

 private:
  struct Zone {
    int64_t first = 0;
    int64_t end = 0;
  };
  const Zone* zone_of(void* handle);

  StreamOrder& order_;
  uint64_t mode_ = 0;
  std::unordered_map<void*, Zone> zones_;
};

}  // namespace ndgpu
