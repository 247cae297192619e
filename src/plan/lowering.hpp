// Turns a finished draft into kernel IR.
#pragma once

#include "ir/kernel.hpp"
#include "plan/draft.hpp"

namespace ndgpu::plan {

/// The kernel's `buffers` are slots.
KernelIr lower(const Draft& draft);

}  // namespace ndgpu::plan
