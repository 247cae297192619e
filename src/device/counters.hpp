// What one device has done, for `stats`.
#pragma once

#include <atomic>

#include "core/numbers.hpp"

namespace ndgpu {

struct Counters {
  std::atomic<int64_t> launches = 0;
  std::atomic<int64_t> compiles = 0;
  std::atomic<int64_t> disk_hits = 0;
};

}  // namespace ndgpu
