// Checking mode's look at a launch of a user's kernel.
#pragma once

#include "inspect/host_launch.hpp"
#include "ndgpu/inspect.hpp"

namespace ndgpu {

struct CheckedLaunch {
  /// Each memory afterwards; none if the launch went wrong before it gave results.
  std::vector<std::string> bytes;
  std::optional<std::string> finding;
  /// What could not be checked, each as a phrase.
  std::vector<std::string> omissions{};
};

/// It settles the launch's grid and block, so that every later run has the same.
CheckedLaunch check_launch(KernelDefinition& kernel, HostLaunch& launch, Device device,
                           const CheckOptions& options);

}  // namespace ndgpu
