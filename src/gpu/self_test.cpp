// Launches skeletons/self_test.h, and compares its results with the host's.
#include "gpu/self_test.hpp"

#include <algorithm>
#include <format>

#include "core/error.hpp"
#include "device/disk_cache.hpp"
#include "driver/opencl/compiler_variables.hpp"
#include "gpu/embedded.hpp"
#include "gpu/prelude.hpp"

namespace ndgpu::gpu {
namespace {

using Words = std::vector<std::uint32_t>;

constexpr int64_t value_count = 1024;
constexpr int64_t result_count = 2 * value_count + 1;
constexpr int64_t result_bytes = result_count * sizeof(std::uint32_t);
/// The disk cache holds no empty value.
constexpr std::string_view passed = "passed";

Words make_values() {
  Words values(value_count);
  for (std::uint32_t index = 0; index < value_count; ++index)
    values[index] = index * 2654435761U >> 20;
  return values;
}

Words compute_expected(const Words& values, int64_t group_size) {
  Words expected(result_count);
  for (int64_t first = 0; first < value_count; first += group_size) {
    const auto group = std::span(values).subspan(first, group_size);
    const auto best_index = first + (std::ranges::max_element(group) - group.begin());
    std::uint32_t total = 0;
    for (int64_t index = first; index < first + group_size; ++index) {
      expected[index] = std::exchange(total, total + values[index]);
      expected[value_count + index] = static_cast<std::uint32_t>(best_index);
    }
    expected.back() += total;
  }
  return expected;
}

Owned upload_words(GpuDriver& driver, const Words& words) {
  const auto bytes = static_cast<int64_t>(std::span(words).size_bytes());
  void* handle = driver.allocate(bytes);
  if (handle == nullptr) fail(ErrorKind::memory, "self-test: cannot allocate ", bytes, " bytes");
  Owned buffer(handle, [&driver](void* it) { driver.release(it); });
  driver.upload(handle, words.data(), bytes);
  return buffer;
}

/// Returns `passed`, or a description of the wrong result.
std::string launch_and_compare(GpuDriver& driver, const Program& program, int64_t largest_group) {
  const auto function = driver.compile(program).function;
  const int64_t group_size = function->fullest_group(largest_group);
  const Words values = make_values();
  const Words expected = compute_expected(values, group_size);
  const Owned input = upload_words(driver, values);
  const Owned output = upload_words(driver, Words(result_count));
  const Owned pinned = driver.allocate_pinned(result_bytes);
  const std::span results(static_cast<std::uint32_t*>(pinned.get()), result_count);
  std::ranges::fill(results, 0);

  const std::array arguments{value_count, group_size - 1};
  function->launch(value_count / group_size, group_size, std::array{input.get(), output.get()},
                   std::as_bytes(std::span(arguments)));
  driver.enqueue_download(results.data(), output.get(), 0, result_bytes);
  driver.synchronize();
  if (std::ranges::equal(results, expected)) return std::string(passed);
  driver.mark(false)->wait();
  return std::ranges::equal(results, expected) ? "clFinish returns before queued work has run"
                                               : "a scan and an argmax give wrong results";
}

}  // namespace

std::string run_self_test(GpuDriver& driver) {
  const GpuInfo& gpu = driver.gpu_info();
  const Needs needs{.exchanged = member(uint32), .group = std::min(full_group(gpu), 64)};
  const Program program{prelude(needs, gpu) + dtype_macros(uint32) +
                        std::string(embedded_source("self_test.h"))};
  const std::string key = std::format("self-test {}\n{}{}", gpu.compiler,
                                      opencl::list_compiler_variables(), program.text);
  DiskCache cache;
  std::optional<std::string> outcome = cache.find(key);
  if (!outcome) {
    try {
      outcome = launch_and_compare(driver, program, needs.group);
      cache.store(key, *outcome);
    } catch (const Error& error) {
      // An error may be transient, so it is not cached.
      if (error.kind() != ErrorKind::device) throw;
      outcome = error.what();
    }
  }
  if (*outcome == passed) return {};
  return std::format("its driver fails the self-test; install a newer one. Cause: {}", *outcome);
}

}  // namespace ndgpu::gpu
