// Formulas for uint64 that draw from Philox. A stream's blocks are numbered from `first`.

// The stream's 32-bit word, or 64-bit word, at `position`.
FN T F(random32)(T position, T key, T first) {
  const Block it = philox(first + (position >> 2), 0, key);
  return position & 2 ? (position & 1 ? it.d : it.c) : (position & 1 ? it.b : it.a);
}

FN T F(random64)(T position, T key, T first) {
  const Block it = philox(first + (position >> 1), 0, key);
  return position & 1 ? joined_words(it.c, it.d) : joined_words(it.a, it.b);
}

// With these as constants, a compiler sees that neighbours draw on one block.
FN T F(first_of_pair)(T position) { return position & ~(T)1; }
FN T F(second_of_pair)(T position) { return position | 1; }

// Random bits as a number below `range`, where 0 stands for 2^64, with no bias (Lemire, 2019). Bits
// that are rejected are the key to others.
FN T F(random_below)(T bits, T range) {
  if (range == 0) return bits;
  for (u32 attempt = 0; attempt < 128 && bits * range < range && bits * range < (0 - range) % range;
       ++attempt) {
    const Block it = philox(attempt, 1, bits);
    bits = joined_words(it.a, it.b);
  }
  const T low = (T)(u32)bits * (u32)range;
  const T middle = (bits >> 32) * (u32)range + (low >> 32);
  const T other = (T)(u32)bits * (range >> 32) + (u32)middle;
  return (bits >> 32) * (range >> 32) + (middle >> 32) + (other >> 32);
}
