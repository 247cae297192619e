// SCATTER adds to a 64-bit integer in the memory of SPACE on a device that has only 32-bit atomics.
// The work item that overflows the low word adds the carry to the high word, so the sum is exact
// once all additions have finished, in whatever order they ran.
FN void SCATTER(SPACE T* target, T value) {
  SPACE u32* words = (SPACE u32*)target;
  const u32 low = (u32)value;
  const u32 carry = ATOMIC_ADD_32(words, low) > ~low ? 1 : 0;
  const u32 high = (u32)((u64)value >> 32) + carry;
  if (high != 0) ATOMIC_ADD_32(words + 1, high);
}
