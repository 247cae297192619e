// Turns tapes into compiled plans, or into scripts for the interpreter, and caches the plans.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "core/lru_cache.hpp"
#include "plan/plan.hpp"
#include "plan/scripting.hpp"
#include "runtime/step_notes.hpp"

namespace ndgpu {

/// Whether small tapes are always interpreted, or never; if empty, whichever should be faster.
inline std::atomic<std::optional<bool>> interpreting;

/// A plan whose kernels are compiled.
struct ReadyPlan {
  struct Step {
    std::unique_ptr<Executable> executable;
    std::vector<int> buffers;
    /// Those of `buffers` that it is known not to write.
    std::vector<int> read_only_buffers{};
    /// See `KernelIr::estimate_work`.
    int64_t work = 0;
  };
  std::vector<Step> steps;
  std::vector<PlanBuffer> buffers;
  /// The storages that are kept, and that it gives new contents, in rising order.
  std::vector<int> written;
  int launches = 0;
  /// See `compute_excess_bytes`. Past `memory_budget`, `find_or_make` leaves the rest empty.
  double excess_bytes = 0;
  /// For each step, if it was made while work was observed.
  std::vector<StepNote> notes;
};

/// Used under the engine's launch lock.
class PlanCache {
 public:
  using SharedPlan = std::shared_ptr<const ReadyPlan>;

  explicit PlanCache(Backend& backend) : backend_(backend) {}

  /// The result is valid until the next call.
  const SharedPlan& find_or_make(const Tape& tape, std::optional<bool> interprets = interpreting);
  /// The same, but never of scripts, so that it can be run again and again with any scalars.
  SharedPlan compile(const Tape& tape);

 private:
  /// For the tape whose key is `key_`. A piecemeal one must come round again first.
  bool is_worth_planning(const ScriptPlan& scripted);

  static constexpr int64_t max_cached_bytes = 32 << 20;

  Backend& backend_;
  LruCache<SharedPlan> plans_{max_cached_bytes};
  /// The digests of the latest piecemeal tapes. A loop whose tapes repeat has only a few.
  LruCache<bool> interpreted_{16};
  /// The last plan made of scripts. They hold their scalars, and so are not cached.
  SharedPlan scripted_;
  /// Kept between calls, so that a cache hit allocates nothing.
  std::string key_;
};

}  // namespace ndgpu
