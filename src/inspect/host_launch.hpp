// A launch of a user's kernel with all of its arguments on the host, so that it can be run any
// number of times, on any device, and saved.
#pragma once

#include <variant>

#include "gpu/watch.hpp"
#include "inspect/elements.hpp"
#include "ops/kernel_definition.hpp"

namespace ndgpu {

struct HostLaunch {
  /// The part of a storage that the arguments span.
  struct Memory {
    std::string bytes;
    DType dtype = bool_;
  };
  struct View {
    size_t memory = 0;
    DType dtype = bool_;
    Layout layout{};
    bool writable = true;
  };
  using Argument = std::variant<View, Scalar, Generator::State>;

  std::vector<Memory> memories;
  std::vector<Argument> arguments;
  Launch how;

  struct Outcome {
    /// Nothing if there was no work item.
    std::optional<LaunchShape> shape;
    /// Each memory afterwards, and whether the guard zones on either side of it are whole.
    std::vector<std::string> bytes;
    std::vector<std::array<bool, 2>> guards;
    gpu::Report report;
  };
  /// A portable kernel is watched, with the settings in `report`.
  Outcome run(KernelDefinition& kernel, Device device, const gpu::Report& report) const;
  /// Such as "a=2, x=float32(3,)".
  std::string words(const KernelDefinition& kernel) const;
};

/// `spans` gets the bytes, in the arguments' own storages, that each memory is a copy of.
HostLaunch copy_launch(std::span<const KernelArgument> arguments, const Launch& how, Arrays& spans);

/// Writes a new folder within `parent`, and returns its path. docs/checking.md gives the format.
std::string save_launch(const std::string& parent, const KernelDefinition& kernel,
                        const HostLaunch& launch);
std::pair<Kernel, HostLaunch> load_launch(const std::string& folder);

}  // namespace ndgpu
