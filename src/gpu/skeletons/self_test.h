// The kernel of the driver self-test. Each group scans its values and finds the index of their
// maximum, with the barriers and group memory that generated reductions and scans use, and adds
// its total to a counter atomically. No address depends on a value, so a miscompile cannot crash.
typedef struct {
  i64 count, lane_mask;
} Arguments;

KERNEL KERNEL_NAME(const GLOBAL u32* values, GLOBAL u32* results, const Arguments p) {
  GROUP_MEMORY u32 board[LARGEST_GROUP];
  const u32 index = (u32)(GROUP_ID * GROUP_SIZE + LOCAL_ID);
  u32 total = values[index];
  u32 prefix = 0;
  u32 best = total;
  u32 best_index = index;
  FOR_EACH_PARTNER(distance, (u32)p.lane_mask) {
    const u32 other_total = exchange_uint32(board, total, distance);
    const u32 other = exchange_uint32(board, best, distance);
    const u32 other_index = exchange_uint32(board, best_index, distance);
    if (LOCAL_ID & distance) prefix += other_total;
    total += other_total;
    if (OVERTAKES(exceeds_uint32, other, other_index, best, best_index)) {
      best = other;
      best_index = other_index;
    }
  }
  results[index] = prefix;
  results[p.count + index] = best_index;
  if (LOCAL_ID == 0) ATOMIC_ADD_32(results + 2 * p.count, total);
}
