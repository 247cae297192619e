// GROUP_FOLD combines the values of a group of any shape by the formula COMBINE, in the order of
// their work items. It gives all of them with a `reach` of 2, those up to this one with 1, and with
// 0 those before it, or else zero. The whole group must call it.
FN T GROUP_FOLD(LOCAL void* memory, T value, i32 reach) {
  LOCAL T* board = (LOCAL T*)memory;
  const u32 id = (u32)((LOCAL_ID_Z * GROUP_SIZE_Y + LOCAL_ID_Y) * GROUP_SIZE + LOCAL_ID);
  const u32 count = (u32)(GROUP_SIZE * GROUP_SIZE_Y * GROUP_SIZE_Z);
#ifdef HAS_PTX
  const u32 members = (id | 31) < count ? ~0u : (1u << count % 32) - 1;
  union {
    u32 words[sizeof(T) / 4];
    T value;
  } below;
  // The last turn fetches the total before this work item's.
  UNROLLED
  for (u32 turn = 0; turn < 6; ++turn) {
    const u32 distance = 1u << turn % 5;
    below.value = value;
    for (u32 i = 0; i < sizeof(T) / 4; ++i) {
      asm volatile("shfl.sync.up.b32 %0, %0, %1, 0, %2;"
                   : "+r"(below.words[i])
                   : "r"(distance), "r"(members));
    }
    if (turn < 5 && id % 32 >= distance) value = COMBINE(below.value, value);
  }
  BARRIER;
  if (id % 32 == 31 || id == count - 1) board[id / 32] = value;
  BARRIER;
  const u32 warps = reach == 2 ? (count + 31) / 32 : id / 32;
  T before = board[0];
  for (u32 warp = 1; warp < warps; ++warp) before = COMBINE(before, board[warp]);
  if (reach == 2 || (reach == 0 && id % 32 == 0)) return warps == 0 ? 0 : before;
  if (reach == 0) value = below.value;
  return warps == 0 ? value : COMBINE(before, value);
#else
  for (u32 distance = 1; distance < count; distance *= 2) {
    BARRIER;
    board[id] = value;
    BARRIER;
    if (id >= distance) value = COMBINE(board[id - distance], value);
  }
  BARRIER;
  board[id] = value;
  BARRIER;
  return reach == 2 ? board[count - 1] : reach == 1 ? value : id == 0 ? 0 : board[id - 1];
#endif
}
