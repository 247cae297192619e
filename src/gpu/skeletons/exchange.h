// Swaps a value with the work item whose local id differs by the bit `distance`. The whole group
// must call it. `board` has room for a T from each.
FN T F(exchange)(LOCAL void* board, T value, u32 distance) {
#ifdef HAS_PTX
  if (distance < 32) {
    union {
      u32 words[(sizeof(T) + 3) / 4];
      T value;
    } it = {{0}};
    it.value = value;
    for (u32 i = 0; i < (sizeof(T) + 3) / 4; ++i) {
      asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(it.words[i]) : "r"(distance));
    }
    return it.value;
  }
#endif
  BARRIER;
  ((LOCAL T*)board)[LOCAL_ID] = value;
  BARRIER;
  return ((LOCAL T*)board)[LOCAL_ID ^ distance];
}
