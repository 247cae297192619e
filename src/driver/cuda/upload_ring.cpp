// Allocates the sources of small uploads from a ring of blocks, each reused once its markers are
// reached.
#include "driver/cuda/upload_ring.hpp"

#include <cstring>

namespace ndgpu::cuda {

const std::byte* UploadRing::copy_from(const void* source, int64_t bytes) {
  if (used_bytes_ + bytes > block_bytes) {
    protect_until(mark_default_queue_());
    const int next = (current_ + 1) % block_count;
    for (const auto& marker : blocks_[next].markers) marker->wait();
    blocks_[next].markers.clear();
    current_ = next;
    used_bytes_ = 0;
  }
  auto& memory = blocks_[current_].memory;
  if (memory == nullptr) memory = std::make_unique_for_overwrite<std::byte[]>(block_bytes);
  std::byte* copy = memory.get() + used_bytes_;
  std::memcpy(copy, source, bytes);
  // The alignment also bounds the number of markers that a block holds.
  constexpr int64_t alignment = 256;
  used_bytes_ += round_up(bytes, alignment);
  return copy;
}

void UploadRing::protect_until(std::shared_ptr<Marker> marker) {
  blocks_[current_].markers.push_back(std::move(marker));
}

}  // namespace ndgpu::cuda
