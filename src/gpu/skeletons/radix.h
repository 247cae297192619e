// One pass of a stable radix sort of rows of T, by one byte of their keys. A row is cut into
// chunks, and a pass is three launches, chosen by STAGE: count each chunk's digits, scan the
// counts, and move the elements. No group waits for another. A byte that a whole row shares is
// skipped.
#define DIGITS 256
#define TILE (DIGITS * ITEMS)
#define WARPS (DIGITS / 32)

typedef struct {
  i64 rows, length;
  // The elements in a chunk, which is a whole number of tiles.
  i64 share;
  i64 chunks, byte;
  // The work items that scan one digit's counts, as a logarithm.
  i64 lane_bits;
} Arguments;

// For each row the table has a line for each digit: its count in each chunk, then their total. One
// more line has a bit for each byte that varies.
#define LINE(digit) (table + (row * (DIGITS + 1) + (digit)) * (p.chunks + 1))
#define KEY(value) ((Key)F(sort_key)(value, DESCENDING))
#define DIGIT(value) ((u32)(KEY(value) >> shift) & (DIGITS - 1))

#ifdef HAS_PTX
#define FOR_EACH_ITEM(i) UNROLLED for (i32 i = 0; i < ITEMS; ++i)
#define WARP_BARRIER asm volatile("bar.warp.sync -1;" ::: "memory")
#else
#define FOR_EACH_ITEM(i) for (i32 i = 0; i < ITEMS; ++i)
#define WARP_BARRIER BARRIER
#endif

// A bit for each of the 32 neighbouring work items that has the same digit.
FN u32 peers_of(LOCAL u32* board, u32 digit) {
  u32 peers = ~0u;
#ifdef HAS_PTX
  UNROLLED
  for (u32 bit = 1; bit < DIGITS; bit *= 2) {
    u32 same;
    asm volatile(
        "{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
        "vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
        : "=r"(same)
        : "r"(digit), "r"(bit));
    peers &= same;
  }
#else
  board[LOCAL_ID] = digit;
  BARRIER;
  for (u32 other = 0; other < 32; ++other) {
    peers ^= (u32)(board[(LOCAL_ID & -32) + other] != digit) << other;
  }
#endif
  return peers;
}

// The sum of `count` over the work items before this one, among `lanes` neighbours. `count`
// becomes their total.
FN u32 sum_before(LOCAL u32* board, u32* count, u32 lanes) {
  u32 before = 0;
  for (u32 distance = 1; distance < lanes; distance *= 2) {
    const u32 other = exchange_uint32(board, *count, distance);
    before += LOCAL_ID & distance ? other : 0;
    *count += other;
  }
  return before;
}

// The same over the whole group, with fewer barriers.
FN u32 sum_before_in_group(LOCAL u32* board, LOCAL u32* warp_totals, u32 count) {
  u32 before = sum_before(board, &count, 32);
  warp_totals[LOCAL_ID / 32] = count;
  BARRIER;
  UNROLLED
  for (u32 warp = 0; warp < WARPS - 1; ++warp)
    before += warp < LOCAL_ID / 32 ? warp_totals[warp] : 0;
  return before;
}

// Values go back and forth between `even` and `odd`, and positions between the halves of
// `origins`. The last pass writes `even`, or else `positions`.
KERNEL KERNEL_NAME(const GLOBAL T* in, GLOBAL T* even, GLOBAL T* odd, GLOBAL u32* origins,
                   GLOBAL i64* positions, GLOBAL u32* table, const Arguments p) {
  GROUP_MEMORY u32 board[DIGITS];
#if STAGE == 0
  // Copies of the counts keep work items from meeting in a bank.
  GROUP_MEMORY u32 counts[DIGITS * 16];
#elif STAGE == 2
  GROUP_MEMORY u32 counts[WARPS][DIGITS];
  GROUP_MEMORY u32 warp_totals[WARPS];
  GROUP_MEMORY u32 targets[DIGITS];
  GROUP_MEMORY T tile[TILE];
  GROUP_MEMORY u32 tile_origins[POSITIONS ? TILE : 1];
#endif
  AWAIT_PREVIOUS_KERNEL;
  const u32 id = (u32)LOCAL_ID;
  const u32 byte = (u32)p.byte;
  const i64 row = STAGE == 1 ? (i64)GROUP_ID >> p.lane_bits : (u32)GROUP_ID / (u32)p.chunks;
  const u32 varying = STAGE < 2 && byte == 0 ? 1 : LINE(DIGITS)[p.chunks];
  if ((varying >> byte & 1) == 0) return;

#if STAGE == 1
  const u32 lanes = 1u << p.lane_bits;
  const u32 digit = (u32)(((GROUP_ID & (lanes - 1)) * DIGITS + id) >> p.lane_bits);
  const u32 run = (u32)((p.chunks + lanes - 1) >> p.lane_bits);
  const u32 first = (id & (lanes - 1)) * run;
  const u32 end = min(first + run, (u32)p.chunks);
  GLOBAL u32* line = LINE(digit);
  u32 total = 0;
  u32 bytes = 0;
  for (u32 chunk = first; chunk < end; ++chunk) {
    total += line[chunk];
    if (byte == 0 && digit == 0) bytes |= LINE(DIGITS)[chunk];
  }
  u32 before = sum_before(board, &total, lanes);
  for (u32 chunk = first; chunk < end; ++chunk) {
    const u32 count = line[chunk];
    line[chunk] = before;
    before += count;
  }
  for (u32 distance = 1; distance < lanes; distance *= 2) {
    bytes |= exchange_uint32(board, bytes, distance);
  }
  if (first == 0) line[p.chunks] = total;
  // Equal elements still need one pass, to be copied.
  if (first == 0 && byte == 0 && digit == 0) LINE(DIGITS)[p.chunks] = max(bytes, 1u);
#else
  const u32 shift = 8 * byte;
  const u32 chunk = (u32)GROUP_ID % (u32)p.chunks;
  const i32 first = (i32)(chunk * p.share);
  const i32 end = (i32)min(first + p.share, p.length);
  const bool is_first = (varying & ((1u << byte) - 1)) == 0;
  const u32 passes_left = COUNT_ONES(varying >> (byte + 1));
  const GLOBAL T* from = (is_first ? in : passes_left & 1 ? even : odd) + row * p.length;
#endif

#if STAGE == 0
  for (u32 copy = 0; copy < 16; ++copy) counts[copy * DIGITS + id] = 0;
  board[id] = 0;
  BARRIER;
  const T model = from[0];
  Key differences = 0;
  for (i32 start = first + (i32)id; start - (i32)id < end; start += TILE) {
    const GLOBAL T* own = from + start;
    T values[ITEMS];
    FOR_EACH_ITEM(i) values[i] = i * DIGITS < end - start ? own[i * DIGITS] : model;
    FOR_EACH_ITEM(i) {
      differences |= KEY(values[i]) ^ KEY(model);
      ATOMIC_ADD_32(&counts[DIGIT(values[i]) * 16 + (id & 15)], 1u);
    }
  }
  u32 bytes = 0;
  for (u32 it = 0; it < sizeof(T); ++it) bytes |= (u32)((differences >> 8 * it & 255) != 0) << it;
  ATOMIC_OR_32(&board[0], bytes);
  BARRIER;
  u32 count = 0;
  for (u32 copy = 0; copy < 16; ++copy) count += counts[id * 16 + ((copy + id / 2) & 15)];
  // The model has stood in for the elements past the end.
  LINE(id)[chunk] = count - (id == DIGIT(model) ? (u32)(TILE - 1 - (end - 1) % TILE) : 0);
  if (id == 0) LINE(DIGITS)[chunk] = board[0];

#elif STAGE == 2
  GLOBAL T* to = (passes_left & 1 ? odd : even) + row * p.length;
  const GLOBAL u32* origins_from = origins + ((~passes_left & 1) * p.rows + row) * p.length;
  GLOBAL u32* origins_to = origins + ((passes_left & 1) * p.rows + row) * p.length;
  LOCAL u32* warp_counts = counts[id / 32];
  const u32 lower_lanes = (1u << (id & 31)) - 1;
  // A warp's elements are consecutive, so that ranking them in turn keeps their order.
  const i32 mine = (i32)(id / 32 * 32 * ITEMS + (id & 31));
  // Where this chunk's next element with digit `id` goes.
  u32 target = LINE(id)[chunk] + sum_before_in_group(board, warp_totals, LINE(id)[p.chunks]);

  T values[ITEMS];
#define LOAD(start) \
  FOR_EACH_ITEM(i) if (i * 32 < end - (start) - mine) values[i] = (from + (start) + mine)[i * 32]
  LOAD(first);
  for (i32 start = first; start < end; start += TILE) {
    const i32 left = end - start - mine;
    u32 own_origins[ITEMS];
    FOR_EACH_ITEM(i) {
      const i32 at = start + mine + i * 32;
      own_origins[i] = !POSITIONS || is_first || at >= end ? (u32)at : origins_from[at];
    }
    for (u32 it = 0; it < WARPS; ++it) warp_counts[it * 32 + (id & 31)] = 0;
    WARP_BARRIER;
    // Each element's digit, under its rank among the warp's elements that have the same.
    u32 ranks[ITEMS];
    FOR_EACH_ITEM(i) {
      const u32 digit = i * 32 < left ? DIGIT(values[i]) : DIGITS - 1;
      const u32 peers = peers_of(board, digit);
      const u32 rank = warp_counts[digit] + COUNT_ONES(peers & lower_lanes);
      WARP_BARRIER;
      if (peers >> (id & 31) == 1) warp_counts[digit] = rank + 1;
      WARP_BARRIER;
      ranks[i] = rank * DIGITS + digit;
    }
    BARRIER;
    u32 befores[WARPS];
    u32 total = 0;
    UNROLLED
    for (u32 warp = 0; warp < WARPS; ++warp) {
      befores[warp] = total;
      total += counts[warp][id];
    }
    const u32 place = sum_before_in_group(board, warp_totals, total);
    UNROLLED
    for (u32 warp = 0; warp < WARPS; ++warp) counts[warp][id] = place + befores[warp];
    targets[id] = target - place;
    target += total;
    BARRIER;
    // Sorted in group memory first, neighbours go to neighbouring addresses.
    FOR_EACH_ITEM(i) {
      const u32 cell = warp_counts[ranks[i] % DIGITS] + ranks[i] / DIGITS;
      tile[cell] = values[i];
      if (POSITIONS) tile_origins[cell] = own_origins[i];
    }
    LOAD(start + TILE);
    BARRIER;
    FOR_EACH_ITEM(i) {
      const u32 cell = i * DIGITS + id;
      const T value = tile[cell];
      const u32 at = targets[DIGIT(value)] + cell;
      if ((i32)cell >= end - start) continue;
      if (POSITIONS && passes_left == 0) {
        positions[row * p.length + at] = tile_origins[cell];
      } else {
        to[at] = value;
        if (POSITIONS) origins_to[at] = tile_origins[cell];
      }
    }
  }
#endif
}
