// SCATTER combines a value into an element of 8 or 16 BITS in the memory of SPACE, by the formula
// COMBINE. It does a compare-and-swap on the aligned 32-bit word that contains the element, so the
// other bytes of that word are only ever replaced by themselves.
FN void SCATTER(SPACE T* target, T value) {
  const u32 byte_offset = (u32)((size_t)target & 3);
  SPACE u32* word = (SPACE u32*)((SPACE u8*)target - byte_offset);
  const u32 shift = 8 * byte_offset;
  const u32 mask = ((1u << BITS) - 1) << shift;
#ifdef HAS_PTX
  u32 expected = *(volatile SPACE u32*)word;
#else
  u32 expected = ATOMIC_ADD_32(word, 0u);
#endif
  for (;;) {
    const u32 combined = (u32)COMBINE((T)(expected >> shift), value);
    const u32 desired = (expected & ~mask) | (combined << shift & mask);
    if (desired == expected) return;
    const u32 found = COMPARE_AND_SWAP_32(word, expected, desired);
    if (found == expected) return;
    expected = found;
  }
}
