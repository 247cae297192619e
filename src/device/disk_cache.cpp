// Compiled kernels kept between runs. A file holds a checksum of the value, the whole key, then the
// value, so that neither damage nor a clash of file names can yield the wrong kernel.
#include "device/disk_cache.hpp"

#include <algorithm>
#include <vector>

#include "core/environment.hpp"
#include "core/error.hpp"
#include "core/file.hpp"
#include "core/lru_cache.hpp"
#include "driver/host/system.hpp"

namespace ndgpu {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".ndgpu-kernel";

std::string header(std::string_view key, std::string_view value) {
  std::string bytes;
  append_key(bytes, std::hash<std::string_view>{}(value));
  append_key(bytes, key.size());
  return bytes.append(key);
}

}  // namespace

fs::path DiskCache::default_folder() {
  if (const auto folder = environment_text("NDGPU_CACHE_DIR")) return *folder;
  if (const auto folder = environment_text("XDG_CACHE_HOME")) return fs::path(*folder) / "ndgpu";
  if (const auto folder = environment_text("HOME")) return fs::path(*folder) / ".cache" / "ndgpu";
  return {};
}

fs::path DiskCache::path_of(std::string_view key) const {
  return folder_ / text_of(std::hex, std::hash<std::string_view>{}(key), extension);
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  if (folder_.empty()) return {};
  const fs::path path = path_of(key);
  const std::string contents = read_own_file(path.c_str());
  const std::string_view bytes = contents;
  const size_t start = 2 * sizeof(size_t) + key.size();
  if (bytes.size() <= start || !bytes.starts_with(header(key, bytes.substr(start)))) return {};
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return std::string(bytes.substr(start));
}

void DiskCache::store(std::string_view key, std::string_view value) {
  if (folder_.empty()) return;
  try {
    if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
    replace_file(path_of(key), {header(key, value), value},
                 fs::perms::owner_read | fs::perms::owner_write);
    allowance_ -= std::ssize(key) + std::ssize(value);
    if (allowance_ < 0) {
      allowance_ = capacity_ / 64;
      evict();
    }
  } catch (const std::system_error&) {
    // A read-only or full disk costs a compile next time, and nothing else.
    return;
  }
}

/// Removes the least recently used kernels, down to what leaves room for 16 processes' allowances.
void DiskCache::evict() const {
  struct File {
    fs::file_time_type used;
    int64_t bytes;
    fs::path path;
  };
  std::vector<File> files;
  for (const auto& file : fs::directory_iterator(folder_)) {
    if (file.path().extension() != extension) continue;
    std::error_code gone;  // Another process may be removing them too.
    const auto used = file.last_write_time(gone);
    const auto bytes = static_cast<int64_t>(file.file_size(gone));
    if (!gone) files.push_back({used, bytes, file.path()});
  }
  std::ranges::sort(files, std::greater{}, &File::used);
  int64_t total = 0;
  for (const File& file : files) {
    total += file.bytes;
    std::error_code ignored;
    if (total > capacity_ - capacity_ / 4) fs::remove(file.path, ignored);
  }
}

}  // namespace ndgpu
