// Kernels that run scripts. Two for each dtype serve any number of small tapes.
#pragma once

#include <map>

#include "device/compiler.hpp"
#include "ir/backend.hpp"

namespace ndgpu::gpu {

/// How many instructions fit among a kernel's arguments.
int64_t script_length(const GpuInfo& gpu);

class Interpreters {
 public:
  Interpreters(const GpuInfo& gpu, Compiler& compiler) : gpu_(gpu), compiler_(compiler) {}

  /// Takes the script's instructions.
  std::unique_ptr<Executable> prepare(Script& script);

 private:
  GpuFunction& function_for(const Script& script);

  const GpuInfo& gpu_;
  Compiler& compiler_;
  /// By dtype, and whether it has the costly operations.
  std::map<std::pair<DType, bool>, std::unique_ptr<GpuFunction>> functions_;
};

}  // namespace ndgpu::gpu
