// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits from a counter and a key.

typedef struct {
  u32 a, b, c, d;
} Block;

FN Block philox(u64 low, u64 high, u64 key) {
  Block it = {(u32)low, (u32)(low >> 32), (u32)high, (u32)(high >> 32)};
  UNROLLED
  for (u32 turn = 0; turn < 10; ++turn) {
    const u64 first = (u64)0xd2511f53u * it.a;
    const u64 second = (u64)0xcd9e8d57u * it.c;
    it.a = (u32)(second >> 32) ^ it.b ^ ((u32)key + turn * 0x9e3779b9u);
    it.b = (u32)second;
    it.c = (u32)(first >> 32) ^ it.d ^ ((u32)(key >> 32) + turn * 0xbb67ae85u);
    it.d = (u32)first;
  }
  return it;
}

FN u64 joined_words(u32 low, u32 high) { return (u64)high << 32 | low; }
