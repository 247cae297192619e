// The one hook by which profiles and checks see what a device does. Without an observer, it costs
// the test of one flag.
#pragma once

#include <atomic>

#include "device/sites.hpp"
#include "device/stream_order.hpp"

namespace ndgpu {

struct Activity {
  /// A copy is a transfer that the host does not wait for.
  enum class Kind : std::uint8_t { kernel, copy, compile, transfer, wait };

  Kind kind = Kind::kernel;
  std::string name{};
  std::vector<Site> sites{last_site()};
  /// What it must read and write.
  int64_t bytes = 0;
  /// For a kernel, its arguments in words.
  std::function<std::string()> arguments{};
};

class Observer {
 public:
  virtual ~Observer() = default;
  /// It must call `work`. For a kernel or a copy, the engine's launch lock is held.
  virtual void around(StreamOrder& device, const Activity& activity,
                      const std::function<void()>& work) = 0;
};

void add_observer(std::shared_ptr<Observer> observer);
void remove_observer(const Observer* observer);

inline std::atomic<int> observer_count = 0;
bool is_thread_observed();
inline bool is_observed() {
  return observer_count.load(std::memory_order_relaxed) != 0 && is_thread_observed();
}
inline void note_site() {
  if (is_observed()) [[unlikely]]
    find_site();
}

/// Hides an observer's own work.
class Unobserved {
 public:
  Unobserved();
  Unobserved(const Unobserved&) = delete;
  Unobserved& operator=(const Unobserved&) = delete;
  ~Unobserved();
};

void show_observers(StreamOrder& device, const Activity& activity,
                    const std::function<void()>& work);
/// Calls `work`, which `describe` gives the activity of.
template <class Describe, class Work>
void observe(StreamOrder& device, const Describe& describe, const Work& work) {
  if (is_observed()) [[unlikely]]
    return show_observers(device, describe(), std::cref(work));
  work();
}
template <class Work>
void observe(StreamOrder& device, Activity::Kind kind, std::string_view name, int64_t bytes,
             const Work& work) {
  observe(
      device, [&] { return Activity{.kind = kind, .name = std::string(name), .bytes = bytes}; },
      work);
}

}  // namespace ndgpu
