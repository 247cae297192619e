// Settings read from environment variables.
#pragma once

#include <optional>
#include <string>

#include "core/numbers.hpp"

namespace ndgpu {

/// Nothing if the variable is unset or empty.
std::optional<std::string> environment_text(const char* name);
/// Throws if the variable holds anything but a whole number, `least` or above.
std::optional<int64_t> environment_number(const char* name, int64_t least);

}  // namespace ndgpu
