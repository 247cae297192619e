// Checking mode's changes to a user's kernel, and what that then reports.
#pragma once

#include <array>
#include <set>

#include "gpu/signature.hpp"

namespace ndgpu::gpu {

/// skeletons/watch.h declares the same struct. A watched kernel takes a pointer to one, last.
struct Report {
  static constexpr int64_t out_of_bounds = 1, assertion = 2, runaway = 3, stray_read = 4,
                           stray_write = 5;

  int64_t claimed = 0;
  /// Whether `printf` does nothing.
  int64_t quiet = 0;
  int64_t loop_limit = 0;
  int64_t fault = 0;
  int64_t line = 0;
  /// An index into `WatchSummary::names`.
  int64_t parameter = 0;
  /// -1 for an index into the whole array.
  int64_t axis = 0;
  int64_t index = 0;
  int64_t size = 0;
  std::array<int64_t, 3> item{};
};

/// The source with a check in each loop, and in each access to memory that the first kernel makes
/// through an array or a pointer whose bounds are known. Every line stays where it is.
std::string watched_source(std::string_view source, std::span<const Signature> kernels);

struct WatchSummary {
  /// The kernel's parameters, then the other variables that a report can name.
  std::vector<std::string> names;
  /// The lines that access memory with no check, counted from 1.
  std::set<int64_t> unchecked_lines;
};
WatchSummary summarize_watch(std::string_view source, std::span<const Signature> kernels);

}  // namespace ndgpu::gpu
