// Splits a user's source into tokens.
#include "gpu/tokens.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace ndgpu::gpu {
namespace {

bool is_digit(char it) { return it >= '0' && it <= '9'; }
bool is_letter(char it) {
  return (it >= 'a' && it <= 'z') || (it >= 'A' && it <= 'Z') || it == '_' || is_digit(it);
}

size_t length_of_first(std::string_view rest) {
  const auto through = [&](std::string_view end, size_t kept) {
    const size_t found = rest.find(end, 2);
    return found == std::string_view::npos ? rest.size() : found + kept;
  };
  if (rest.starts_with("//")) return through("\n", 0);
  if (rest.starts_with("/*")) return through("*/", 2);
  if (rest.starts_with("\\\n")) return 2;
  if (is_letter(rest[0])) return std::ranges::find_if_not(rest, is_letter) - rest.begin();
  if (rest[0] != '"' && rest[0] != '\'') return 1;
  size_t at = 1;
  while (at < rest.size() && rest[at] != rest[0] && rest[at] != '\n')
    at += rest[at] == '\\' ? 2 : 1;
  return at < rest.size() && rest[at] == rest[0] ? at + 1 : 1;
}

}  // namespace

Tokenized tokenize(std::string_view text) {
  Tokenized it;
  bool in_directive = false;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, length_of_first(text));
    text.remove_prefix(token.size());
    in_directive = token == "#" || (in_directive && token != "\n");
    const bool blank = static_cast<unsigned char>(token[0]) <= ' ' || token == "\\\n";
    if (blank || token.starts_with("//") || token.starts_with("/*")) continue;
    if (in_directive && it.directives.size() >= 2 && it.directives.back() == "define" &&
        it.directives.end()[-2] == "#") {
      it.macros.push_back(token);
    }
    (in_directive ? it.directives : it.code).push_back(token);
  }
  return it;
}

bool Tokenized::mentions(std::string_view word) const {
  return std::ranges::count(code, word) + std::ranges::count(directives, word) != 0;
}

bool is_identifier(std::string_view word) {
  return !word.empty() && !is_digit(word[0]) && std::ranges::all_of(word, is_letter);
}

size_t closing(std::span<const std::string_view> tokens, size_t open) {
  int depth = 0;
  for (size_t at = open; at < tokens.size(); ++at) {
    depth += tokens[at] == "(" || tokens[at] == "[" || tokens[at] == "{" ? 1 : 0;
    depth -= tokens[at] == ")" || tokens[at] == "]" || tokens[at] == "}" ? 1 : 0;
    if (depth == 0) return at;
  }
  return tokens.size();
}

std::string clean_text(std::string_view operation, std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  while (text.ends_with('\0')) text.remove_suffix(1);
  if (text.contains('\0'))
    fail(ErrorKind::value, operation,
         ": the source has a zero byte; if it is UTF-16, save it as UTF-8");
  std::string clean;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) != "\r\n") clean += text[at] == '\r' ? '\n' : text[at];
  }
  return clean;
}

}  // namespace ndgpu::gpu
