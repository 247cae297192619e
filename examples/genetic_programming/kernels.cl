// A program is a row of up to LENGTH codes in postfix order. The first four codes are operations,
// and code 4 + n is row n of the inputs. With BOOLEAN, each bit of a word is a fitness case.
#define OPERATIONS 4
#define EACH 4

#if BOOLEAN
#define APPLY(code, a, b) \
  (code == 0 ? (a) & (b) : code == 1 ? (a) | (b) : code == 2 ? ~((a) & (b)) : ~((a) | (b)))
#define ERROR(a, b) (float)COUNT_ONES((a) ^ (b))
#else
#define APPLY(code, a, b) \
  (code == 0 ? (a) + (b) : code == 1 ? (a) - (b) : code == 2 ? (a) * (b) : (a) / (b))
#define ERROR(a, b) (((a) - (b)) * ((a) - (b)))
#endif

// A group takes one program, so its work items never diverge. Each runs several cases at a time,
// which share the cost of reading a code.
KERNEL evaluate(const GLOBAL u8* programs, const GLOBAL i32* lengths, const GLOBAL T* inputs,
                const GLOBAL T* targets, GLOBAL float* errors) {
  const GLOBAL u8* program = programs + (i64)GROUP_ID * LENGTH;
  const i32 length = lengths[GROUP_ID];
  const i32 cases = SIZE(targets);
  float error = 0;
  for (i32 first = LOCAL_ID; first < cases; first += EACH * GROUP_SIZE) {
    T top[EACH] = {0};
    T stack[LENGTH / 2 + 1][EACH];
    i32 own[EACH];
    i32 depth = 0;
    UNROLLED
    for (i32 k = 0; k < EACH; ++k) own[k] = min(first + k * (i32)GROUP_SIZE, cases - 1);
    for (i32 at = 0; at < length; ++at) {
      const i32 code = program[at];
      if (code >= OPERATIONS) {
        const GLOBAL T* row = inputs + (i64)(code - OPERATIONS) * cases;
        UNROLLED
        for (i32 k = 0; k < EACH; ++k) {
          stack[depth][k] = top[k];
          top[k] = row[own[k]];
        }
        ++depth;
      } else {
        --depth;
        UNROLLED
        for (i32 k = 0; k < EACH; ++k) top[k] = APPLY(code, stack[depth][k], top[k]);
      }
    }
    UNROLLED
    for (i32 k = 0; k < EACH; ++k) {
      if (first + k * (i32)GROUP_SIZE < cases) error += ERROR(top[k], targets[own[k]]);
    }
  }
  error = GROUP_SUM(error);
  if (LOCAL_ID == 0) errors[GROUP_ID] = error;
}

// Where the subtree that ends at `last` begins.
FN i32 start_of(const GLOBAL u8* program, i32 last) {
  for (i32 open = 0;; --last) {
    open += program[last] < OPERATIONS ? 1 : -1;
    if (open < 0) return last;
  }
}

FN u32 tournament(const GLOBAL float* scores, u32 count, Block bits) {
  const u32 rivals[] = {bits.b % count, bits.c % count, bits.d % count};
  u32 best = bits.a % count;
  for (i32 i = 0; i < 3; ++i) best = scores[rivals[i]] < scores[best] ? rivals[i] : best;
  return best;
}

// A child is one parent with a subtree of another's, or with one code changed.
KERNEL breed(const GLOBAL u8* programs, const GLOBAL i32* lengths, const GLOBAL float* scores,
             i32 terminals, Random random, GLOBAL u8* children, GLOBAL i32* child_lengths) {
  const i64 number = GLOBAL_ID;
  if (number >= SIZE(lengths)) return;
  const u32 first = tournament(scores, SIZE(scores), random_block(random, 3 * number));
  const u32 second = tournament(scores, SIZE(scores), random_block(random, 3 * number + 1));
  const Block bits = random_block(random, 3 * number + 2);
  const GLOBAL u8* mother = programs + (i64)first * LENGTH;
  const GLOBAL u8* father = programs + (i64)second * LENGTH;
  const i32 cut_end = bits.a % lengths[first];
  const i32 cut = start_of(mother, cut_end);
  const i32 graft_end = bits.b % lengths[second];
  const i32 graft = start_of(father, graft_end);
  const i32 growth = graft_end - graft - (cut_end - cut);
  const bool crosses = bits.c % 4 != 0 && lengths[first] + growth <= LENGTH;
  GLOBAL u8* child = children + number * LENGTH;
  child_lengths[number] = lengths[first] + (crosses ? growth : 0);
  for (i32 at = 0; at < child_lengths[number]; ++at) {
    child[at] = !crosses || at < cut     ? mother[at]
                : at <= cut_end + growth ? father[graft + at - cut]
                                         : mother[at - growth];
  }
  if (crosses) return;
  child[cut_end] =
      child[cut_end] < OPERATIONS ? bits.d % OPERATIONS : OPERATIONS + bits.d % terminals;
}
