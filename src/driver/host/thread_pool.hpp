// The process's worker threads, which start on first use.
#pragma once

#include <atomic>
#include <new>

#include "core/numbers.hpp"

namespace ndgpu {

/// `NDGPU_THREADS`, else the processors that this process may run on.
int thread_count();

/// Calls `task(context, i)` for each `i` below `count`, on the workers and the calling thread. If
/// the workers are busy with another caller, this thread does it all. Tasks must not throw.
void run_tasks(int64_t count, void (*task)(const void*, int64_t), const void* context);

template <class Task>
void parallel_for(int64_t count, const Task& task) {
  run_tasks(count, [](const void* it, int64_t i) { (*static_cast<const Task*>(it))(i); }, &task);
}

/// `memcpy`, at the bandwidth of all the cores.
void parallel_copy(void* destination, const void* source, int64_t bytes);

/// As `parallel_for`, for tasks that may run out of memory.
template <class Task>
void parallel_for_allocating(int64_t count, const Task& task) {
  std::atomic<bool> out_of_memory = false;
  parallel_for(count, [&](int64_t i) {
    try {
      task(i);
    } catch (const std::bad_alloc&) {
      out_of_memory = true;
    }
  });
  if (out_of_memory) throw std::bad_alloc();
}

}  // namespace ndgpu
