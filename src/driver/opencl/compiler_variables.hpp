// The environment variables through which OpenCL drivers take compiler options.
#pragma once

#include <string>

namespace ndgpu::opencl {

/// A sorted `NAME=value` line for each one that is set, for use in the key of a cache.
std::string list_compiler_variables();

}  // namespace ndgpu::opencl
