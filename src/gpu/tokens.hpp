// Splits a user's C, CUDA or PTX into words and marks, as far as finding names and brackets needs.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/numbers.hpp"

namespace ndgpu::gpu {

/// Each is a view of the text: a word, a quoted string, or one other character.
using Tokens = std::vector<std::string_view>;

struct Tokenized {
  /// Comments and the preprocessor's lines are left out.
  Tokens code;
  Tokens directives;
  /// The names that it `#define`s.
  Tokens macros;

  /// Whether a word stands in the code or a directive.
  bool mentions(std::string_view word) const;
};

Tokenized tokenize(std::string_view text);
bool is_identifier(std::string_view word);
/// The position of the bracket that closes the one at `open`; `tokens.size()` if none does.
size_t closing(std::span<const std::string_view> tokens, size_t open);
/// A user's text with no byte order mark and Unix's line ends. Throws if it holds a zero byte.
std::string clean_text(std::string_view operation, std::string_view text);

}  // namespace ndgpu::gpu
