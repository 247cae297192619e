// The source that comes before a kernel: the dialect's words, and formulas for the dtypes it uses.
#pragma once

#include <string>

#include "gpu/schedule.hpp"

namespace ndgpu::gpu {

/// The type of one element in generated code.
std::string_view type_name(DType dtype);
/// The generated name of a formula, such as `add_float32`.
std::string formula_name(std::string_view formula, DType dtype);

constexpr Mask member(DType dtype) { return bit(static_cast<int>(dtype)); }

/// What a kernel counts on from the text before it.
struct Needs {
  /// The dtypes that it computes in, and those that its work items pass to each other.
  Mask dtypes = 0;
  Mask exchanged = 0;
  /// The dtypes in which it calls special functions, Bessel functions, and random ones.
  Mask special = 0;
  Mask bessel = 0;
  Mask random = 0;
  /// The operation and dtype of a scatter that combines values with its target's.
  std::optional<std::pair<Op, DType>> scatter;
  /// The same of a scan that looks back.
  std::optional<std::pair<Op, DType>> look_back;
  /// As in `Schedule`.
  int group = 0;
  bool full_groups = false;
  bool holds_rows = false;
  bool tallies = false;
  bool scatters_serially = false;
  /// Whether it holds a user's code, and so has the whole dialect.
  bool dialect = false;
  std::vector<const Snippet*> snippets{};
};

using Macros = std::vector<std::pair<std::string, std::string>>;
/// `text`, with these defined only for its length.
std::string under(const Macros& macros, std::string_view text);
/// What skeletons/scatter.h and its like need to know, to combine values.
Macros combining_macros(Op op, DType dtype);
/// Defines the function `name` of a scatter skeleton, for the address space "GLOBAL" or "LOCAL".
std::string scatter_in(std::string_view space, std::string_view name,
                       std::string_view skeleton = "scatter.h");
/// The generated name of something that a kernel's snippet defines.
std::string snippet_name(int number, std::string_view name);

/// Defines T, F and KERNEL_NAME for a skeleton that is a whole kernel.
std::string dtype_macros(DType dtype);

Needs needs_of(const KernelIr& kernel, const Schedule& schedule);
/// Adds the dtypes and formulas that a user's text names.
void add_needs_of_user(Needs& needs, std::string_view text);
std::string prelude(const Needs& needs, const GpuInfo& gpu);

}  // namespace ndgpu::gpu
