// The values that a compiled kernel is launched with.
#include "gpu/arguments.hpp"

#include <cstring>

#include "core/error.hpp"

namespace ndgpu::gpu {
namespace {

int64_t field_value(const Field& field, const KernelIr& kernel, const Schedule& schedule,
                    const Geometry& geometry) {
  const int subject = field.subject;
  const int64_t items = geometry.group_size / geometry.lanes;
  const auto shift = [&] { return log2_of(power_of_two_above(trips(kernel, schedule, subject))); };
  const KernelOperand& target = kernel.operands[kernel.stores.front().operand];
  switch (field.kind) {
    case FieldKind::scalar:
    case FieldKind::batch:
    case FieldKind::stamp: break;
    case FieldKind::offset: return kernel.operands[subject].address.offset;
    case FieldKind::stride: return kernel.operands[subject].address.stride(field.loop);
    case FieldKind::extent: return kernel.extents[subject];
    case FieldKind::trips: return trips(kernel, schedule, subject);
    // With `shift`, what QUOTIENT needs to divide by the trips.
    case FieldKind::magic: {
      const int64_t divisor = trips(kernel, schedule, subject);
      return (((int64_t{1} << shift()) - divisor) << 32) / divisor + 1;
    }
    case FieldKind::shift: return shift();
    case FieldKind::total: return scope_trips(kernel, schedule, subject);
    // The trips of a pass that fall to each chunk.
    case FieldKind::share:
      return ceil_div(scope_trips(kernel, schedule, subject), kernel.extents[0]);
    case FieldKind::runs: return schedule.tiling ? schedule.tiling->sides[subject].runs : 0;
    // A local id holds the lane in the bits of the mask, and the item in the others.
    case FieldKind::lane_mask: return (geometry.lanes - 1) * (geometry.lanes_adjacent ? 1 : items);
    case FieldKind::lane_shift: return geometry.lanes_adjacent ? 0 : log2_of(items);
    case FieldKind::lane_bits: return log2_of(geometry.lanes);
    case FieldKind::item_shift: return geometry.lanes_adjacent ? log2_of(geometry.lanes) : 0;
    case FieldKind::group_items: return geometry.group_items;
    case FieldKind::groups: return geometry.groups;
    case FieldKind::chunks: return geometry.groups / scope_trips(kernel, schedule, outer_scope);
    case FieldKind::items: return geometry.groups * geometry.group_size;
    // A table has several copies of each bin, so that neighbouring work items do not meet.
    case FieldKind::bins: return target.reach;
    case FieldKind::copy_bits:
      return log2_of(power_of_two_below(
          std::min<int64_t>(tally_bytes / (target.reach * itemsize(target.dtype)), 32)));
  }
  return 0;
}

}  // namespace

std::string Field::name() const {
#define NDGPU_ROW(name) #name,
  static constexpr const char* names[] = {NDGPU_FIELD_KINDS(NDGPU_ROW)};
#undef NDGPU_ROW
  std::string text = names[static_cast<int>(kind)];
  if (kind < FieldKind::lane_mask) text += std::to_string(subject);
  return kind == FieldKind::stride ? text + '_' + std::to_string(loop) : text;
}

Geometry make_geometry(const KernelIr& kernel, const Schedule& schedule, int64_t group_size,
                       int64_t resident) {
  const int64_t items = scope_trips(kernel, schedule, outer_scope);
  const int64_t chunks = kernel.chunked ? kernel.extents[0] : 1;
  if (schedule.scatters_serially) return {1, 1};
  if (schedule.tiling) return {schedule.tiling->tiles * chunks, group_size};
  int64_t length = 1;
  for (int scope = 0; scope < std::ssize(kernel.scopes); ++scope) {
    if (kernel.scopes[scope].kind != ScopeKind::pass) continue;
    length = std::max(length, ceil_div(scope_trips(kernel, schedule, scope), chunks));
  }

  if (schedule.looks_back)
    return {items * ceil_div(length, look_back_steps * group_size), group_size, group_size};
  if (schedule.tallies) {
    // Each group must have far more to add to its table than the table has bins.
    const int64_t bins = kernel.operands[kernel.stores.front().operand].reach;
    const int64_t filling = std::min<int64_t>(3 * resident / 2, 1 << 21) / group_size;
    return {std::min(ceil_div(items, std::max(group_size, bins)), filling), group_size};
  }
  if (schedule.full_groups) {
    const int64_t lanes = std::min(power_of_two_above(length), group_size);
    return {ceil_div(items, group_size / lanes), group_size, lanes};
  }

  // Lanes are added until the device is full, for as long as each has some trips to make.
  const Grain grain = kernel.grain();
  int64_t lanes = 1;
  int64_t most = std::min(group_size, length / 4);
  if (grain == Grain::rows) {
    // Enough to read whole cache lines, and to keep a row in cache from one pass to the next.
    lanes = std::min(group_size,
                     power_of_two_below(std::max(length / 4, std::min<int64_t>(length, 8))));
    most = std::min(group_size, length);
    if (kernel.scans) lanes = std::min(group_size, power_of_two_above(length));
  } else if (grain == Grain::columns && !schedule.small_table) {
    most = std::min(most, group_size / std::min<int64_t>(kernel.scans ? 8 : 32,
                                                         power_of_two_above(items / chunks)));
  }
  const int64_t enough = grain == Grain::cached ? resident / 2 : 2 * resident;
  while (2 * lanes <= most && (items * lanes < enough || length > lanes * longest_run)) lanes *= 2;
  // Two groups that shared a chunk of a narrow table would each fetch nearly all of it.
  const int64_t room = group_size / lanes;
  const int64_t across = items / chunks;
  const int64_t taken = grain == Grain::columns && across < room ? room - room % across : room;
  return {ceil_div(items, taken), group_size, lanes, grain != Grain::columns, taken};
}

int count_batches(const KernelIr& kernel, const Schedule& schedule) {
  if (!schedule.scatters_serially) return 1;
  return static_cast<int>(ceil_div(scope_trips(kernel, schedule, outer_scope), serial_batch_size));
}

Arguments pack_arguments(std::span<const Field> fields, const KernelIr& kernel,
                         const Schedule& schedule, const Geometry& geometry) {
  Arguments arguments;
  int size = 0;
  for (const Field& field : fields) size += itemsize(field.dtype);
  arguments.bytes.resize(round_up(size, itemsize(fields.front().dtype)));
  int offset = 0;
  for (const Field& field : fields) {
    const int bytes = itemsize(field.dtype);
    if (field.kind == FieldKind::stamp) arguments.stamp = offset;
    if (field.kind == FieldKind::batch) arguments.batch = offset;
    if (field.kind == FieldKind::scalar) {
      arguments.scalars.push_back({kernel.scalars[field.subject], offset, bytes});
    } else {
      static_assert(std::endian::native == std::endian::little);
      const int64_t value = field_value(field, kernel, schedule, geometry);
      std::memcpy(&arguments.bytes[offset], &value, bytes);
    }
    offset += bytes;
  }
  return arguments;
}

}  // namespace ndgpu::gpu
