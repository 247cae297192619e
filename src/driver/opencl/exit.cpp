// Finishes OpenCL queues as the process exits.
#include "driver/opencl/exit.hpp"

#include <mutex>
#include <vector>

#include "driver/fork.hpp"

namespace ndgpu::opencl {
namespace {

struct Queues {
  std::mutex mutex;
  std::vector<std::weak_ptr<void>> all;
};

/// It is never destroyed, since other threads may outlive static destructors.
Queues& queues() {
  static auto* const it = new Queues;
  return *it;
}

struct Finisher {
  ~Finisher() {
    if (has_inherited_drivers()) return;
    const std::scoped_lock lock(queues().mutex);
    for (const auto& it : queues().all) {
      if (const Owned queue = it.lock()) system().api->clFinish(queue.get());
    }
  }
};

/// `atexit` would come after the objects that the compiler makes as it goes. Those of the exiting
/// thread are destroyed before any static one, and that is usually the thread that loads ndgpu.
[[gnu::constructor]] void finish_as_this_thread_ends() { thread_local const Finisher finisher; }

}  // namespace

Owned finished_before_exit(const Api& api, void* queue) {
  Owned owned(queue, [&api](void* it) {
    if (!has_inherited_drivers()) api.clFinish(it);
    api.clReleaseCommandQueue(it);
  });
  const std::scoped_lock lock(queues().mutex);
  std::erase_if(queues().all, [](const auto& it) { return it.expired(); });
  queues().all.push_back(owned);
  return owned;
}

}  // namespace ndgpu::opencl
