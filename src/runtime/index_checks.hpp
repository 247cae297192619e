// Indices that live on the device are checked there, and nobody waits for the verdict. Meanwhile an
// index out of range stands for 0, and every result that depends on one is in doubt. The next wait
// settles the doubts: results of a check that failed hold its error from then on.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ndgpu/array.hpp"
#include "runtime/recorder.hpp"

namespace ndgpu {

/// What indices must lie within, and how to say that they do not.
struct IndexBounds {
  /// A string that lasts, such as a literal.
  std::string_view operation;
  int axis = 0;
  int64_t extent = 0;
  bool wraps = true;

  /// Null if the range is within them.
  std::exception_ptr error_for(const Range& range) const;
};

class IndexChecks {
 public:
  IndexChecks(Engine& engine, Recorder& recorder) : engine_(engine), recorder_(recorder) {}

  /// Starts the check that `low` and `high`, the least and the greatest of `indices`, are within
  /// `bounds`. Until it is settled, `positions` and whatever is computed from it depend on it.
  void add(const Array& indices, const IndexBounds& bounds, const Array& low, const Array& high,
           const Array& positions);
  bool has_pending_checks() const { return has_pending_checks_.load(std::memory_order_acquire); }
  /// Waits for the checks. The error of one that failed goes to its dependent storages, and is
  /// deferred to the thread that added it.
  void settle();
  /// Settles the checks, and throws the calling thread's deferred error.
  void raise_errors() {
    if (has_pending_checks()) settle();
    raise_deferred_error();
  }
  /// The same, if a step that is not on the tape is to use a storage that depends on a check.
  void raise_errors(std::span<const Use> uses) {
    if (std::ranges::any_of(uses, [](const Use& use) { return use.storage->doubts != 0; }))
      raise_errors();
  }
  /// Called before existing data is overwritten from `inputs`. Waits for the checks that they
  /// depend on, and throws if one failed.
  void validate_inputs(std::span<const Argument> inputs) {
    for (const Argument& input : inputs) {
      if (input.storage != nullptr && input.storage->doubts.load(std::memory_order_relaxed) != 0)
        validate_storage(*input.storage);
    }
  }
  /// For fork handlers.
  std::mutex& get_mutex() { return mutex_; }

 private:
  struct Check {
    IndexBounds bounds;
    ThreadNumber thread = 0;
  };

  /// In a capture, where the result is awaited at once, and by each replay.
  void check_at_once(const IndexBounds& bounds, const Array& low, const Array& high);
  void settle_locked();
  void validate_storage(Storage& storage);

  Engine& engine_;
  Recorder& recorder_;
  /// Taken before the engine's locks. No interrupt is checked while it is held.
  std::mutex mutex_;
  std::atomic<bool> has_pending_checks_ = false;
  std::vector<Check> checks_;
  /// Two elements for each check.
  std::optional<Array> ranges_;
};

}  // namespace ndgpu
