// Turns kernel sources into functions, from the disk cache where it can.
#pragma once

#include <mutex>
#include <span>

#include "core/lru_cache.hpp"
#include "device/counters.hpp"
#include "device/disk_cache.hpp"
#include "device/observer.hpp"
#include "driver/gpu_driver.hpp"

namespace ndgpu {

class Compiler {
 public:
  Compiler(GpuDriver& driver, StreamOrder& order, Counters& counters)
      : driver_(driver), order_(order), counters_(counters) {}

  /// One function for each source. They compile side by side.
  std::vector<std::unique_ptr<GpuFunction>> build(std::span<const std::string> sources);
  /// A user's program, which is kept in memory too. Any thread may ask.
  std::shared_ptr<GpuFunction> get(const Program& program, std::string_view name);

 private:
  std::string key_of(const Program& program) const;
  std::unique_ptr<GpuFunction> build(const Program& program);

  GpuDriver& driver_;
  StreamOrder& order_;
  Counters& counters_;
  DiskCache disk_;
  std::mutex mutex_;
  LruCache<std::shared_ptr<GpuFunction>> programs_{256};
};

}  // namespace ndgpu
