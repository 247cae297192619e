// A kernel as a driver sees it: the text that it compiles, and the function that it launches.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "core/numbers.hpp"
#include "ndgpu/types.hpp"

namespace ndgpu {

inline constexpr const char* kernel_name = "ndgpu_kernel";

struct Program {
  std::string text;
  /// A portable text opens with the prelude of the driver's dialect.
  Language language = Language::portable;
  std::string entry = kernel_name;
  std::vector<std::string> options;
  /// Whether its kernels launch kernels.
  bool nests = false;
};

struct LaunchShape {
  std::array<int64_t, 3> groups{1, 1, 1};
  std::array<int64_t, 3> group_size{1, 1, 1};
  /// CUDA's dynamic shared memory.
  int64_t group_bytes = 0;
};

/// The bytes of one argument. Without data, it is that much of OpenCL's local memory.
struct LaunchArgument {
  const void* data = nullptr;
  size_t bytes = 0;
};

/// What the compiler gave a kernel.
struct Resources {
  int64_t largest_group = 0;
  /// The group memory that it declares itself.
  int64_t group_bytes = 0;
  /// For each work item, if the driver tells: registers, and the bytes that did not fit in them.
  std::optional<int64_t> registers{};
  std::optional<int64_t> spill_bytes{};
};
/// Sets what the log of NVIDIA's assembler says of a kernel.
void read_assembler_log(std::string_view log, std::string_view kernel, Resources& resources);

struct LaunchNote {
  Resources resources;
  LaunchShape shape;
};

class GpuFunction {
 public:
  virtual ~GpuFunction() = default;
  const Resources& resources() const { return resources_; }
  /// How many work items one unit holds at once in groups of this size; 0 if the driver cannot say.
  virtual int64_t resident_items(int64_t /*group_size*/, int64_t /*group_bytes*/) const {
    return 0;
  }
  /// The largest power of two, up to `most`, among the sizes that keep the most work items
  /// resident.
  int64_t fullest_group(int64_t most, int64_t group_bytes = 0) const;

  void launch(const LaunchShape& shape, std::span<const LaunchArgument> arguments);
  /// While it is set, this thread's launches are added to it.
  static void note_launches_in(std::vector<LaunchNote>* list);
  static std::vector<LaunchNote>* launch_notes();
  /// A generated kernel takes its buffers, then one struct.
  void launch(int64_t groups, int64_t group_size, std::span<void* const> buffers,
              std::span<const std::byte> fields);

 protected:
  virtual void enqueue(const LaunchShape& shape, std::span<const LaunchArgument> arguments) = 0;

  Resources resources_;

 private:
  std::vector<LaunchArgument> arguments_;
};

}  // namespace ndgpu
