// Runs tapes on one device, as one plan if possible and otherwise in parts.
//
// A failure affects only the entry that caused it and those that depend on it. A new result then
// holds the error. An update of an existing array is skipped, so the array keeps its contents. In
// both cases the error is deferred to the thread that recorded the entry.
#pragma once

#include "plan/partition.hpp"
#include "runtime/plan_launch.hpp"
#include "runtime/recorder.hpp"

namespace ndgpu {

/// Used under the engine's launch lock.
class Executor {
 public:
  Executor(Backend& backend, MemoryPool& pool, Counters& counters, SmallArrayEviction& eviction,
           QueueThrottle& throttle)
      : backend_(backend),
        pool_(pool),
        plans_(backend),
        launch_(backend, pool, counters, eviction, throttle) {}

  /// Launches a batch. If it `may_suspend`, it may return after a time slice with `is_suspended`
  /// set; nothing else may then use the device's queues or the batch's storages.
  void run(const Batch& batch, bool may_suspend = false);
  bool is_suspended() const { return batch_ != nullptr; }
  void resume(bool may_suspend);
  /// Fails every entry of a batch that cannot be started.
  static void fail_all(const Batch& batch, const std::exception_ptr& error);

  /// See `PlanCache::compile`.
  std::shared_ptr<const ReadyPlan> compile(const Tape& tape) { return plans_.compile(tape); }
  /// Launches a plan from `compile`, and throws if that fails.
  void run(const ReadyPlan& plan, std::span<Storage* const> storages,
           std::span<const ElementBits> scalars);

 private:
  const Batch& get_current_part() const { return partition_ ? part_ : *batch_; }
  /// Starts the current part's plan, or else splits the part, or fails its only entry.
  void start_part();
  /// Whether the current part is an entry that cannot be split or simplified further.
  bool is_single_entry() const { return partition_ && part_.tape.entries.size() == 1; }
  void split_part();
  bool load_next_part();
  void report_launch_failure();
  void note_recovered_error(const std::exception_ptr& error);

  Backend& backend_;
  MemoryPool& pool_;
  PlanCache plans_;
  PlanLaunch launch_;

  const Batch* batch_ = nullptr;
  /// Empty while the batch runs as one plan.
  std::optional<TapePartition> partition_;
  /// It borrows the references of `batch_`.
  Batch part_;
  /// A compiler's or a driver's failure that a retry may have overcome. It is still reported,
  /// unless an entry fails with an error of its own.
  std::exception_ptr recovered_error_;
  ThreadNumber recovered_error_thread_ = 0;
};

}  // namespace ndgpu
