// Staged copies between the host and a GPU.
#include "driver/gpu_driver.hpp"

#include <algorithm>

#include "driver/host/thread_pool.hpp"

namespace ndgpu {
namespace {

constexpr int64_t small_bytes = 256 << 10;

int64_t piece_of(const DeviceInfo& info) {
  return std::min<int64_t>(16 << 20, info.largest_buffer / 2);
}

}  // namespace

std::byte* GpuDriver::stage(int64_t bytes, int64_t piece) {
  const int64_t piece_bytes = piece_of(info());
  const bool small = bytes <= small_bytes && small_bytes <= piece_bytes;
  Owned& memory = small ? small_stage_ : large_stages_;
  if (memory == nullptr) memory = allocate_pinned(small ? small_bytes : 2 * piece_bytes);
  return static_cast<std::byte*>(memory.get()) + piece % 2 * piece_bytes;
}

void GpuDriver::upload(void* handle, const void* source, int64_t bytes) {
  if (bytes <= small_bytes) {
    enqueue_upload(handle, 0, source, bytes, false);
    return;
  }
  const int64_t piece_bytes = piece_of(info());
  for (int64_t done = 0; done < bytes; done += piece_bytes) {
    const int64_t length = std::min(piece_bytes, bytes - done);
    std::byte* staged = stage(bytes, done / piece_bytes);
    parallel_copy(staged, static_cast<const std::byte*>(source) + done, length);
    if (done > 0) synchronize();
    enqueue_upload(handle, done, staged, length, true);
  }
  synchronize();
}

void GpuDriver::download(void* destination, void* handle, int64_t offset, int64_t bytes) {
  const int64_t piece_bytes = piece_of(info());
  const auto request = [&](int64_t done) {
    enqueue_download(stage(bytes, done / piece_bytes), handle, offset + done,
                     std::min(piece_bytes, bytes - done));
  };
  request(0);
  // Fresh memory gets its huge pages from all the threads at once, rather than a piece at a time.
  constexpr int64_t huge_page = 2 << 20;
  parallel_for(bytes / huge_page,
               [&](int64_t i) { static_cast<std::byte*>(destination)[i * huge_page] = {}; });
  for (int64_t done = 0; done < bytes; done += piece_bytes) {
    synchronize();
    if (done + piece_bytes < bytes) request(done + piece_bytes);
    parallel_copy(static_cast<std::byte*>(destination) + done, stage(bytes, done / piece_bytes),
                  std::min(piece_bytes, bytes - done));
  }
}

}  // namespace ndgpu
