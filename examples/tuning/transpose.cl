// Three attempts at y = x.T. The first forgets that a launch is rounded up to whole blocks.
KERNEL broken(const ARRAY(float, 2) x, ARRAY(float, 2) y) {
  AT2(y, GLOBAL_ID, GLOBAL_ID_Y) = AT2(x, GLOBAL_ID_Y, GLOBAL_ID);
}

// Neighbouring work items write far apart.
KERNEL plain(const ARRAY(float, 2) x, ARRAY(float, 2) y) {
  if (GLOBAL_ID_Y < x.shape[0] && GLOBAL_ID < x.shape[1])
    AT2(y, GLOBAL_ID, GLOBAL_ID_Y) = AT2(x, GLOBAL_ID_Y, GLOBAL_ID);
}

// A group of 32 by 8 turns a square of 32 by 32 in its own memory. With a PITCH of 32, a column of
// that lies in one bank.
KERNEL tiled(const ARRAY(float, 2) x, ARRAY(float, 2) y) {
  GROUP_MEMORY float tile[32][PITCH];
  const i64 top = GROUP_ID_Y * 32, left = GROUP_ID * 32;
  UNROLLED
  for (i32 i = 0; i < 32; i += 8) {
    const i64 row = top + LOCAL_ID_Y + i, column = left + LOCAL_ID;
    if (row < x.shape[0] && column < x.shape[1])
      tile[LOCAL_ID_Y + i][LOCAL_ID] = AT2(x, row, column);
  }
#ifndef FORGETFUL
  BARRIER;
#endif
  UNROLLED
  for (i32 i = 0; i < 32; i += 8) {
    const i64 row = left + LOCAL_ID_Y + i, column = top + LOCAL_ID;
    if (row < y.shape[0] && column < y.shape[1])
      AT2(y, row, column) = tile[LOCAL_ID][LOCAL_ID_Y + i];
  }
}
