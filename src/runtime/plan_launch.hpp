// One execution of a compiled plan: allocates its buffers, launches its steps, and assigns the
// buffers to the storages.
#pragma once

#include <chrono>

#include "device/counters.hpp"
#include "runtime/eviction.hpp"
#include "runtime/plan_cache.hpp"
#include "runtime/queue_throttle.hpp"

namespace ndgpu {

/// Tells a long run when to pause, so that interrupts can be checked.
class TimeSlice {
 public:
  /// One that is not `is_limited` never ends.
  explicit TimeSlice(bool is_limited) : is_limited_(is_limited) {}

  /// Accounts for a step. The clock is read only after enough work to make that negligible.
  bool ends_after(int64_t work) {
    unclocked_work_ += std::min(work, clock_interval);
    if (!is_limited_ || unclocked_work_ < clock_interval) return false;
    unclocked_work_ = 0;
    const auto now = std::chrono::steady_clock::now();
    if (!deadline_) deadline_ = now + std::chrono::milliseconds(50);
    return now >= *deadline_;
  }

 private:
  static constexpr int64_t clock_interval = 1 << 20;

  bool is_limited_;
  int64_t unclocked_work_ = 0;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
};

/// Used under the engine's launch lock. It is reused, so that a run allocates no host memory.
class PlanLaunch {
 public:
  /// A storage that a failed plan did not finish writing.
  struct Unfinished {
    int storage = none;
    /// Whether it still has the contents from before the plan. Otherwise it holds the error.
    bool is_unchanged = false;
  };

  PlanLaunch(Backend& backend, MemoryPool& pool, Counters& counters, SmallArrayEviction& eviction,
             QueueThrottle& throttle)
      : backend_(backend),
        pool_(pool),
        counters_(counters),
        eviction_(eviction),
        throttle_(throttle) {}

  /// Gets every buffer before anything is launched, so running out of memory changes nothing. It
  /// needs only the storages that exist or are kept. The arguments must outlive the execution.
  void start(const ReadyPlan& plan, std::span<Storage* const> storages,
             std::span<const ElementBits> scalars);
  bool is_running() const { return plan_ != nullptr; }
  /// Launches steps until the plan ends, fails, or outlasts `time_slice`.
  void launch_steps(TimeSlice& time_slice) noexcept;

  /// The first error since `start`, even if the step succeeded when it was tried again.
  const std::exception_ptr& get_error() const { return error_; }
  std::span<const Unfinished> get_unfinished() const { return unfinished_; }

 private:
  void launch_step(const ReadyPlan::Step& step);
  /// After a failure, gives each written storage its new contents if they are complete, else its
  /// old contents if they are intact.
  void salvage_storages();
  /// `owners_` says which storage gets each buffer.
  void finish();

  Backend& backend_;
  MemoryPool& pool_;
  Counters& counters_;
  SmallArrayEviction& eviction_;
  QueueThrottle& throttle_;

  const ReadyPlan* plan_ = nullptr;
  std::span<Storage* const> storages_;
  std::span<const ElementBits> scalars_;
  /// The steps that have been launched in full, and those that may have had an effect.
  size_t launched_count_ = 0;
  size_t started_count_ = 0;
  std::vector<Buffer> buffers_;
  std::vector<int> owners_;
  std::vector<void*> handles_;
  std::exception_ptr error_;
  std::vector<Unfinished> unfinished_;
};

}  // namespace ndgpu
