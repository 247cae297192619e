// What the callers of OpenBLAS's two interfaces share.
#pragma once

#include "driver/fork.hpp"
#include "driver/host/thread_pool.hpp"
#include "library/packages.hpp"

namespace ndgpu::library {

/// SciPy's build, which the wheel bundles, puts this before every name.
inline std::string prefix_in(const SharedLibrary& library) {
  return library.symbol("scipy_dgesdd_") != nullptr ? "scipy_" : "";
}

/// The multiplications above which OpenBLAS starts threads of its own.
inline constexpr int64_t threaded_work = 1 << 18;

/// Calls `task` for each number below `count`, on ndgpu's threads if each is too small for
/// OpenBLAS to start its own.
template <class Task>
void for_each_matrix(int64_t count, int64_t work, const Task& task) {
  constexpr int64_t most_callers = 32;
  const int64_t tasks = work > threaded_work
                            ? 1
                            : std::clamp<int64_t>(count * (work + 512) / threaded_work, 1,
                                                  std::min(count, most_callers));
  const ThreadedLibraryCall call;
  parallel_for_allocating(tasks, [&](int64_t piece) {
    for (int64_t i = piece * count / tasks; i < (piece + 1) * count / tasks; ++i) task(i);
  });
}

}  // namespace ndgpu::library
