// Runs the fork handlers, and notices a fork that follows the start of a driver.
#include "driver/fork.hpp"

#include <array>
#include <atomic>
#include <mutex>
#include <ranges>
#include <thread>

#include "core/error.hpp"
#include "driver/fork_order.hpp"
#include "driver/host/system.hpp"

namespace ndgpu {
namespace {

std::atomic<bool> inherited = false;

constinit std::array<ForkHandlers, 3> fork_handlers;
/// How many registrations of the functions below have begun this thread's fork. Only the outermost
/// acts.
constinit thread_local int fork_depth = 0;

void lock_before_fork() {
  if (fork_depth++ != 0) return;
  for (const ForkHandlers& handlers : fork_handlers) {
    if (handlers.lock != nullptr) handlers.lock();
  }
}

template <bool is_child>
void unlock_after_fork() {
  if (--fork_depth != 0) return;
  for (const ForkHandlers& handlers : fork_handlers | std::views::reverse) {
    if (is_child && handlers.reset_child != nullptr) handlers.reset_child();
    if (handlers.unlock != nullptr) handlers.unlock();
  }
}

constinit std::mutex library_call_mutex;
constinit std::atomic<int> library_call_count = 0;

void block_library_calls() {
  library_call_mutex.lock();
  while (library_call_count != 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

[[gnu::constructor]] void initialize_fork_support() {
  set_fork_handlers(ForkLock::threaded_library,
                    {block_library_calls, [] { library_call_mutex.unlock(); }});
  register_fork_handlers();
}

}  // namespace

void register_fork_handlers() {
  call_around_fork(lock_before_fork, unlock_after_fork<false>, unlock_after_fork<true>);
}

void set_fork_handlers(ForkLock which, const ForkHandlers& handlers) {
  fork_handlers[static_cast<size_t>(which)] = handlers;
}

ThreadedLibraryCall::ThreadedLibraryCall() {
  const std::lock_guard lock(library_call_mutex);
  library_call_count += 1;
}

ThreadedLibraryCall::~ThreadedLibraryCall() { library_call_count -= 1; }

void note_driver_start() {
  static std::once_flag once;
  std::call_once(once, [] { call_in_forked_children([] { inherited = true; }); });
}

bool has_inherited_drivers() { return inherited.load(std::memory_order_relaxed); }

void refuse_after_fork() {
  fail(ErrorKind::device,
       "device: it cannot be used here, since this process was forked after a GPU ",
       "driver had started; start processes with 'spawn'");
}

}  // namespace ndgpu
