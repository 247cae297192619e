// Backpressure on a GPU's queues. The host launches far faster than large kernels run, and neither
// a driver's wait nor the process's exit can be interrupted, so the queued work must be bounded.
#pragma once

#include <deque>

#include "driver/driver.hpp"

namespace ndgpu {

/// Used under the engine's launch lock. Work is in the units of `KernelIr::estimate_work`.
class QueueThrottle {
 public:
  /// The limit is about 0.1 s of an H100, and under a second of a small GPU or of PoCL.
  explicit QueueThrottle(Driver& driver)
      : driver_(driver), max_work_(driver.info().units << (driver.info().is_gpu ? 31 : 27)) {}

  /// Accounts for work that was just launched, and waits while too much is queued before it.
  void add(int64_t work) {
    unmarked_work_ += std::min(work, max_work_) + launch_work;
    if (unmarked_work_ >= max_work_ / 4) [[unlikely]]
      wait_for_capacity();
  }

 private:
  /// Counted for every launch, so that the number of queued kernels is bounded too.
  static constexpr int64_t launch_work = 1 << 16;

  struct Window {
    std::shared_ptr<Marker> end;
    int64_t work = 0;
  };

  void wait_for_capacity();

  Driver& driver_;
  int64_t max_work_;
  int64_t unmarked_work_ = 0;
  /// The sum over `windows_`.
  int64_t marked_work_ = 0;
  std::deque<Window> windows_;
};

}  // namespace ndgpu
