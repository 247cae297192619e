// The process's worker threads.
#include "driver/host/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <mutex>
#include <thread>

#include "core/environment.hpp"
#include "driver/host/system.hpp"

namespace ndgpu {
namespace {

struct Job {
  int64_t count;
  void (*task)(const void*, int64_t);
  const void* context;
  std::atomic<int64_t> next = 0;

  void work() {
    for (int64_t i = next++; i < count; i = next++) task(context, i);
  }
};

/// The caller waits only for workers that took up its job.
class ThreadPool {
 public:
  explicit ThreadPool(int count) {
    try {
      for (int i = 1; i < count; ++i) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer do the same work.
    }
  }

  void run(Job& job) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock) {
      job_ = &job;
      ++generation_;
      generation_.notify_all();
    }
    job.work();
    if (lock) {
      job_ = nullptr;
      while (working_ != 0) std::this_thread::yield();
    }
  }

 private:
  [[noreturn]] void serve() {
    using Clock = std::chrono::steady_clock;
    for (int seen = 0;;) {
      // A loop's next kernel usually comes sooner than a sleeping thread can wake.
      const auto give_up = Clock::now() + std::chrono::microseconds(100);
      while (generation_ == seen && Clock::now() < give_up) std::this_thread::yield();
      generation_.wait(seen);
      seen = generation_;
      ++working_;
      if (Job* job = job_) job->work();
      --working_;
    }
  }

  std::mutex mutex_;
  std::atomic<Job*> job_ = nullptr;
  std::atomic<int> generation_ = 0;
  std::atomic<int> working_ = 0;
};

/// It is never destroyed, since its threads outlive static destructors.
constinit std::atomic<ThreadPool*> pool = nullptr;
constinit std::atomic<bool> starting = false;

/// A forked child has none of the threads, and starts its own.
[[gnu::constructor]] void reset_pool_in_forked_children() {
  call_in_forked_children([] {
    pool = nullptr;
    starting = false;
  });
}

ThreadPool& the_pool() {
  const int count = thread_count();
  if (pool == nullptr && !starting.exchange(true)) pool = new ThreadPool(count);
  while (pool == nullptr) std::this_thread::yield();
  return *pool;
}

}  // namespace

int thread_count() {
  constexpr int64_t most = 1024;
  static const int count = static_cast<int>(
      std::min(environment_number("NDGPU_THREADS", 1).value_or(usable_processors()), most));
  return count;
}

void run_tasks(int64_t count, void (*task)(const void*, int64_t), const void* context) {
  Job job{count, task, context};
  if (count <= 1) {
    job.work();
    return;
  }
  the_pool().run(job);
}

void parallel_copy(void* destination, const void* source, int64_t bytes) {
  constexpr int64_t piece = 512 << 10;
  parallel_for(ceil_div(bytes, piece), [&](int64_t i) {
    std::memcpy(static_cast<char*>(destination) + i * piece,
                static_cast<const char*>(source) + i * piece, std::min(piece, bytes - i * piece));
  });
}

}  // namespace ndgpu
