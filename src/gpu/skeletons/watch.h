// What a user's kernel reports in checking mode. src/gpu/watch.hpp declares the same struct.
typedef struct {
  i64 claimed, quiet, loop_limit;
  i64 fault, line, parameter, axis, index, size, item[3];
} nd_Report;

// An array argument or a variable in group memory. `symbol` is the number of its name.
typedef struct {
  u64 address;
  i64 bytes;
  i32 symbol;
} nd_Region;

// Each work item has one, which every function is passed.
typedef struct {
  GLOBAL nd_Report* report;
  i64 turns;
  nd_Region* regions;
} nd_Watch;

// Only the first fault is kept.
FN void nd_fault(nd_Watch* watch, i32 fault, i32 line, i32 parameter, i32 axis, i64 index,
                 i64 size) {
  GLOBAL nd_Report* it = watch->report;
  if (ATOMIC_OR_32((GLOBAL u32*)&it->claimed, 1u) != 0) return;
  it->fault = fault;
  it->line = line;
  it->parameter = parameter;
  it->axis = axis;
  it->index = index;
  it->size = size;
  it->item[0] = GLOBAL_ID;
  it->item[1] = GLOBAL_ID_Y;
  it->item[2] = GLOBAL_ID_Z;
}

// An index out of bounds stands for 0.
FN i64 nd_checked(nd_Watch* watch, i32 line, i32 parameter, i32 axis, i64 index, i64 size) {
  if (index >= 0 && index < size) return index;
  nd_fault(watch, 1, line, parameter, axis, index, size);
  return 0;
}

FN void nd_set_region(nd_Watch* watch, i32 region, i32 symbol, u64 address, i64 bytes) {
  watch->regions[region].address = address;
  watch->regions[region].bytes = bytes;
  watch->regions[region].symbol = symbol;
}

// The region is from the lowest element through the highest.
FN void nd_set_strided_region(nd_Watch* watch, i32 region, i32 symbol, u64 address, i64 itemsize,
                              const i64* shape, const i64* strides, i32 rank, i64 size) {
  i64 lowest = 0, highest = 0;
  for (i32 axis = 0; axis < rank; ++axis) {
    const i64 reach = (shape[axis] - 1) * strides[axis];
    lowest += reach < 0 ? reach : 0;
    highest += reach > 0 ? reach : 0;
  }
  nd_set_region(watch, region, symbol, address + lowest * itemsize,
                size == 0 ? 0 : (highest - lowest + 1) * itemsize);
}

// Element `index` from `address` must lie in one of the regions whose bits are in `targets`, or up
// to `slack` elements past it. If it does not, it stands for the first of the nearest region.
FN i64 nd_checked_pointer(nd_Watch* watch, i32 line, i32 fault, u64 targets, i32 slack, u64 address,
                          i64 itemsize, i64 index) {
  i32 nearest = -1;
  i64 nearest_offset = 0, nearest_distance = 0;
  for (i32 region = 0; (targets >> region) != 0; ++region) {
    if (((targets >> region) & 1) == 0) continue;
    const i64 offset = (i64)(address + (u64)index * itemsize - watch->regions[region].address);
    const i64 last = watch->regions[region].bytes + (slack - 1) * itemsize;
    if (offset >= 0 && offset <= last) return index;
    const i64 distance = offset < 0 ? -(offset + 1) : offset - last;
    if (nearest >= 0 && distance >= nearest_distance) continue;
    nearest = region;
    nearest_offset = offset;
    nearest_distance = distance;
  }
  nd_fault(watch, fault, line, watch->regions[nearest].symbol, -1, nearest_offset / itemsize,
           watch->regions[nearest].bytes / itemsize);
  return (i64)(watch->regions[nearest].address - address) / itemsize;
}

// Once one work item has run away, the others stop too, rather than each use up the limit.
FN bool nd_goes_on(nd_Watch* watch, i32 line) {
  const i64 limit = watch->report->loop_limit;
  if (++watch->turns % 1024 == 0 && ((volatile GLOBAL nd_Report*)watch->report)->claimed != 0)
    watch->turns = limit + 1;
  if (watch->turns <= limit) return true;
  nd_fault(watch, 3, line, 0, 0, 0, 0);
  return false;
}

#undef ND_CHECKED
#define ND_CHECKED(x, axis, i, size) nd_checked(nd_watch, __LINE__, nd_number_##x, axis, i, size)
// With a `slack` of 1, an address may be taken one past the end.
#define ND_POINTER_INDEX(p, fault, targets, slack, i) \
  nd_checked_pointer(nd_watch, __LINE__, fault, targets, slack, (u64)(p), sizeof *(p), (i64)(i))
#define ND_ARRAY_INDEX(x, symbol, axis, slack, i) \
  nd_checked(nd_watch, __LINE__, symbol, axis, (i64)(i), sizeof(x) / sizeof *(x) + slack)
#undef assert
#define assert(condition) ((condition) ? (void)0 : nd_fault(nd_watch, 2, __LINE__, 0, 0, 0, 0))
