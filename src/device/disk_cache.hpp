// Compiled kernels kept between runs. It is only ever a short cut: any failure is a miss.
#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/numbers.hpp"

namespace ndgpu {

/// Safe for any number of threads and processes.
class DiskCache {
 public:
  /// `NDGPU_CACHE_DIR`, else "ndgpu" in the user's cache folder; empty if there is no such thing.
  static std::filesystem::path default_folder();

  /// With an empty `folder`, nothing is kept.
  explicit DiskCache(std::filesystem::path folder = default_folder(), int64_t capacity = 512 << 20)
      : folder_(std::move(folder)), capacity_(capacity) {}

  std::optional<std::string> find(std::string_view key) const;
  void store(std::string_view key, std::string_view value);

 private:
  std::filesystem::path path_of(std::string_view key) const;
  void evict() const;

  std::filesystem::path folder_;
  int64_t capacity_;
  /// The bytes that may be stored before the folder's size is checked again.
  std::atomic<int64_t> allowance_ = 0;
};

}  // namespace ndgpu
