// Errors that are detected after the call that caused them has returned, possibly by another
// thread. Each is held for the thread that recorded the failing operation, and is printed at exit
// if no call has raised it.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>

namespace ndgpu {

/// Identifies a thread. Unlike `std::thread::id`, it is not reused after the thread ends.
using ThreadNumber = std::uint32_t;

inline ThreadNumber get_thread_number() {
  static constinit std::atomic<ThreadNumber> last_number = 0;
  static constinit thread_local ThreadNumber number = 0;
  if (number == 0) [[unlikely]]
    number = ++last_number;
  return number;
}

/// Holds `error` for `thread`, and returns the error that the thread will get. That is the earlier
/// one if it has one already, since eager execution would have stopped there.
std::exception_ptr defer_error(ThreadNumber thread, const std::exception_ptr& error);
/// Whether `error` is held for some thread, and no call on any thread has raised it.
bool is_unraised(const std::exception_ptr& error);
/// Throws `error`, and stops holding it for the calling thread.
[[noreturn]] void raise_error(const std::exception_ptr& error);

/// Throws the calling thread's deferred error, if any. The caller must hold no lock.
void raise_deferred_error();
/// The same, except for an index error. Recording uses it, so that reading an element of a
/// sequence raises an index error only at the sequence's end.
void raise_deferred_execution_error();

}  // namespace ndgpu
