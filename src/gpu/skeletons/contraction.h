// A group computes one tile of a contraction. Everything is counted in runs of RUN elements. In
// each step the group brings DEPTH runs of the sum into group memory, for both factors, and every
// work item adds their products to its own squares of totals. Meanwhile the next step's loads are
// under way. `load_x`, `load_y` and `store` stand before this text.
#define X_WIDE (X_LANES * X_EACH)
#define Y_WIDE (Y_LANES * Y_EACH)
#define SLICE (X_LANES * Y_LANES)
#define LOADS(side) ((side##_WIDE * DEPTH + LARGEST_GROUP - 1) / LARGEST_GROUP)
// The gap spreads the squares of one run over the banks.
#define PITCH(side) (RUN * side##_WIDE + (DEPTH < 8 ? 8 / DEPTH : 1))

// Visits the squares of a step that fall to this work item. Its neighbours have those next in
// memory.
#define FOR_EACH_SQUARE(side, statement)                                                  \
  UNROLLED                                                                                \
  for (i32 i = 0; i < LOADS(side); ++i) {                                                 \
    const u32 number = (u32)i * LARGEST_GROUP + id;                                       \
    const i32 across = side##_ALONG_SUM ? number / DEPTH : number % side##_WIDE;          \
    const i32 down = side##_ALONG_SUM ? number % DEPTH : number / side##_WIDE;            \
    if ((i + 1) * LARGEST_GROUP <= side##_WIDE * DEPTH || number < side##_WIDE * DEPTH) { \
      statement;                                                                          \
    }                                                                                     \
  }

// Past an end, the last run is loaded again and never used.
#define FETCH(side, load, squares, first, step)                                        \
  FOR_EACH_SQUARE(side, load(BUFFERS p, batch, min((first) + across, side##_RUNS - 1), \
                             min((step) + down, end - 1), squares[i]))

#define PUBLISH(side, tile, squares)                                            \
  FOR_EACH_SQUARE(side, UNROLLED for (i32 k = 0; k < RUN; ++k)                  \
                            tile[down * PITCH(side) + k * side##_WIDE + across] \
                                .raw = squares[i][k].raw)

KERNEL_WITH_RESIDENT(RESIDENT_GROUPS) KERNEL_NAME(PARAMETERS const Arguments p) {
  GROUP_MEMORY Run x_tile[DEPTH * PITCH(X)];
  GROUP_MEMORY Run y_tile[DEPTH * PITCH(Y)];
#if SLICES > 1
  GROUP_MEMORY T shares[RUN][RUN][LARGEST_GROUP];
#endif
  const u32 id = (u32)LOCAL_ID;
  const u32 x_tiles = (u32)((X_RUNS + X_WIDE - 1) / X_WIDE);
  const u32 y_tiles = (u32)((Y_RUNS + Y_WIDE - 1) / Y_WIDE);
  const Index batch = (u32)GROUP_ID / (x_tiles * y_tiles);
  const u32 tile = (u32)GROUP_ID % (x_tiles * y_tiles);
  // The smaller factor is the one that is read again and again, from the cache.
  const u32 fewer = min(x_tiles, y_tiles);
  const Index x_first = (Index)(x_tiles == fewer ? tile % fewer : tile / fewer) * X_WIDE;
  const Index y_first = (Index)(x_tiles == fewer ? tile / fewer : tile % fewer) * Y_WIDE;
  const Index begin = chunk_of(batch, p) * SHARE;
  const Index end = min(begin + SHARE, SUM_RUNS);
  const i32 x_lane = id % X_LANES;
  const i32 y_lane = id % SLICE / X_LANES;
  const i32 slice = SLICES > 1 ? id / SLICE : 0;

  Run totals[Y_EACH][X_EACH][RUN];
#define FOR_EACH_TOTAL(statement)                                                         \
  UNROLLED for (i32 y = 0; y < Y_EACH; ++y) UNROLLED for (i32 row = 0; row < RUN; ++row)  \
      UNROLLED for (i32 x = 0; x < X_EACH; ++x) UNROLLED for (i32 at = 0; at < RUN; ++at) \
          statement
#define TOTAL totals[y][x][row].at[at]
  FOR_EACH_TOTAL(TOTAL = ZERO);

  Run x_squares[LOADS(X)][RUN];
  Run y_squares[LOADS(Y)][RUN];
  AWAIT_PREVIOUS_KERNEL;
  FETCH(X, load_x, x_squares, x_first, begin)
  FETCH(Y, load_y, y_squares, y_first, begin)
  for (Index step = begin; step < end; step += DEPTH) {
    BARRIER;
    PUBLISH(X, x_tile, x_squares)
    PUBLISH(Y, y_tile, y_squares)
    BARRIER;
    if (step + DEPTH < end) {
      FETCH(X, load_x, x_squares, x_first, step + DEPTH)
      FETCH(Y, load_y, y_squares, y_first, step + DEPTH)
    }
    const i32 depth = (i32)min(end - step, (Index)DEPTH);
    PRAGMA(unroll 1)
    for (i32 down = slice; down < depth; down += SLICES) {
      UNROLLED
      for (i32 k = 0; k < RUN; ++k) {
        Run xs[X_EACH];
        Run ys[Y_EACH];
        UNROLLED
        for (i32 x = 0; x < X_EACH; ++x)
          xs[x].raw = x_tile[down * PITCH(X) + k * X_WIDE + x * X_LANES + x_lane].raw;
        UNROLLED
        for (i32 y = 0; y < Y_EACH; ++y)
          ys[y].raw = y_tile[down * PITCH(Y) + k * Y_WIDE + y * Y_LANES + y_lane].raw;
        FOR_EACH_TOTAL(TOTAL = F(multiply_add)(xs[x].at[at], ys[y].at[row], TOTAL));
      }
    }
  }

#if SLICES > 1
  // Each work item then has one square.
  FOR_EACH_TOTAL(shares[row][at][id] = TOTAL);
  BARRIER;
  if (slice > 0) return;
  for (i32 other = 1; other < SLICES; ++other) {
    FOR_EACH_TOTAL(TOTAL = F(add)(TOTAL, shares[row][at][other * SLICE + id]));
  }
#endif
  UNROLLED
  for (i32 y = 0; y < Y_EACH; ++y) {
    UNROLLED
    for (i32 x = 0; x < X_EACH; ++x) {
      const Index across = x_first + x * X_LANES + x_lane;
      const Index down = y_first + y * Y_LANES + y_lane;
      if (across < X_RUNS && down < Y_RUNS) store(BUFFERS p, batch, across, down, totals[y][x]);
    }
  }
}
