// Building messages, and throwing them.
#pragma once

#include <locale>
#include <sstream>
#include <string>

#include "ndgpu/types.hpp"

namespace ndgpu {

/// The parts, printed one after another in the C locale.
template <class... Parts>
std::string text_of(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, const Parts&... parts) {
  throw Error(kind, text_of(parts...));
}

}  // namespace ndgpu
