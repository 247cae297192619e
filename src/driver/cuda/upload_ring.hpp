// A ring buffer of host memory that keeps the source of each small asynchronous copy to a device
// alive until the copy has run.
#pragma once

#include <array>
#include <functional>

#include "driver/driver.hpp"

namespace ndgpu::cuda {

class UploadRing {
 public:
  static constexpr int64_t block_bytes = 256 << 10;
  static constexpr int block_count = 4;

  /// `mark_default_queue` returns a marker behind the copies that `protect_until` is not called
  /// for.
  explicit UploadRing(std::function<std::shared_ptr<Marker>()> mark_default_queue)
      : mark_default_queue_(std::move(mark_default_queue)) {}

  /// Returns a copy of `source`, of up to `block_bytes`. It waits only if the oldest block of the
  /// ring is needed again while its copies are still queued.
  const std::byte* copy_from(const void* source, int64_t bytes);
  /// Keeps the last copy until `marker` is reached. It is for one that goes to another queue.
  void protect_until(std::shared_ptr<Marker> marker);

 private:
  struct Block {
    std::unique_ptr<std::byte[]> memory;
    std::vector<std::shared_ptr<Marker>> markers;
  };

  std::function<std::shared_ptr<Marker>()> mark_default_queue_;
  std::array<Block, block_count> blocks_;
  int current_ = 0;
  int64_t used_bytes_ = 0;
};

}  // namespace ndgpu::cuda
