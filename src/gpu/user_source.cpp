// Writes the source around a user's own. Every line of theirs keeps its number, for the compiler's
// messages.
#include "gpu/user_source.hpp"

#include <set>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "gpu/embedded.hpp"
#include "gpu/prelude.hpp"

namespace ndgpu::gpu {
namespace {

std::string_view element_name(DType dtype) {
  return dtype == float16    ? "f16"
         : dtype == bfloat16 ? "bf16"
         : dtype == bool_    ? "bool"
                             : type_name(dtype);
}

/// In a snippet, where values are never in memory.
std::string_view value_name(DType dtype) { return element_name(accumulator(dtype)); }

std::string from_line_one(std::string_view name) { return text_of("\n#line 1 \"", name, "\"\n"); }

Macros dtype_parameters(std::span<const Parameter> parameters, std::span<const DType> dtypes,
                        std::string_view (*name)(DType)) {
  Macros macros;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const std::string& type = parameters[i].type;
    if (!parameters[i].is_generic() ||
        std::ranges::contains(macros, type, &Macros::value_type::first))
      continue;
    const DType wide = accumulator(dtypes[i]);
    macros.insert(macros.end(), {{type, std::string(name(dtypes[i]))},
                                 {type + "_WIDE", std::string(type_name(wide))},
                                 {type + "_FORMULA(name)", text_of("name##_", wide)}});
  }
  return macros;
}

constexpr DType folded_dtypes[] = {int32, uint32, int64, uint64, float32, float64};

bool mentions_any(const Tokenized& source, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return source.mentions(word); });
}

/// The atomic operations and folds over groups that the source uses, for each dtype that has them.
std::string cooperation(const Tokenized& source, Needs& needs, const GpuInfo& gpu) {
  std::string text;
  for (const auto& [op, word] :
       {std::pair{Op::add, "ADD"}, {Op::minimum, "MIN"}, {Op::maximum, "MAX"}}) {
    const bool atomic = source.mentions(text_of("ATOMIC_", word));
    const bool folds =
        op == Op::add ? mentions_any(source, {"GROUP_SUM", "GROUP_SCAN", "GROUP_EXCLUSIVE_SCAN"})
                      : source.mentions(text_of("GROUP_", word));
    for (const DType dtype : folded_dtypes) {
      if ((!atomic && !folds) || (dtype == float64 && (needs.dtypes & member(dtype)) == 0))
        continue;
      needs.dtypes |= member(dtype);
      std::string all;
      const std::string name = text_of("OVERLOADED nd_atomic_", row_of(op).name);
      const char* skeleton =
          itemsize(dtype) == 4 || gpu.has_int64_atomics ? "scatter.h" : "scatter_unavailable.h";
      if (atomic) all += scatter_in("GLOBAL", name, skeleton);
      if (atomic && gpu.dialect == Dialect::opencl) all += scatter_in("LOCAL", name, skeleton);
      if (folds) {
        all += under({{"GROUP_FOLD", text_of("OVERLOADED nd_group_", row_of(op).name)}},
                     embedded_source("group_fold.h"));
      }
      text += under(combining_macros(op, dtype), all);
    }
  }
  return text;
}

/// The kernel's opening, up to and with its brace, then what makes its parameters as they were
/// declared.
std::string opening(const Signature& kernel, std::span<const DType> dtypes, bool folds,
                    bool watched, const GpuInfo& gpu) {
  const bool cuda = gpu.dialect == Dialect::cuda;
  std::string types;
  std::vector<std::string> parameters;
  std::string start = " AWAIT_PREVIOUS_KERNEL; ";
  if (folds)
    start += text_of("GROUP_MEMORY u64 nd_board[", gpu.has_ptx ? 32 : largest_folding_group, "]; ");
  const bool dynamic =
      std::ranges::contains(kernel.parameters, Passing::local, &Parameter::passing);
  if (dynamic && cuda) start += "extern __shared__ uint4 nd_group_memory[]; ";
  for (size_t i = 0; i < dtypes.size(); ++i) {
    const Parameter& it = kernel.parameters[i];
    const char* qualifier = it.constant ? "const " : "";
    const std::string type =
        text_of(qualifier, it.passing == Passing::generator ? "Random" : element_name(dtypes[i]));
    // OpenCL has no parameters of bool.
    const std::string passed =
        it.passing != Passing::generator && dtypes[i] == bool_ ? text_of(qualifier, "Bool") : type;
    if (it.passing == Passing::value || it.passing == Passing::generator) {
      parameters.push_back(text_of(passed, ' ', it.name));
      continue;
    }
    const std::string view = "nd_" + it.name;
    const std::string axes =
        it.rank == 0 ? "" : text_of(", shape[", it.rank, "], strides[", it.rank, ']');
    types += text_of("typedef struct { i64 offset, size", axes, "; } nd_View", i, "; ");
    if (it.passing != Passing::local)
      parameters.push_back(
          text_of("GLOBAL ", passed, it.restricted ? "* RESTRICT" : "*", " nd_buffer", i));
    parameters.push_back(text_of("const nd_View", i, ' ', view));
    const std::string first = text_of("(GLOBAL ", type, "*)nd_buffer", i, " + ", view, ".offset");
    if (it.passing == Passing::local) {
      start += text_of("LOCAL ", type, "* ", it.name, " = (LOCAL ", type, "*)(nd_group_memory + ",
                       view, ".offset); ");
    } else if (it.passing == Passing::pointer) {
      start += text_of("GLOBAL ", type, "* ", it.name, " = ", first, "; ");
    } else {
      start += text_of("const struct { GLOBAL ", type, " *data, *with_", it.rank,
                       it.rank == 1 ? "_index" : "_indices", "; i64 size", axes, "; } ", it.name,
                       " = {", first, ", ", first, ", ", view, ".size");
      for (const char* list : {".shape[", ".strides["}) {
        for (int axis = 0; axis < it.rank; ++axis)
          start += text_of(axis == 0 ? ", {" : ", ", view, list, axis, ']');
        start += '}';
      }
      start += "}; ";
    }
    if (watched) start += text_of("const i32 nd_number_", it.name, " = ", i, "; ");
  }
  if (dynamic && !cuda) parameters.emplace_back("LOCAL uint4* nd_group_memory");
  if (watched) {
    parameters.emplace_back("GLOBAL nd_Report* nd_report");
    start += "nd_Watch nd_own = {nd_report, 0}; nd_Watch* nd_watch = &nd_own; ";
  }
  std::string text =
      text_of(types, cuda ? "extern \"C\" __global__" : "__kernel", " void ", kernel_name, '(');
  for (const std::string& it : parameters) text += (&it == parameters.data() ? "" : ", ") + it;
  return text + ") {" + start;
}

/// What the preamble defines gets a name of the snippet's own, since a kernel may hold several.
Snippet enclose(const SnippetParts& parts, const std::string& function) {
  const Tokenized preamble = tokenize(parts.preamble);
  Macros macros = dtype_parameters(parts.parameters, parts.dtypes, value_name);
  const Tokens& code = preamble.code;
  std::set<std::string_view> defined;
  bool in_value = false;
  for (size_t at = 1; at < code.size(); ++at) {
    const std::string_view name = code[at - 1];
    const bool follows_name = code[at].find_first_of("([{=;,") == 0 && is_identifier(name);
    if (follows_name && !in_value && !name.starts_with("__") && name != "struct" &&
        name != "union" && name != "enum")
      defined.insert(name);
    in_value = code[at] == "=" || (in_value && code[at] != ";" && code[at] != ",");
    if (code[at].find_first_of("([{") == 0) at = closing(code, at);
  }
  for (const std::string_view name : defined)
    macros.emplace_back(name, text_of("SNIPPET(own_", name, ')'));
  std::string text = from_line_one(parts.name + "_preamble") + parts.preamble + '\n' + function;
  for (const std::string_view name : tokenize(text).macros) text += text_of("#undef ", name, '\n');
  return {parts.name, under(macros, text)};
}

}  // namespace

bool folds_groups(std::string_view source) {
  return mentions_any(tokenize(source), {"GROUP_SUM", "GROUP_MIN", "GROUP_MAX", "GROUP_SCAN",
                                         "GROUP_EXCLUSIVE_SCAN"});
}

std::string portable_source(std::string_view source, std::span<const Signature> kernels,
                            std::span<const DType> dtypes, const GpuInfo& gpu, bool watched) {
  std::vector<const Signature*> in_order;
  for (const Signature& it : kernels) in_order.push_back(&it);
  std::ranges::sort(in_order, {}, &Signature::start);
  std::string text;
  size_t done = 0;
  for (const Signature* it : in_order) {
    const bool chosen = it == kernels.data();
    text += source.substr(done, it->start - done);
    done = chosen ? it->body + 1 : it->end;
    text.append(std::ranges::count(source.substr(it->start, done - it->start), '\n'), '\n');
    if (chosen) text += opening(*it, dtypes, folds_groups(source), watched, gpu);
  }
  text = under(dtype_parameters(kernels.front().parameters, dtypes, element_name),
               from_line_one(kernels.front().name) + text.append(source.substr(done)) + '\n');
  Needs needs{.group = largest_folding_group};
  add_needs_of_user(needs, text);
  const std::string shared = cooperation(tokenize(source), needs, gpu);
  return prelude(needs, gpu) + shared + std::string(watched ? embedded_source("watch.h") : "") +
         text;
}

Snippet map_snippet(const SnippetParts& parts, std::span<const Variable> variables,
                    size_t first_output, size_t input_count, std::string_view statements) {
  std::string members;
  std::string parameters;
  std::string locals;
  std::string results;
  std::vector<DType> inputs;
  for (size_t i = 0; i < variables.size(); ++i) {
    const auto& [name, dtype] = variables[i];
    const std::string variable = text_of(value_name(dtype), ' ', name);
    if (i < input_count) inputs.push_back(dtype);
    if (i < input_count) parameters += (i == 0 ? "" : ", ") + variable;
    if (i >= input_count) locals += variable + (is_complex(dtype) ? " = {0, 0}; " : " = 0; ");
    if (i < first_output) continue;
    members += text_of(type_name(accumulator(dtype)), " out", i - first_output, "; ");
    results += name + ", ";
  }
  Snippet snippet =
      enclose(parts, text_of("typedef struct { ", members, "} SNIPPET(Results);\n",
                             "FN SNIPPET(Results) SNIPPET(call)(", parameters, ") {\n", locals,
                             "do {", from_line_one(parts.name), statements, "\n;} while (0);\n",
                             "const SNIPPET(Results) nd_results = {", results,
                             "};\nreturn nd_results;\n}\n"));
  snippet.inputs = std::move(inputs);
  return snippet;
}

Snippet fold_snippet(const SnippetParts& parts, DType dtype, std::string_view expression,
                     bool ordered) {
  const std::string_view type = value_name(dtype);
  Snippet snippet =
      enclose(parts, text_of("FN ", type, " SNIPPET(call)(", type, " a, ", type, " b) { return",
                             from_line_one(parts.name), expression, "\n; }\n"));
  snippet.ordered = ordered;
  return snippet;
}

std::string trial_source(const Snippet& snippet, const GpuInfo& gpu) {
  Needs needs{.group = usual_group, .snippets = {&snippet}};
  add_needs_of_user(needs, snippet.text);
  return text_of(prelude(needs, gpu), "KERNEL ", kernel_name, "(GLOBAL i32* unused) {}\n");
}

}  // namespace ndgpu::gpu
