// Checking mode's look at a tape. Beside the fused launch, each entry is run alone on copies: by
// itself it shows where a NaN is made, and it can be compared with the CPU on the very same inputs.
#pragma once

#include "ndgpu/inspect.hpp"
#include "runtime/engine.hpp"

namespace ndgpu {

/// Calls `launch`, and returns the first finding. It needs the engine's launch lock.
std::optional<std::string> check_tape(Engine& engine, const Batch& batch,
                                      const CheckOptions& options,
                                      const std::function<void()>& launch);

}  // namespace ndgpu
