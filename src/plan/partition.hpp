// Splits a tape into consecutive parts that run one after another. The executor bisects a tape
// whose plan needs too much memory, or cannot be run, until each part fits or is a single entry.
#pragma once

#include "plan/plan.hpp"

namespace ndgpu {

/// How many more bytes `plan` allocates than running each entry of `tape` at once would, with each
/// temporary freed after its last use. It may be negative.
double compute_excess_bytes(const Tape& tape, const Plan& plan, const PlanLimits& limits);

class TapePartition {
 public:
  /// The current part is all the entries that a kept storage depends on. `tape` must outlive it.
  explicit TapePartition(const Tape& tape);

  /// Whether no needed entry reads the storage and nothing keeps it.
  bool is_dead(int storage) const;
  /// Replaces the current part by its two halves, split where the fewest bytes are live. A part of
  /// one entry stays whole.
  void bisect();
  /// Makes the next part the current one. Returns false if there is none.
  bool advance();

  /// The current part, which keeps what later parts read. See `extract_entries` for `storages`.
  Tape make_tape(std::vector<int>& storages) const;

 private:
  /// Indices into `needed_entries_`.
  struct Interval {
    size_t begin = 0;
    size_t end = 0;
  };

  const Tape& tape_;
  Liveness liveness_;
  std::vector<int> needed_entries_;
  /// After each needed entry, relative to the start of the tape.
  std::vector<double> live_bytes_;
  Interval current_;
  /// A stack, with the next part last.
  std::vector<Interval> remaining_;
};

}  // namespace ndgpu
