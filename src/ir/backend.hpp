// What the runtime asks of a back end: to turn kernel IR into something that runs.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ir/element.hpp"
#include "ir/kernel.hpp"
#include "ir/script.hpp"

namespace ndgpu {

/// What the planner needs to know of a device.
struct PlanLimits {
  /// Room for one kernel's arguments.
  int64_t argument_bytes = 4096;
  /// Multiprocessors, or threads.
  int64_t units = 1;
  /// How many groups of workers to make for each unit when a reduction is split.
  int64_t groups_per_unit = 8;
  /// Elements enough to be worth a group of their own.
  int64_t group_elements = 1 << 16;
  /// How many columns one group reduces side by side.
  int64_t group_columns = 1024;
  /// The most elements of a table that is still cheap to read a column at a time.
  int64_t small_table = 0;
  /// The most instructions in a script; 0 if the back end runs none.
  int64_t script_length = 0;
  /// The workers in a group that runs a script.
  int64_t full_group = 1;
  /// Whether a group has less memory than the 32 KiB that OpenCL's full profile promises.
  bool is_cramped = false;
  /// Whether the whole device can share a scan of one long, contiguous row.
  bool shares_scans = false;
  /// For about how many results a contraction computes each element of a factor once.
  int64_t tile_side = 16;
  /// How many chunks the sum of a contraction that runs in tiles should be cut into; 0 for any
  /// other kernel.
  int64_t (*tile_chunks)(const KernelIr&, const PlanLimits&) =
      [](const KernelIr& /*kernel*/, const PlanLimits& /*limits*/) { return int64_t{0}; };
  /// The bytes of each scratch buffer that a sort needs.
  Dims (*sort_scratch)(const Sorting&, const PlanLimits&) =
      [](const Sorting& it, const PlanLimits& /*limits*/) { return it.spare_bytes(); };

  /// Whether a group can reduce one column, and so needs no help from others.
  bool is_small_table(int64_t columns, int64_t length) const {
    return length <= 1 << 12 && saturating_product(columns, length) <= small_table;
  }
};

/// A kernel with its sizes and strides bound.
class Executable {
 public:
  virtual ~Executable() = default;
  /// Takes the driver's handle for each of the kernel's buffers, and all the tape's scalars.
  virtual void launch(std::span<void* const> buffers, std::span<const ElementBits> scalars) = 0;
  virtual int launch_count() const { return 1; }
};

using Executables = std::vector<std::unique_ptr<Executable>>;

/// Called by one thread at a time.
class Backend {
 public:
  virtual ~Backend() = default;
  /// Any thread may ask.
  virtual PlanLimits limits() const = 0;
  /// If it `may_decline`, it returns nothing rather than compile a kernel that it has seldom seen.
  virtual std::optional<Executables> prepare(std::span<const KernelIr> kernels,
                                             bool may_decline) = 0;
  /// Takes the scripts' instructions.
  virtual Executables prepare_scripts(std::span<Script> /*scripts*/) { return {}; }
  /// The source that a kernel is compiled from, if it is.
  virtual std::string source_of(const KernelIr& /*kernel*/) const { return {}; }
  /// Makes sure that what has been launched will start.
  virtual void submit() {}
};

}  // namespace ndgpu
