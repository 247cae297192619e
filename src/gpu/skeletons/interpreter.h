// Runs a script (see src/ir/script.hpp) whose operands are T or bool. A bool is held as a T.
// `apply` and `fold` stand before this text, and choose a formula by an instruction's code.
typedef struct {
  u64 first;
  i32 row_stride, column_stride;
} Operand;

typedef struct {
  Operand operands[4];
  u8 places[4];
  i32 count, columns;
  u16 lanes, code;
} Instruction;

#define INSTRUCTION_WORDS (sizeof(Instruction) / 8)

typedef struct {
  u64 length;
  u64 words[SCRIPT_LENGTH * INSTRUCTION_WORDS];
} Arguments;

typedef GLOBAL u8* Buffer;

typedef struct {
  union {
    u64 words[SCRIPT_LENGTH * INSTRUCTION_WORDS];
    Instruction at[SCRIPT_LENGTH];
  } instructions;
  Buffer buffers[SCRIPT_BUFFERS];
} Script;

FN i32 position(const LOCAL Instruction* it, i32 operand, i32 element) {
  const LOCAL Operand* where = &it->operands[operand];
  const i32 row = element < it->columns ? 0 : (i32)((u32)element / (u32)it->columns);
  return (i32)where->first + row * where->row_stride +
         (element - row * it->columns) * where->column_stride;
}

FN T load(const LOCAL Script* script, const LOCAL Instruction* it, i32 operand, i32 element) {
  const u32 place = it->places[operand];
  if (place % BOOL_PLACE == SCRIPT_BUFFERS) {
    union {
      u64 bits;
      T value;
      Bool truth;
    } scalar = {it->operands[operand].first};
    return place >= BOOL_PLACE ? (T)scalar.truth : scalar.value;
  }
  const Buffer buffer = script->buffers[place % BOOL_PLACE];
  const i32 at = position(it, operand, element);
  return place >= BOOL_PLACE ? (T)buffer[at] : ((GLOBAL T*)buffer)[at];
}

FN void store(const LOCAL Script* script, const LOCAL Instruction* it, i32 element, T value) {
  const Buffer buffer = script->buffers[it->places[0] % BOOL_PLACE];
  const i32 at = position(it, 0, element);
  if (it->places[0] >= BOOL_PLACE) {
    buffer[at] = value != 0;
  } else {
    ((GLOBAL T*)buffer)[at] = value;
  }
}

#define PARAMETER(number) Buffer b##number,
#define KEEP(number) script.buffers[number] = b##number;

KERNEL KERNEL_NAME(FOR_EACH_BUFFER(PARAMETER) const Arguments p) {
  GROUP_MEMORY Script script;
  GROUP_MEMORY T board[LARGEST_GROUP];
  const i32 lane = (i32)LOCAL_ID;
  const i32 element = (i32)GROUP_ID * LARGEST_GROUP + lane;
  const i32 length = (i32)p.length;
  // Fetched side by side, rather than one wait for each instruction.
  for (i32 word = lane; word < length * (i32)INSTRUCTION_WORDS; word += LARGEST_GROUP) {
    script.instructions.words[word] = p.words[word];
  }
  if (lane == 0) {
    FOR_EACH_BUFFER(KEEP)
  }
  AWAIT_PREVIOUS_KERNEL;

  for (i32 number = 0; number < length; ++number) {
    BARRIER;
    const LOCAL Instruction* it = &script.instructions.at[number];
    const i32 lanes = it->lanes;
    T result = 0;
    if (lanes != 0) {
      // The same order of terms as in a compiled kernel that has no outer loop.
      result = load(&script, it, 2, 0);
      for (i32 term = lane; term < it->count && lane < lanes; term += lanes) {
        result = fold(it->code, result, load(&script, it, 1, term));
      }
    } else if (element < it->count) {
      result = apply(it->code, load(&script, it, 1, element), load(&script, it, 2, element),
                     load(&script, it, 3, element));
    }
    for (i32 distance = 1; distance < lanes; distance *= 2) {
      result = fold(it->code, result, F(exchange)(board, result, distance));
    }
    if (element < (lanes != 0 ? 1 : it->count)) store(&script, it, element, result);
  }
}
