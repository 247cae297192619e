// The source that comes before a kernel. It includes no header, since parsing one would take longer
// than compiling the kernel.
#include "gpu/prelude.hpp"

#include <format>
#include <utility>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "gpu/embedded.hpp"
#include "gpu/tokens.hpp"

namespace ndgpu::gpu {
namespace {

void add_limits(Macros& macros, DType real) {
  const bool single = real == float32;
  macros.emplace_back("LARGEST", single ? "3.402823466e+38f" : "1.7976931348623157e+308");
  macros.emplace_back("EPSILON", single ? "1.1920928955078125e-7f" : "2.220446049250313e-16");
  macros.emplace_back("EXP_LIMIT", single ? "88.0f" : "709.0");
}

/// The formula files of `dtype`'s family, under the macros that src/ir/formulas/README.md lists.
std::string formulas(DType dtype, const Needs& needs, const GpuInfo& gpu) {
  const auto among = [&](Mask dtypes) { return (dtypes & member(dtype)) != 0; };
  std::string text;
  Macros macros{{"T", std::string(type_name(dtype))}, {"F(name)", text_of("name##_", dtype)}};
  std::vector<std::string_view> files;
  if (dtype == bool_) {
    files = {"ordered.h", "exact.h", "boolean.h"};
  } else if (is_integer(dtype)) {
    files = {"ordered.h", "exact.h", "integer.h"};
    if (among(needs.random)) files.emplace_back("random_bits.h");
    macros.emplace_back("U", itemsize(dtype) == 8 ? "u64" : "u32");
    macros.emplace_back("BITS", text_of(8 * itemsize(dtype)));
    macros.emplace_back("SIGNED", kind_of(dtype) == Kind::signed_integer ? "1" : "0");
  } else if (is_half(dtype)) {
    files = {"half.h"};
    macros.emplace_back("INFINITY_BITS", dtype == float16 ? "0x7c00" : "0x7f80");
  } else if (is_complex(dtype)) {
    files = {"complex.h", "complex_math.h"};
    const std::string_view part = type_name(part_of(dtype));
    text = std::format("typedef COMPLEX_OF({}, {}) {};\n", part, itemsize(dtype), name_of(dtype));
    macros.emplace_back("R", part);
    macros.emplace_back("P(name)", text_of("name##_", part_of(dtype)));
  } else {
    files = {"ordered.h", "real.h"};
    if (among(needs.special | needs.random)) files.insert(files.end(), {"series.h", "special.h"});
    if (among(needs.bessel)) files.insert(files.end(), {"bessel_series.h", "bessel.h"});
    if (among(needs.random)) files.emplace_back("random_real.h");
    macros.emplace_back("PI", dtype == float32 ? "3.14159265359f" : "3.141592653589793");
    macros.emplace_back("U", dtype == float32 ? "u32" : "u64");
    macros.emplace_back("bits_of", dtype == float32 ? "float_bits" : "double_bits");
    macros.emplace_back("INFINITE", "((T)bits_float(0x7f800000u))");
    macros.emplace_back("NOT_A_NUMBER", "((T)bits_float(0x7fc00000u))");
    if (dtype == float32 && !gpu.rounds_division) macros.emplace_back("SOFTWARE_ROUNDING", "1");
    if (gpu.has_ptx && dtype == float32) {
      macros.emplace_back("sin(a)", "quick_sine(a, 0)");
      macros.emplace_back("cos(a)", "quick_sine(a, 1)");
      macros.emplace_back("atan2(a, b)", "quick_atan2(a, b)");
    } else if (gpu.has_ptx) {
      macros.emplace_back("exp(a)", "quick_exp(a)");
    }
  }
  if (is_inexact(dtype) && !is_half(dtype)) add_limits(macros, part_of(dtype));
  if (among(needs.exchanged)) files.emplace_back("exchange.h");

  std::string all;
  for (const std::string_view file : files) all += embedded_source(file);
  return text + under(macros, all);
}

std::string_view choose_scatter_skeleton(DType dtype, const Needs& needs, const GpuInfo& gpu) {
  const int bytes = itemsize(dtype);
  if (needs.scatters_serially) return "scatter_serial.h";
  if (bytes < 4) return "scatter_narrow.h";
  return bytes == 8 && !gpu.has_int64_atomics ? "scatter_carry.h" : "scatter.h";
}

}  // namespace

std::string under(const Macros& macros, std::string_view text) {
  std::string whole;
  for (const auto& [name, value] : macros) whole += text_of("#define ", name, ' ', value, '\n');
  whole += text;
  for (const auto& [name, value] : macros)
    whole += text_of("#undef ", name.substr(0, name.find('(')), '\n');
  return whole;
}

Macros combining_macros(Op op, DType dtype) {
  const std::string combined =
      is_half(dtype) ? std::format("narrow_{0}({1}(widen_{0}(a), widen_{0}(b)))", name_of(dtype),
                                   formula_name(row_of(op).name, float32))
                     : formula_name(row_of(op).name, dtype) + "(a, b)";
  return {{"T", std::string(type_name(dtype))},
          {"BITS", text_of(8 * itemsize(dtype))},
          {"COMBINE(a, b)", combined},
          {"ADDS", text_of(op == Op::add && !is_complex(dtype))},
          {"INTEGER", text_of(is_integer(dtype))}};
}

std::string scatter_in(std::string_view space, std::string_view name, std::string_view skeleton) {
  return under({{"SPACE", std::string(space)},
                {"PTX_SPACE", space == "LOCAL" ? "\".shared\"" : "\".global\""},
                {"SCATTER", std::string(name)}},
               embedded_source(skeleton));
}

std::string snippet_name(int number, std::string_view name) {
  return text_of("snippet", number, '_', name);
}

std::string_view type_name(DType dtype) {
  static constexpr std::string_view names[dtype_count] = {
      "Bool", "i8",  "i16", "i32",   "i64",    "u8",        "u16",       "u32",
      "u64",  "u16", "u16", "float", "double", "complex64", "complex128"};
  return names[static_cast<int>(dtype)];
}

std::string formula_name(std::string_view formula, DType dtype) {
  return std::string(formula).append("_").append(name_of(dtype));
}

std::string dtype_macros(DType dtype) {
  return text_of("#define T ", type_name(dtype), "\n#define F(name) name##_", dtype,
                 "\n#define KERNEL_NAME ", kernel_name, '\n');
}

Needs needs_of(const KernelIr& kernel, const Schedule& schedule) {
  Needs needs{.group = schedule.group,
              .full_groups = schedule.full_groups,
              .holds_rows = schedule.holds_rows,
              .tallies = schedule.tallies,
              .scatters_serially = schedule.scatters_serially};
  for (const Value& value : kernel.values) {
    needs.dtypes |= member(value.dtype) | member(part_of(value.dtype));
    if (row_of(value.op).rule == TypeRule::special) needs.special |= member(value.dtype);
    if (is_bessel(value.op)) needs.bessel |= member(value.dtype);
    if (row_of(value.op).rule == TypeRule::random) needs.random |= member(value.dtype);
    if (value.kind != ValueKind::reduce || kernel.scopes[value.source].kind != ScopeKind::pass)
      continue;
    if (schedule.tiling) continue;
    if (schedule.looks_back) needs.look_back = {value.op, value.dtype};
    needs.exchanged |=
        member(value.dtype) | (is_ranking(value.op) ? member(int32) | member(int64) : 0);
  }
  for (const Store& store : kernel.stores) {
    if (store.displacement == none || static_cast<Op>(store.op) == Op::copy) continue;
    const DType dtype = kernel.operands[store.operand].dtype;
    needs.scatter = {static_cast<Op>(store.op), dtype};
    if (is_half(dtype)) needs.dtypes |= member(float32);
  }
  needs.snippets = kernel.snippets;
  for (const Snippet* snippet : kernel.snippets) add_needs_of_user(needs, snippet->text);
  return needs;
}

void add_needs_of_user(Needs& needs, std::string_view text) {
  const Tokenized source = tokenize(text);
  needs.dialect = true;
  Mask named = member(float32);
  bool special = false;
  bool bessel = false;
  for (const Tokens* words : {&source.code, &source.directives}) {
    for (const std::string_view word : *words) {
      for (int number = 0; number < dtype_count; ++number) {
        const auto dtype = static_cast<DType>(number);
        if (word.ends_with(name_of(dtype)) ||
            (is_inexact(dtype) && word.ends_with(type_name(dtype))))
          named |= member(dtype) | member(part_of(dtype));
      }
      const auto* row =
          std::ranges::find(op_rows, word.substr(0, word.rfind("_float")), &OpRow::name);
      if (row == std::end(op_rows)) continue;
      special |= row->rule == TypeRule::special;
      bessel |= is_bessel(static_cast<Op>(row - op_rows));
    }
  }
  needs.dtypes |= named;
  needs.special |= special ? named : 0;
  needs.bessel |= bessel ? named : 0;
}

std::string prelude(const Needs& needs, const GpuInfo& gpu) {
  const Mask used = needs.dtypes | needs.exchanged;
  std::string text = text_of("#define LARGEST_GROUP ", needs.group, '\n');
  if (needs.full_groups) text += "#define FULL_GROUPS\n";
  if (needs.exchanged != 0) text += "#define EXCHANGES\n";
  if (needs.holds_rows) text += "#define HOLDS_ROWS\n";
  if (needs.look_back) text += "#define LOOKS_BACK\n";
  if ((used & member(float64)) != 0) text += "#define HAS_FLOAT64\n";
  if (gpu.has_ptx) text += text_of("#define HAS_PTX ", gpu.capability, '\n');
  text += embedded_source(gpu.dialect == Dialect::cuda ? "cuda.cu" : "opencl.cl");
  text += embedded_source("common.h");
  text += embedded_source("ranking.h");
  if (needs.random != 0 || needs.dialect) text += embedded_source("philox.h");
  if (gpu.has_ptx) text += embedded_source("quick_math.h");
  if (!gpu.rounds_division) text += embedded_source("rounded_math.h");
  if ((used & (member(float16) | member(bfloat16))) != 0 || needs.dialect)
    text += embedded_source("conversions.h");
  if ((used & (member(complex64) | member(complex128))) != 0)
    text += embedded_source("complex_type.h");
  for (const int dtype : Members(used)) {
    text += formulas(static_cast<DType>(dtype), needs, gpu);
  }
  if (needs.dialect) {
    text += embedded_source("dialect.h");
    for (int number = 0; number < dtype_count; ++number) {
      const auto dtype = static_cast<DType>(number);
      if (is_integer(dtype) || (contains(used, number) && is_inexact(dtype) && !is_half(dtype)))
        text += text_of("WIDE_AS_IT_IS(", type_name(dtype), ")\n");
    }
  }
  for (int number = 0; number < std::ssize(needs.snippets); ++number)
    text +=
        under({{"SNIPPET(name)", snippet_name(number, "##name")}}, needs.snippets[number]->text);
  if (needs.look_back) {
    const auto [op, dtype] = *needs.look_back;
    text += text_of("#define Total ", type_name(dtype), "\n#define JOIN ",
                    formula_name(row_of(op).name, dtype), "\n#define EXCHANGE ",
                    formula_name("exchange", dtype), '\n', embedded_source("look_back.h"));
  }
  if (needs.scatter) {
    const auto [op, dtype] = *needs.scatter;
    for (const auto& [name, value] : combining_macros(op, dtype))
      text += text_of("#define ", name, ' ', value, '\n');
    const std::string_view skeleton = choose_scatter_skeleton(dtype, needs, gpu);
    text += scatter_in("GLOBAL", "scatter", skeleton);
    if (needs.tallies)
      text += scatter_in("LOCAL", "scatter_in_group", skeleton).append(embedded_source("tally.h"));
  }
  return text;
}

}  // namespace ndgpu::gpu
