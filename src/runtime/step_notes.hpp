// What observers are told of a plan's steps.
#pragma once

#include "device/observer.hpp"
#include "ir/script.hpp"
#include "plan/plan.hpp"

namespace ndgpu {

struct StepNote {
  /// Its operations in order, each once, such as "multiply, add, sum".
  std::string name = "captured kernel";
  std::vector<Site> sites{};
  /// What it must read and write.
  int64_t bytes = 0;
  /// The arrays that it reads and writes, in words, and its scalars by number and dtype.
  std::string arrays{};
  std::vector<std::pair<int, DType>> scalars{};

  Activity activity(std::span<const ElementBits> values) const;
};

StepNote note_of(const KernelIr& kernel, const Tape& tape, std::span<const PlanBuffer> buffers);
StepNote note_of(const Script& script, const Tape& tape, std::span<const PlanBuffer> buffers);
/// Such as "2.5" or "(1+2j)".
std::string words_for(const Scalar& value);

}  // namespace ndgpu
