// Lets the groups of one launch scan consecutive chunks of a row, by the formula JOIN over Total.
// Each posts its chunk's total, and the last of every 32 also posts theirs together, on the next
// level. What comes before a chunk is then at most 31 posts of each level, always joined in the
// same order, so that timing never shows in a result. Chunks are dealt in the order that groups
// start, so a group waits only for those that are running.
#define POST_WORDS ((sizeof(Total) + 3) / 4)
#define LEVELS 7

// PTX makes a volatile access atomic, which OpenCL does not.
#ifdef HAS_PTX
#define STORE_WORD(place, word) *(place) = (word)
#define LOAD_WORD(place) (*(place))
#else
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define STORE_WORD atom_xchg
#define LOAD_WORD(place) atom_add(place, (u64)0)
#endif

typedef union {
  u32 words[POST_WORDS];
  Total total;
} Post;

// The first word of `posts` counts the groups that have started, and the last one clears it.
FN u32 take_ticket(GLOBAL u64* posts, LOCAL void* board, u32 groups) {
  if (LOCAL_ID == 0) {
    const u32 ticket = ATOMIC_ADD_32((GLOBAL u32*)posts, 1u);
    if (ticket == groups - 1) ATOMIC_ADD_32((GLOBAL u32*)posts, 0 - groups);
    *(LOCAL u32*)board = ticket;
  }
  BARRIER;
  return *(LOCAL u32*)board;
}

// Every word carries the launch's stamp, so none needs clearing, and no fence orders them.
FN void write_post(volatile GLOBAL u64* place, u32 stamp, Total total) {
  Post post = {{0}};
  post.total = total;
  for (u32 i = 0; i < POST_WORDS; ++i) STORE_WORD(place + i, (u64)stamp << 32 | post.words[i]);
}

FN Total read_post(volatile GLOBAL u64* place, u32 stamp) {
  Post post;
  for (u32 i = 0; i < POST_WORDS; ++i) {
    u64 word = LOAD_WORD(place + i);
    while (word >> 32 != stamp) word = LOAD_WORD(place + i);
    post.words[i] = (u32)word;
  }
  return post.total;
}

// Takes each work item's part of the chunk's total, and gives the total of the chunks before.
FN Total look_back(GLOBAL u64* posts, u32 stamp, LOCAL void* board, u32 ticket, u32 chunks,
                   Total own, Total identity) {
  const u32 chunk = ticket % chunks;
  const u32 level = (u32)LOCAL_ID / 32;
  const u32 lane = (u32)LOCAL_ID % 32;
  // A row has room for twice its chunks, and each level takes half of what is left.
#define POST(level, number) \
  (posts + 1 +              \
   (2 * (u64)(ticket - chunk + chunks) - (2 * chunks >> (level)) + (number)) * POST_WORDS)
  for (u32 distance = 1; distance < LARGEST_GROUP; distance *= 2) {
    own = JOIN(own, EXCHANGE(board, own, distance));
  }
  if (LOCAL_ID == 0) write_post(POST(0, chunk), stamp, own);
  const u32 number = level < LEVELS ? chunk >> 5 * level : 0;
  Total sum =
      lane < number % 32 ? read_post(POST(level, number / 32 * 32 + lane), stamp) : identity;
  for (u32 distance = 1; distance < 32; distance *= 2) {
    sum = JOIN(sum, EXCHANGE(board, sum, distance));
  }
  // This post must not wait for the higher levels, or the groups would form one long chain.
  if (LOCAL_ID == 0 && chunk % 32 == 31) write_post(POST(1, chunk / 32), stamp, JOIN(sum, own));
  BARRIER;
  if (lane == 0) ((LOCAL Total*)board)[level] = sum;
  BARRIER;
  Total before = ((LOCAL Total*)board)[0];
  for (u32 it = 1; it < LEVELS && chunk >> 5 * it != 0; ++it) {
    before = JOIN(((LOCAL Total*)board)[it], before);
    if (LOCAL_ID == 0 && it + 1 < LEVELS && (chunk + 1) % (32u << 5 * it) == 0)
      write_post(POST(it + 1, chunk >> 5 * (it + 1)), stamp, JOIN(before, own));
  }
  return before;
}
