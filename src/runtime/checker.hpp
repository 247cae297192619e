// The hook by which checking mode takes a hand in launches.
#pragma once

#include <memory>

#include "device/observer.hpp"
#include "ndgpu/kernel.hpp"
#include "runtime/recorder.hpp"

namespace ndgpu {

class Checker {
 public:
  virtual ~Checker() = default;
  /// Calls `launch`, which launches the batch, and then throws what it has found. The engine's
  /// launch lock is held.
  virtual void run(Engine& engine, const Batch& batch, const std::function<void()>& launch) = 0;
  /// Stands in for the launch of a user's kernel.
  virtual void launch(KernelDefinition& kernel, std::span<const KernelArgument> arguments,
                      const Launch& how) = 0;
};

/// It must be an observer too.
void set_checker(std::shared_ptr<Checker> checker);
std::shared_ptr<Checker> find_checker();
/// Null unless this thread's work is being checked.
inline std::shared_ptr<Checker> checker() { return is_observed() ? find_checker() : nullptr; }

}  // namespace ndgpu
