// Finds the libraries of NVIDIA's toolkit.
#pragma once

#include "driver/shared_library.hpp"

namespace ndgpu::cuda {

/// Looks at copies already loaded, NVIDIA's wheels for this version of CUDA, then the system's.
/// Before version 13, each wheel has a folder of its own, named `wheel`.
std::optional<SharedLibrary> open_toolkit_library(const std::string& file, const std::string& wheel,
                                                  int major);
/// A file of CUDA's runtime, such as "include/cuda_fp16.h", from the wheels or the toolkit that
/// `libraries` is a folder of.
std::optional<std::filesystem::path> find_toolkit_file(const std::filesystem::path& libraries,
                                                       const char* name);

}  // namespace ndgpu::cuda
