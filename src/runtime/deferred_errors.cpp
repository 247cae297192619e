// Holds each thread's deferred error until one of its calls raises it.
#include "runtime/deferred_errors.hpp"

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <vector>

#include "driver/fork.hpp"
#include "ndgpu/types.hpp"
#include "runtime/hooks.hpp"

namespace ndgpu {
namespace {

/// A thread that has ended never takes its error. Past this count the oldest is printed instead.
constexpr size_t max_deferred_errors = 1024;

struct DeferredError {
  ThreadNumber thread = 0;
  std::exception_ptr error;
  /// Whether another thread has received it, by reading a dependent result.
  bool was_raised = false;
};

void print_if_unraised(const DeferredError& deferred) {
  if (deferred.was_raised) return;
  try {
    std::rethrow_exception(deferred.error);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ndgpu: an operation failed, and no later call raised its error: %s\n",
                 error.what());
  }
}

bool is_index_error(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    return error.kind() == ErrorKind::index;
  } catch (...) {
    return false;
  }
}

constinit std::mutex mutex;
/// The number of deferred errors, for a test without the lock.
constinit std::atomic<size_t> deferred_count = 0;
/// Never destroyed, since other threads may outlive static destructors.
std::vector<DeferredError>& get_errors() {
  static auto* const errors = new std::vector<DeferredError>;
  return *errors;
}

[[gnu::constructor]] void register_fork_handlers() {
  // The parent reports the errors that it holds.
  const auto mark_all_raised = [] {
    for (DeferredError& deferred : get_errors()) deferred.was_raised = true;
  };
  set_fork_handlers(ForkLock::deferred_errors,
                    {[] { mutex.lock(); }, [] { mutex.unlock(); }, mark_all_raised});
}

[[gnu::destructor]] void print_unraised_errors() {
  const std::lock_guard lock(mutex);
  std::ranges::for_each(get_errors(), print_if_unraised);
}

std::exception_ptr find_own_error() {
  if (deferred_count.load(std::memory_order_acquire) == 0) [[likely]]
    return nullptr;
  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find(get_errors(), get_thread_number(), &DeferredError::thread);
  return found != get_errors().end() ? found->error : nullptr;
}

}  // namespace

std::exception_ptr defer_error(ThreadNumber thread, const std::exception_ptr& error) {
  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find(get_errors(), thread, &DeferredError::thread);
  if (found != get_errors().end()) {
    found->was_raised = false;
    return found->error;
  }
  if (get_errors().size() == max_deferred_errors) {
    print_if_unraised(get_errors().front());
    get_errors().erase(get_errors().begin());
  }
  get_errors().push_back({thread, error});
  deferred_count = get_errors().size();
  return error;
}

bool is_unraised(const std::exception_ptr& error) {
  const std::lock_guard lock(mutex);
  return std::ranges::any_of(get_errors(), [&](const DeferredError& deferred) {
    return deferred.error == error && !deferred.was_raised;
  });
}

void raise_error(const std::exception_ptr& error) {
  {
    const std::lock_guard lock(mutex);
    for (DeferredError& deferred : get_errors()) deferred.was_raised |= deferred.error == error;
    std::erase_if(get_errors(), [&](const DeferredError& deferred) {
      return deferred.error == error && deferred.thread == get_thread_number();
    });
    deferred_count = get_errors().size();
  }
  std::rethrow_exception(error);
}

void raise_deferred_error() {
  const std::exception_ptr error = find_own_error();
  if (!error) return;
  const auto may_swallow = get_interpreter_hooks().may_swallow_index_error;
  if (may_swallow == nullptr || !is_index_error(error) || !may_swallow()) raise_error(error);
}

void raise_deferred_execution_error() {
  const std::exception_ptr error = find_own_error();
  if (error && !is_index_error(error)) raise_error(error);
}

}  // namespace ndgpu
