// The text of the formulas and skeletons, which the build copies into the library.
#pragma once

#include <string_view>

namespace ndgpu::gpu {

/// By file name, without the folder.
std::string_view embedded_source(std::string_view name);

}  // namespace ndgpu::gpu
