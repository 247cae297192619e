// Runs part of a program on the calling thread.
#pragma once

#include <span>

#include "cpu/program.hpp"
#include "ir/element.hpp"

namespace ndgpu::cpu {

/// Runs the outer scope's steps from `first` up to `end`.
void run_steps(const Program& program, std::span<void* const> buffers,
               std::span<const ElementBits> scalars, int64_t first, int64_t end);

}  // namespace ndgpu::cpu
