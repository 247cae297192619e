// What the drivers' functions have in common.
#include "driver/gpu_function.hpp"

#include <charconv>

namespace ndgpu {
namespace {

thread_local std::vector<LaunchNote>* notes = nullptr;

}  // namespace

void read_assembler_log(std::string_view log, std::string_view kernel, Resources& resources) {
  const size_t start = log.find(std::string("entry function '").append(kernel) + '\'');
  if (start == std::string_view::npos) return;
  log = log.substr(start, log.find("entry function", start + 1) - start);
  const auto number = [&](std::string_view unit) -> std::optional<int64_t> {
    const size_t end = log.find(unit);
    if (end == std::string_view::npos) return {};
    int64_t value = 0;
    std::from_chars(&log[log.find_last_not_of("0123456789", end - 1) + 1], &log[end], value);
    return value;
  };
  resources.registers = number(" registers");
  resources.spill_bytes = number(" bytes stack frame");
  resources.group_bytes = number(" bytes smem").value_or(resources.group_bytes);
}

void GpuFunction::note_launches_in(std::vector<LaunchNote>* list) { notes = list; }
std::vector<LaunchNote>* GpuFunction::launch_notes() { return notes; }

void GpuFunction::launch(const LaunchShape& shape, std::span<const LaunchArgument> arguments) {
  if (notes != nullptr) notes->push_back({resources_, shape});
  enqueue(shape, arguments);
}

int64_t GpuFunction::fullest_group(int64_t most, int64_t group_bytes) const {
  int64_t fullest = power_of_two_below(std::min(most, resources_.largest_group));
  for (int64_t size = fullest / 2; size >= 64; size /= 2) {
    if (resident_items(size, group_bytes) > resident_items(fullest, group_bytes)) fullest = size;
  }
  return fullest;
}

void GpuFunction::launch(int64_t groups, int64_t group_size, std::span<void* const> buffers,
                         std::span<const std::byte> fields) {
  arguments_.clear();
  for (void* const& buffer : buffers) arguments_.push_back({&buffer, sizeof buffer});
  arguments_.push_back({fields.data(), fields.size()});
  launch({{groups, 1, 1}, {group_size, 1, 1}}, arguments_);
}

}  // namespace ndgpu
