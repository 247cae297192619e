// The caches stay under their caps, and give up what was used longest ago.
#include <gtest/gtest.h>

#include <fstream>
#include <set>

#include "core/lru_cache.hpp"
#include "device/disk_cache.hpp"
#include "driver/cuda/upload_ring.hpp"

namespace ndgpu {
namespace {

namespace fs = std::filesystem;

TEST(LruCache, ForgetsWhatWasUsedLongestAgo) {
  LruCache<int> cache(2);
  cache.insert("a", 1);
  cache.insert("b", 2);
  EXPECT_EQ(*cache.find("a"), 1);
  cache.insert("c", 3);
  EXPECT_EQ(cache.find("b"), nullptr);
  EXPECT_NE(cache.find("a"), nullptr);
}

TEST(DiskCache, StaysUnderItsCapAndLeavesOtherFilesAlone) {
  const fs::path folder = fs::path(testing::TempDir()) / "ndgpu_disk_cache_test";
  fs::create_directories(folder);
  std::ofstream(folder / "notes.txt") << "mine";
  DiskCache cache(folder, 20000);
  for (int i = 0; i < 100; ++i) cache.store(std::to_string(i), std::string(1000, 'x'));
  uintmax_t bytes = 0;
  for (const auto& file : fs::directory_iterator(folder)) bytes += file.file_size();
  EXPECT_LE(bytes, 20000);
  EXPECT_EQ(cache.find("99"), std::string(1000, 'x'));
  EXPECT_EQ(cache.find("100"), std::nullopt);
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
  fs::remove_all(folder);
}

TEST(DiskCache, AFolderThatCannotBeMadeOnlyMisses) {
  DiskCache cache("/dev/null/kernels");
  cache.store("key", "value");
  EXPECT_EQ(cache.find("key"), std::nullopt);
}

/// An asynchronous copy that reads its source as late as it may: when it is waited for.
struct LateCopy final : Marker {
  bool is_reached() const override { return false; }
  void wait() const override {
    for (const auto& [source, expected] : sources) EXPECT_EQ(*source, expected);
    sources.clear();
  }
  double seconds_since(const Marker& /*earlier*/) const override { return 0; }

  mutable std::vector<std::pair<const std::byte*, std::byte>> sources;
};

TEST(UploadRing, KeepsEachSourceUntilItsCopyHasRun) {
  std::vector copies{std::make_shared<LateCopy>()};
  std::shared_ptr<LateCopy> default_queue = copies.front();
  cuda::UploadRing ring([&] {
    return std::exchange(default_queue, copies.emplace_back(std::make_shared<LateCopy>()));
  });
  std::set<const std::byte*> addresses;
  for (int index = 0; index < 100; ++index) {
    const std::vector source(100'000, static_cast<std::byte>(index));
    const std::byte* kept = ring.copy_from(source.data(), std::ssize(source));
    addresses.insert(kept);
    std::shared_ptr<LateCopy> copy = default_queue;
    if (index % 3 == 0)
      ring.protect_until(copy = copies.emplace_back(std::make_shared<LateCopy>()));
    copy->sources.emplace_back(kept, source.front());
  }
  for (const auto& copy : copies) copy->wait();
  EXPECT_EQ(addresses.size(), 2 * cuda::UploadRing::block_count);
}

}  // namespace
}  // namespace ndgpu
