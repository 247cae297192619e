// Turns what users write in the portable dialect into whole sources, and into snippets.
#pragma once

#include "driver/gpu_driver.hpp"
#include "gpu/signature.hpp"
#include "ir/snippet.hpp"

namespace ndgpu::gpu {

/// The most work items that `GROUP_SUM` and its like allow for.
inline constexpr int64_t largest_folding_group = 1024;
bool folds_groups(std::string_view source);

/// The source of the first of `kernels`, whose parameters have these dtypes. It takes a buffer and
/// a struct of int64 for each array: its offset, its size, and for a strided one its shape and
/// strides. For group memory it takes a place and a size, in a block that on OpenCL comes last.
std::string portable_source(std::string_view source, std::span<const Signature> kernels,
                            std::span<const DType> dtypes, const GpuInfo& gpu, bool watched);

/// What the snippets of one kernel share. The parameters settle its dtype parameters.
struct SnippetParts {
  std::string name;
  std::string preamble;
  std::span<const Parameter> parameters;
  std::span<const DType> dtypes;
};
using Variable = std::pair<std::string, DType>;
/// A map. It is passed the first `input_count` variables, and the others start from zero.
Snippet map_snippet(const SnippetParts& parts, std::span<const Variable> variables,
                    size_t first_output, size_t input_count, std::string_view statements);
/// A fold, by an expression of `a` and `b`.
Snippet fold_snippet(const SnippetParts& parts, DType dtype, std::string_view expression,
                     bool ordered);
/// A source that compiles exactly if the snippet does.
std::string trial_source(const Snippet& snippet, const GpuInfo& gpu);

}  // namespace ndgpu::gpu
