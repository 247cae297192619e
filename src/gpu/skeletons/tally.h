// A table in group memory that stands in for a small target of additions. It has 2^bits copies of
// each bin. It starts from -0, which is the one number that changes no float.
#define OPEN_TALLY(room, bins, bits)                                                      \
  GROUP_MEMORY T table[room] __attribute__((aligned(8)));                                 \
  for (i32 i = (i32)LOCAL_ID; i < (bins) << (bits); i += LARGEST_GROUP) table[i] = -(T)0; \
  BARRIER

FN LOCAL T* tally_cell(LOCAL T* table, i32 bin, i32 bits, i32 copy) {
  return table + (bin << bits) + (copy & ((1 << bits) - 1));
}

#define TALLY(bin, bits, value) scatter_in_group(tally_cell(table, bin, bits, (i32)LOCAL_ID), value)

FN void close_tally(LOCAL T* table, GLOBAL T* target, i32 bins, i32 bits) {
  BARRIER;
  for (i32 bin = (i32)LOCAL_ID; bin < bins; bin += LARGEST_GROUP) {
    T total = -(T)0;
    for (i32 copy = 0; copy < 1 << bits; ++copy) {
      total = COMBINE(total, *tally_cell(table, bin, bits, bin + copy));
    }
    if (total != 0 || (!INTEGER && 1 / total > 0)) scatter(target + bin, total);
  }
}
