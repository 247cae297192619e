// The observers of the process.
#include "device/observer.hpp"

#include <mutex>

namespace ndgpu {
namespace {

using Observers = std::vector<std::shared_ptr<Observer>>;

std::mutex mutex;
thread_local int hidden = 0;

Observers& observers() {
  static auto* const list = new Observers;
  return *list;
}

void show(std::span<const std::shared_ptr<Observer>> rest, StreamOrder& device,
          const Activity& activity, const std::function<void()>& work) {
  if (rest.empty()) return work();
  rest.front()->around(device, activity, [&] { show(rest.subspan(1), device, activity, work); });
}

}  // namespace

void add_observer(std::shared_ptr<Observer> observer) {
  const std::lock_guard lock(mutex);
  observers().push_back(std::move(observer));
  observer_count += 1;
}

void remove_observer(const Observer* observer) {
  const std::lock_guard lock(mutex);
  observer_count -= static_cast<int>(
      std::erase_if(observers(), [&](const auto& it) { return it.get() == observer; }));
}

bool is_thread_observed() { return hidden == 0; }
Unobserved::Unobserved() { hidden += 1; }
Unobserved::~Unobserved() { hidden -= 1; }

void show_observers(StreamOrder& device, const Activity& activity,
                    const std::function<void()>& work) {
  std::unique_lock lock(mutex);
  const Observers all = observers();
  lock.unlock();
  show(all, device, activity, work);
}

}  // namespace ndgpu
