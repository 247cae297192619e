// Tools that find bugs and bottlenecks. docs/checking.md and docs/profiling.md explain them.
#pragma once

#include <functional>

#include "ndgpu/kernel.hpp"

namespace ndgpu {

// Checking mode. A finding is thrown as an `Error` of kind `check`.

struct CheckOptions {
  /// Traps the operation that first makes a NaN or an infinity.
  bool nans = true;
  /// Compares each operation with the CPU, and each of your kernels with a second device.
  bool cross_check = true;
  /// Runs each launch again, which exposes a race as a change in its results.
  bool repeat = true;
  /// The turns that one work item's loops may take in all.
  std::int64_t loop_limit = 1 << 24;
  /// A file that each launch is appended to, with its arguments.
  std::string log{};
  /// A folder in which each of your kernels' launches that has a finding is saved.
  std::string save{};
  /// Whether the first launch of each of your kernels is saved too.
  bool save_all = false;
};

/// Starts checking mode in every thread, or with nothing ends it. Returns the setting before. What
/// is pending is launched first, under that; if it throws, the setting stays.
NDGPU_API std::optional<CheckOptions> set_checking(std::optional<CheckOptions> options);
/// The first thousand findings since the last call, whether or not they were caught.
NDGPU_API std::vector<std::string> take_findings();
/// What checking mode could not check since the last call, each as "kernel: what".
NDGPU_API std::vector<std::string> take_omissions();
/// Launches a saved kernel from its saved source, with these checks, and returns its arrays.
NDGPU_API Arrays replay(const std::string& folder, MaybeDevice device = {},
                        const CheckOptions& options = {});

// Profiles.

struct ProfileRow {
  /// "kernel", "compile", "transfer" or "wait".
  std::string kind;
  std::string name;
  std::string device;
  /// Of your program, each as "file:line".
  std::string lines;
  std::int64_t calls = 0;
  /// These two are of all the calls together. A kernel's seconds are the device's.
  double seconds = 0;
  std::int64_t bytes = 0;
  /// Of the bandwidth that a copy on the device reaches.
  std::optional<double> bandwidth_share{};
  /// Where the driver tells. Spills are a work item's bytes of private memory outside registers.
  std::optional<std::int64_t> registers{};
  std::optional<std::int64_t> spill_bytes{};
  std::optional<double> occupancy{};
};

/// Watches every thread's work from its making until `stop`, which each of the others calls.
class NDGPU_API Profile {
 public:
  Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;
  ~Profile();

  /// Launches what is pending, and waits for it.
  void stop();
  /// The longest first.
  std::vector<ProfileRow> rows();
  std::string table();
  /// Writes the first million events as JSON that Perfetto opens.
  void save_trace(const std::string& path);

 private:
  class Log;
  std::shared_ptr<Log> log_;
};

/// The kernels that reading `x` would launch and why each ends where it does, then with `code`
/// their source and PTX. It launches nothing.
NDGPU_API std::string explain(const Array& x, bool code = true);
/// The seconds that a call takes once it has compiled, with its results launched and waited for.
NDGPU_API double timeit(const std::function<Arrays()>& function);
/// For a language's bindings, before any work: how to name the caller's line. Empty leaves that to
/// the machine's stack.
NDGPU_API void set_line_finder(std::function<std::string()> finder);

struct DeviceFigures {
  /// Read and written, by a large copy.
  double bytes_per_second = 0;
  double launch_seconds = 0;
};
/// Runs each kind of kernel on the device, and throws if a result is wrong.
NDGPU_API DeviceFigures test_device(Device device);

// Occupancy, which needs no GPU. A compute capability is written as 90 for 9.0.

struct Occupancy {
  /// On one multiprocessor.
  std::int64_t active_blocks = 0;
  std::int64_t active_warps = 0;
  std::int64_t active_threads = 0;
  double occupancy = 0;
  /// Those of "warps", "registers", "shared memory" and "blocks" that allow no more blocks.
  std::string limit;
  /// The size of block, nearest to this one, that has the most active threads.
  std::int64_t best_block = 0;
  /// The most that, together, would let one more block be active, where that is less than now.
  std::optional<std::int64_t> cut_threads_to{};
  std::optional<std::int64_t> cut_registers_to{};
  std::optional<std::int64_t> cut_shared_to{};
  /// Why such a block cannot be launched; empty if it can.
  std::string problem;
};
NDGPU_API Occupancy occupancy(int capability, std::int64_t threads, std::int64_t registers,
                              std::int64_t shared_bytes = 0);

/// What a kernel uses and may use. What the driver does not tell is left out.
struct KernelResources {
  /// 0 for another maker's device.
  int capability = 0;
  std::optional<std::int64_t> registers{};
  std::optional<std::int64_t> spill_bytes{};
  std::int64_t shared_bytes = 0;
  /// The most threads and shared bytes that a block can have.
  std::int64_t largest_block = 0;
  std::int64_t most_shared_bytes = 0;
};
/// From NVRTC, for a card that need not be present. `dtype` stands for each dtype parameter.
NDGPU_API KernelResources resources(const Kernel& kernel, int capability, DType dtype = float32);
/// From a device's own compiler; without a kernel, only the device's limits.
NDGPU_API KernelResources resources(const Kernel* kernel, Device device, DType dtype = float32);

}  // namespace ndgpu
