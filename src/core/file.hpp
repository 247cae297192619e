// Replacing a file so that readers see the old contents or the new, never a part.
#pragma once

#include <filesystem>

#include "ndgpu/files.hpp"

namespace ndgpu {

/// Writes `parts` to a file beside `path` and renames it over `path`, even if that is a symbolic
/// link. Throws `std::system_error`.
void replace_file(const std::filesystem::path& path, std::initializer_list<std::string_view> parts,
                  std::filesystem::perms permissions);

void check_path(std::string_view operation, const std::string& path);

}  // namespace ndgpu
