// A lock for sections that take nanoseconds. Letting go is a plain store, where a mutex's second
// atomic operation would be a fair part of the cost of recording an entry.
#pragma once

#include <atomic>
#include <thread>

namespace ndgpu {

class SpinLock {
 public:
  void lock() noexcept {
    while (held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      std::this_thread::yield();
  }
  bool try_lock() noexcept { return !held_.exchange(true, std::memory_order_acquire); }
  void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

}  // namespace ndgpu
