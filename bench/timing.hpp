// How the benchmarks in C++ are timed.
#pragma once

#include <chrono>

#include "ndgpu/ndgpu.hpp"

/// The median of five batches that each end in a wait.
template <class Call, class Wait = void (*)()>
double microseconds(int calls, const Call& call, const Wait& wait = ndgpu::synchronize) {
  std::array<double, 6> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) call();
    wait();
    time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
               .count() /
           calls;
  }
  std::sort(times.begin() + 1, times.end());  // The first batch compiles.
  return times[3];
}
