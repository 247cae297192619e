// Writes a user's file so that a failure leaves its old contents whole.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "ndgpu/types.hpp"

namespace ndgpu {

/// Makes the concatenation of `parts` the contents of `path`, following symbolic links. A temporary
/// file is renamed over the old one if that changes nothing but the contents. Otherwise, as for a
/// FIFO or a file with several hard links, the file is written in place. Throws a `FileError` whose
/// message opens with `operation`.
NDGPU_API void write_file(std::string_view operation, const std::string& path,
                          std::initializer_list<std::string_view> parts);

}  // namespace ndgpu
