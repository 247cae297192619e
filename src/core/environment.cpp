// Settings read from environment variables.
#include "core/environment.hpp"

#include <charconv>
#include <cstdlib>

#include "core/error.hpp"

namespace ndgpu {

std::optional<std::string> environment_text(const char* name) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') return {};
  return text;
}

std::optional<int64_t> environment_number(const char* name, int64_t least) {
  const auto text = environment_text(name);
  if (!text) return {};
  int64_t number = 0;
  const char* end = text->data() + text->size();
  const auto [stop, status] = std::from_chars(text->data(), end, number);
  if (status != std::errc{} || stop != end || number < least) {
    fail(ErrorKind::value, name, ": '", *text, "' is not a whole number of at least ", least);
  }
  return number;
}

}  // namespace ndgpu
