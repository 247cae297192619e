// Records an event after each window of work, and waits for the oldest windows.
#include "runtime/queue_throttle.hpp"

#include <utility>

namespace ndgpu {

void QueueThrottle::wait_for_capacity() {
  windows_.push_back({driver_.mark(false), unmarked_work_});
  marked_work_ += std::exchange(unmarked_work_, 0);
  // The newest window stays queued, so the device does not idle.
  while (marked_work_ > max_work_ && windows_.size() > 1) {
    const Window oldest = std::move(windows_.front());
    windows_.pop_front();
    marked_work_ -= oldest.work;
    oldest.end->wait();
  }
}

}  // namespace ndgpu
