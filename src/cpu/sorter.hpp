// Sorting rows on the CPU.
#pragma once

#include "ir/backend.hpp"

namespace ndgpu::cpu {

/// It always takes scratch buffers.
std::unique_ptr<Executable> make_sorter(const Sorting& sorting);

}  // namespace ndgpu::cpu
