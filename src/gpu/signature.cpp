// Finds the kernels in a source, and reads their parameters.
#include "gpu/signature.hpp"

#include <charconv>

#include "core/error.hpp"
#include "gpu/prelude.hpp"

namespace ndgpu::gpu {
namespace {

using Words = std::span<const std::string_view>;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, word);
}

std::string spelt(Words words) {
  std::string text;
  for (const std::string_view word : words) text.append(text.empty() ? "" : " ").append(word);
  return text;
}

Parameter read_ptx_parameter(Words words) {
  // `.param .u64 .ptr .align 8 name`; a struct is `.b8 name[size]`.
  Parameter it{std::string(words.back()), "a struct"};
  for (const std::string_view word : words.first(words.back() == "]" ? 0 : words.size() - 1)) {
    const std::string type = word.starts_with('s') || word.starts_with('b')
                                 ? text_of('i', word.substr(1))
                                 : std::string(word);
    if (const auto dtype = word == "f32" ? float32 : word == "f64" ? float64 : dtype_named(type)) {
      it.type = word;
      it.dtype = dtype;
      it.passing = is_among(word, {"u64", "b64", "s64"}) ? Passing::word : Passing::value;
    }
  }
  return it;
}

Parameter read_parameter(std::string_view kernel, Words words) {
  Parameter it;
  Tokens type;
  int stars = 0;
  bool local = false;
  const std::string whole = spelt(words);
  if (words.size() > 2 && words.back() == "]" && words.end()[-2] == "[") {
    words = words.first(words.size() - 2);
    stars = 1;
  }
  if (words.size() < 2 || !is_identifier(words.back()))
    fail(ErrorKind::value, kernel, ": the parameter '", whole, "' needs a type and a name");
  it.name = words.back();
  bool starred = false;
  for (const std::string_view word : words.first(words.size() - 1)) {
    if (word == "*") {
      stars += 1;
      starred = true;
    } else if (is_among(word, {"const", "__constant", "constant"})) {
      it.constant |= !starred;
    } else if (is_among(word, {"RESTRICT", "restrict", "__restrict", "__restrict__"})) {
      it.restricted = true;
    } else if (is_among(word, {"LOCAL", "__local", "local"})) {
      local = true;
    } else if (!is_among(word, {"GLOBAL", "__global", "global", "volatile", "__private"})) {
      type.push_back(word);
    }
  }
  if (!type.empty() && type.front() == "ARRAY") {
    const std::string_view rank = type.size() >= 6 && type.end()[-3] == "," ? type.end()[-2] : "";
    std::from_chars(rank.begin(), rank.end(), it.rank);
    if (it.rank < 1 || it.rank > max_rank || stars != 0)
      fail(ErrorKind::value, kernel, ": '", whole, "' should be like 'ARRAY(float, 2) x'");
    type = {type.begin() + 2, type.end() - 3};
  }
  it.type = spelt(type) + (stars > 1 ? "*" : "");
  it.dtype = dtype_named(it.type);
  it.passing = it.rank != 0          ? Passing::strided
               : stars != 0          ? (local ? Passing::local : Passing::pointer)
               : it.type == "Random" ? Passing::generator
                                     : Passing::value;
  return it;
}

std::vector<Parameter> read_list(std::string_view kernel, Words words, bool ptx) {
  std::vector<Parameter> parameters;
  if (words.empty() || (words.size() == 1 && words[0] == "void")) return parameters;
  for (size_t first = 0, at = 0; at <= words.size(); ++at) {
    if (at < words.size() && words[at] == "(") at = std::min(closing(words, at), words.size() - 1);
    if (at < words.size() && words[at] != ",") continue;
    const Words one = words.subspan(first, at - first);
    parameters.push_back(ptx && !one.empty() ? read_ptx_parameter(one)
                                             : read_parameter(kernel, one));
    first = at + 1;
  }
  return parameters;
}

bool opens_kernel(Words code, size_t at, Language language) {
  switch (language) {
    case Language::portable: return code[at] == "KERNEL";
    case Language::cuda: return code[at] == "__global__";
    case Language::ptx: return code[at] == "entry" && at > 0 && code[at - 1] == ".";
    default: return code[at] == "__kernel" || code[at] == "kernel";
  }
}

}  // namespace

std::optional<DType> dtype_named(std::string_view type) {
  // clang-format off
  static const std::pair<std::string_view, DType> others[] = {
      {"f16", float16}, {"half", float16}, {"__half", float16},
      {"bf16", bfloat16}, {"__nv_bfloat16", bfloat16},
      {"char", int8}, {"signed char", int8}, {"short", int16}, {"int", int32}, {"long", int64},
      {"long int", int64}, {"long long", int64}, {"long long int", int64}, {"ptrdiff_t", int64},
      {"uchar", uint8}, {"unsigned char", uint8}, {"ushort", uint16}, {"unsigned short", uint16},
      {"uint", uint32}, {"unsigned", uint32}, {"unsigned int", uint32}, {"ulong", uint64},
      {"unsigned long", uint64}, {"unsigned long long", uint64}, {"unsigned long long int", uint64},
      {"size_t", uint64}};
  // clang-format on
  for (const auto& [name, dtype] : others) {
    if (name == type) return dtype;
  }
  if (type.ends_with("_t")) type.remove_suffix(2);
  for (int number = 0; number < dtype_count; ++number) {
    const auto dtype = static_cast<DType>(number);
    if (type == type_name(dtype) || type == name_of(dtype)) return dtype;
  }
  return {};
}

std::vector<Parameter> read_parameters(std::string_view kernel, std::string_view list) {
  return read_list(kernel, tokenize(list).code, false);
}

std::vector<Signature> find_kernels(std::string_view source, Language language,
                                    std::string_view name) {
  const Tokens code = tokenize(source).code;
  const auto place = [&](size_t at) {
    return static_cast<size_t>(code[at].data() - source.data());
  };
  std::vector<Signature> kernels;
  Words list;
  std::string names;
  for (size_t at = 0; at < code.size(); ++at) {
    if (!opens_kernel(code, at, language)) continue;
    size_t open = at + 1;
    for (; open < code.size() && !is_among(code[open], {";", "{"}); ++open) {
      if (code[open] != "(") continue;
      if (!is_among(code[open - 1], {"__launch_bounds__", "__attribute__", "__cluster_dims__"}))
        break;
      open = closing(code, open);
    }
    if (open >= code.size() || code[open] != "(") continue;
    const size_t close = closing(code, open);
    size_t brace = close;
    while (brace < code.size() && !is_among(code[brace], {";", "{"})) ++brace;
    if (brace == code.size() || code[brace] != "{") continue;
    const size_t last = std::min(closing(code, brace), code.size() - 1);
    kernels.push_back({std::string(code[open - 1]), {}, place(at), place(brace), place(last) + 1});
    names += text_of(names.empty() ? "" : ", ", code[open - 1]);
    if (name.empty() || code[open - 1] == name) {
      std::swap(kernels.front(), kernels.back());
      list = Words(code).subspan(open + 1, close - open - 1);
    }
    at = last;
  }
  if (kernels.empty()) {
    constexpr const char* openings[] = {"KERNEL", "__global__", ".entry", "__kernel"};
    fail(ErrorKind::value, "Kernel: the source defines nothing with ",
         openings[static_cast<int>(language)], "; is it in another language?");
  }
  if (name.empty() ? kernels.size() > 1 : kernels.front().name != name)
    fail(ErrorKind::value, "Kernel: give one of these names: ", names);
  kernels.front().parameters = read_list(kernels.front().name, list, language == Language::ptx);
  return kernels;
}

}  // namespace ndgpu::gpu
