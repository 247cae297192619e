// A stable merge sort of rows of T. The first launch sorts pieces of up to a tile, and each later
// one merges pairs of runs. A work item makes ITEMS neighbouring elements of a merge, and finds
// where they begin by bisection (Green, McColl and Bader's merge path, 2012).
#define TILE (LARGEST_GROUP * ITEMS)
// A gap after each 32 elements spreads the work items' runs over the banks.
#define CELL(i) ((i) + ((i) >> 5))

typedef struct {
  i64 rows, length;
  // The length of the runs to merge, or 0 in the first launch.
  i64 width;
  // A power of two from ITEMS to TILE: the elements of a row that are ordered together.
  i64 piece;
} Arguments;

FN Bool before(T a, T b) {
#if DESCENDING
  if (!F(isnan)(a) && !F(isnan)(b)) return F(sorts_before)(b, a);
#endif
  return F(sorts_before)(a, b);
}

// Sets `taken` to how many of the first `rank` merged elements come from the first run.
#define BISECT(Number, taken, rank, first_count, second_count, FIRST, SECOND) \
  Number taken = max((Number)0, (rank) - (second_count));                     \
  for (Number high = min(rank, first_count); taken < high;) {                 \
    const Number probe = (taken + high) >> 1;                                 \
    if (before(SECOND((rank) - 1 - probe), FIRST(probe))) {                   \
      high = probe;                                                           \
    } else {                                                                  \
      taken = probe + 1;                                                      \
    }                                                                         \
  }

// Merges elements `rank` onwards of the runs from `first` to `second` and from there to `end`.
FN void merge(const LOCAL T* tile, const LOCAL u16* tile_origins, i32 first, i32 second, i32 end,
              i32 rank, T* values, u16* origins) {
  if (first + rank >= end) return;
#define IN_FIRST(i) tile[CELL(first + (i))]
#define IN_SECOND(i) tile[CELL(second + (i))]
  BISECT(i32, taken, rank, second - first, end - second, IN_FIRST, IN_SECOND)
  i32 left = first + taken;
  i32 right = second + rank - taken;
  T a = tile[CELL(left)];
  T b = tile[CELL(right)];
  PRAGMA(unroll)
  for (i32 i = 0; i < ITEMS; ++i) {
    const bool from_right = right < end && (left >= second || before(b, a));
    const i32 from = from_right ? right : left;
    values[i] = from_right ? b : a;
    if (POSITIONS) origins[i] = tile_origins[CELL(from)];
    const T next = tile[CELL(from + 1)];
    if (from_right) {
      b = next;
      ++right;
    } else {
      a = next;
      ++left;
    }
  }
}

#define PUBLISH                                               \
  BARRIER;                                                    \
  PRAGMA(unroll)                                              \
  for (i32 i = 0; i < ITEMS; ++i) {                           \
    tile[CELL(mine + i)] = values[i];                         \
    if (POSITIONS) tile_origins[CELL(mine + i)] = origins[i]; \
  }                                                           \
  BARRIER;

KERNEL KERNEL_NAME(const GLOBAL T* in, GLOBAL T* out, const GLOBAL i64* positions_in,
                   GLOBAL i64* positions_out, const Arguments p) {
  // A merge reads a little past its runs.
  GROUP_MEMORY T tile[CELL(TILE + ITEMS) + 1];
  GROUP_MEMORY u16 tile_origins[POSITIONS ? CELL(TILE + ITEMS) + 1 : 1];
  GROUP_MEMORY i64 splits[2];
  AWAIT_PREVIOUS_KERNEL;
  const i32 lane = (i32)LOCAL_ID;
  const i32 mine = lane * ITEMS;
  const i32 piece = (i32)p.piece;
  const i32 piece_bits = 31 - LEADING_ZEROS(piece);
  // A tile is one piece of a long row, or several short rows.
  const i64 tiles_per_row = (p.length + TILE - 1) / TILE;
  const i64 row = (i64)GROUP_ID / tiles_per_row * (TILE >> piece_bits);
  const i64 start = (i64)GROUP_ID % tiles_per_row * TILE;
  const i32 count = (i32)min(p.length - start, (i64)TILE);
  const i32 rows = (i32)min(p.rows - row, (i64)(TILE >> piece_bits));
  const i64 base = row * p.length;

  // Where in the row the tile's two runs come from. In the first launch there is one.
  const i64 pair = p.width == 0 ? start : start & -(2 * p.width);
  const i64 middle = min(pair + p.width, p.length);
  if (p.width != 0 && lane < 2) {
    const i64 rank = start - pair + lane * count;
#define IN_LEFT(i) in[base + pair + (i)]
#define IN_RIGHT(i) in[base + middle + (i)]
    BISECT(i64, taken, rank, middle - pair, min(p.width, p.length - middle), IN_LEFT, IN_RIGHT)
    splits[lane] = taken;
  }
  BARRIER;
  const i32 left_count = p.width == 0 ? count : (i32)(splits[1] - splits[0]);
  const i64 left = p.width == 0 ? start : pair + splits[0];
  const i64 right = p.width == 0 ? 0 : middle + start - left - left_count;
#define SOURCE(place) ((place) + ((place) < left_count ? left : right))

  PRAGMA(unroll)
  for (i32 i = 0; i < ITEMS; ++i) {
    const i32 cell = i * LARGEST_GROUP + lane;
    const i32 place = cell & (piece - 1);
    if (place < count && cell >> piece_bits < rows) {
      tile[CELL(cell)] = in[base + (cell >> piece_bits) * p.length + SOURCE(place)];
    }
    if (POSITIONS) tile_origins[CELL(cell)] = (u16)place;
  }
  BARRIER;

  T values[ITEMS];
  u16 origins[ITEMS];
  const i32 end = (mine & -piece) + count;
  if (p.width == 0) {
    PRAGMA(unroll)
    for (i32 i = 0; i < ITEMS; ++i) {
      values[i] = tile[CELL(mine + i)];
      origins[i] = (u16)((mine + i) & (piece - 1));
    }
    // Exchanging only neighbours keeps equal elements in order.
    PRAGMA(unroll)
    for (i32 round = 0; round < ITEMS; ++round) {
      PRAGMA(unroll)
      for (i32 i = round & 1; i + 1 < ITEMS; i += 2) {
        if (mine + i + 1 < end && before(values[i + 1], values[i])) {
          const T value = values[i];
          const u16 origin = origins[i];
          values[i] = values[i + 1];
          origins[i] = origins[i + 1];
          values[i + 1] = value;
          origins[i + 1] = origin;
        }
      }
    }
  } else {
    merge(tile, tile_origins, 0, left_count, count, mine, values, origins);
  }
  PUBLISH
  for (i32 width = p.width == 0 ? ITEMS : piece; width < piece; width *= 2) {
    const i32 first = mine & -(2 * width);
    merge(tile, tile_origins, first, min(first + width, end), min(first + 2 * width, end),
          mine - first, values, origins);
    PUBLISH
  }

  PRAGMA(unroll)
  for (i32 i = 0; i < ITEMS; ++i) {
    const i32 cell = i * LARGEST_GROUP + lane;
    const i32 place = cell & (piece - 1);
    if (place >= count || cell >> piece_bits >= rows) continue;
    const i64 at = base + (cell >> piece_bits) * p.length + start + place;
    // The last launch of an argsort has no use for the values.
    if (!POSITIONS || max(2 * p.width, p.piece) < p.length) out[at] = tile[CELL(cell)];
    if (POSITIONS) {
      const i64 source = SOURCE((i32)tile_origins[CELL(cell)]);
      positions_out[at] = p.width == 0 ? source : positions_in[base + source];
    }
  }
}
