// The struct that carries a kernel's sizes, strides and scalars, and the shape of its launch.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "gpu/schedule.hpp"

namespace ndgpu::gpu {

/// `field_value` says what each holds.
// clang-format off
#define NDGPU_FIELD_KINDS(X)                                                         \
  X(scalar) X(offset) X(stride) X(extent) X(trips) X(magic) X(shift) X(total) X(share) X(runs) \
  X(lane_mask) X(lane_shift) X(lane_bits) X(item_shift) X(group_items) X(items) X(bins) X(copy_bits) X(groups) X(chunks) X(stamp) X(batch)
// clang-format on

enum class FieldKind : std::uint8_t {
#define NDGPU_ROW(name) name,
  NDGPU_FIELD_KINDS(NDGPU_ROW)
#undef NDGPU_ROW
};

struct Field {
  /// Widest first, the fields need no padding, so every compiler lays them out alike.
  int negated_bytes = 0;
  FieldKind kind = FieldKind::scalar;
  /// The scalar, operand, loop or scope that it describes; for a stride, then the loop.
  int subject = 0;
  int loop = 0;
  DType dtype = int32;

  std::string name() const;
  auto operator<=>(const Field&) const = default;
};

/// Each outer iteration (an item) is worked on by `lanes` work items of one group.
struct Geometry {
  int64_t groups = 0;
  int64_t group_size = 0;
  int64_t lanes = 1;
  /// Whether neighbours in a group are lanes of one item, rather than the same lane of several.
  bool lanes_adjacent = true;
  /// The items of each group. It may have room for more.
  int64_t group_items = group_size / lanes;
};

/// `resident` is how many work items the device runs at once.
Geometry make_geometry(const KernelIr& kernel, const Schedule& schedule, int64_t group_size,
                       int64_t resident);

/// The launches that one run of the kernel takes: 1, unless it scatters serially.
int count_batches(const KernelIr& kernel, const Schedule& schedule);

struct Arguments {
  struct ScalarPlace {
    int scalar = 0;
    int offset = 0;
    int bytes = 0;
  };
  std::vector<std::byte> bytes;
  /// Where the tape's scalars go at each launch.
  std::vector<ScalarPlace> scalars;
  /// Where the stamp of a kernel that looks back goes.
  int stamp = none;
  /// Where the index of a serial scatter's launch goes.
  int batch = none;
};

Arguments pack_arguments(std::span<const Field> fields, const KernelIr& kernel,
                         const Schedule& schedule, const Geometry& geometry);

}  // namespace ndgpu::gpu
