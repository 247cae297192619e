// Locks the CPU's engine across a fork, and settles the remaining index checks at exit.
#include "runtime/process_events.hpp"

#include <thread>

#include "runtime/engine.hpp"

namespace ndgpu {
namespace {

constinit std::mutex mutex;
/// Never destroyed, since other threads may outlive static destructors.
std::vector<Engine*>& get_engines() {
  static auto* const list = new std::vector<Engine*>;
  return *list;
}

void lock_engines() {
  mutex.lock();
  for (Engine* engine : get_engines()) {
    if (engine->is_cpu()) engine->lock_for_fork();
  }
}

void unlock_engines() {
  for (Engine* engine : get_engines()) {
    if (engine->is_cpu()) engine->unlock_after_fork();
  }
  mutex.unlock();
}

/// The exiting thread's `thread_local` objects are destroyed before any static object, and so while
/// the drivers and compilers still work. That is usually the thread that loaded the library.
struct ExitGuard {
  ~ExitGuard() {
    std::unique_lock lock(mutex);
    const std::vector<Engine*> snapshot = get_engines();
    lock.unlock();
    for (Engine* engine : snapshot) {
      if (!engine->is_usable() || !engine->index_checks().has_pending_checks()) continue;
      // This thread's other `thread_local` objects, which a flush uses, are already destroyed.
      std::thread([engine] {
        const Unobserved unobserved;
        engine->settle_before_exit();
      }).join();
    }
  }
};

[[gnu::constructor]] void register_process_handlers() {
  set_fork_handlers(ForkLock::engines, {lock_engines, unlock_engines});
  thread_local const ExitGuard exit_guard;
}

}  // namespace

void register_engine(Engine& engine) {
  const std::lock_guard lock(mutex);
  get_engines().push_back(&engine);
}

void unregister_engine(Engine& engine) {
  const std::lock_guard lock(mutex);
  std::erase(get_engines(), &engine);
}

}  // namespace ndgpu
