// Support for `fork`. The CPU's state is locked across it, so that the child can go on using it. A
// GPU's driver does not survive a fork, even if it has only been asked for its devices.
#pragma once

#include <cstdint>

namespace ndgpu {

/// Called as a driver's library is started.
void note_driver_start();
/// Whether this process was forked from one that had started any.
bool has_inherited_drivers();
/// Throws an error that names the cure.
[[noreturn]] void refuse_after_fork();

/// In a child, frees a lock that a thread of the parent may have held.
template <class Mutex>
void reclaim(Mutex& mutex) {
  static_cast<void>(mutex.try_lock());
  mutex.unlock();
}

/// Keeps some state consistent across `fork`: `lock` runs before it, and `unlock` after it in both
/// processes.
struct ForkHandlers {
  void (*lock)() = nullptr;
  void (*unlock)() = nullptr;
  /// Optional. It runs in the child, before `unlock`.
  void (*reset_child)() = nullptr;
};
/// The order in which `fork` takes the locks.
enum class ForkLock : std::uint8_t { engines, threaded_library, deferred_errors };
/// Call it while the library is being loaded.
void set_fork_handlers(ForkLock which, const ForkHandlers& handlers);

/// While one exists, `fork` waits. OpenBLAS's own fork handler stops its worker threads, and would
/// deadlock a call in progress.
class ThreadedLibraryCall {
 public:
  ThreadedLibraryCall();
  ThreadedLibraryCall(const ThreadedLibraryCall&) = delete;
  ThreadedLibraryCall& operator=(const ThreadedLibraryCall&) = delete;
  ~ThreadedLibraryCall();
};

}  // namespace ndgpu
