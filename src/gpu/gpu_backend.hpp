// The back end for CUDA and OpenCL: schedules kernels, compiles those it has not seen, and binds
// their arguments.
#pragma once

#include "device/compiler.hpp"
#include "library/libraries.hpp"

namespace ndgpu::gpu {

std::unique_ptr<Backend> make_backend(GpuDriver& driver, Compiler& compiler, StreamOrder& order,
                                      library::Libraries& libraries);

}  // namespace ndgpu::gpu
