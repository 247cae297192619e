// The words that users' kernels have, beyond those of generated ones. docs/kernels.md lists them.
#ifdef IS_CUDA
#define OVERLOADED
#define GROUP_ID_Y blockIdx.y
#define GROUP_ID_Z blockIdx.z
#define GROUP_SIZE_Y blockDim.y
#define GROUP_SIZE_Z blockDim.z
#define LOCAL_ID_Y threadIdx.y
#define LOCAL_ID_Z threadIdx.z
#define GROUP_COUNT gridDim.x
#define GROUP_COUNT_Y gridDim.y
#define GROUP_COUNT_Z gridDim.z
#define ATOMIC_AND atomicAnd
#define ATOMIC_OR atomicOr
#define ATOMIC_XOR atomicXor
#define ATOMIC_EXCHANGE atomicExch
#define ATOMIC_COMPARE_EXCHANGE atomicCAS
#else
#define OVERLOADED __attribute__((overloadable))
#define GROUP_ID_Y get_group_id(1)
#define GROUP_ID_Z get_group_id(2)
#define GROUP_SIZE_Y get_local_size(1)
#define GROUP_SIZE_Z get_local_size(2)
#define LOCAL_ID_Y get_local_id(1)
#define LOCAL_ID_Z get_local_id(2)
#define GROUP_COUNT get_num_groups(0)
#define GROUP_COUNT_Y get_num_groups(1)
#define GROUP_COUNT_Z get_num_groups(2)
#define ATOMIC_AND atomic_and
#define ATOMIC_OR atomic_or
#define ATOMIC_XOR atomic_xor
#define ATOMIC_EXCHANGE atomic_xchg
#define ATOMIC_COMPARE_EXCHANGE atomic_cmpxchg
#endif

#define GLOBAL_ID ((i64)GROUP_ID * (i64)GROUP_SIZE + (i64)LOCAL_ID)
#define GLOBAL_ID_Y ((i64)GROUP_ID_Y * (i64)GROUP_SIZE_Y + (i64)LOCAL_ID_Y)
#define GLOBAL_ID_Z ((i64)GROUP_ID_Z * (i64)GROUP_SIZE_Z + (i64)LOCAL_ID_Z)
#define GLOBAL_SIZE ((i64)GROUP_COUNT * (i64)GROUP_SIZE)
#define GLOBAL_SIZE_Y ((i64)GROUP_COUNT_Y * (i64)GROUP_SIZE_Y)
#define GLOBAL_SIZE_Z ((i64)GROUP_COUNT_Z * (i64)GROUP_SIZE_Z)

// An array's parameter comes with a struct of its offset, size, shape and strides. The pointer's
// name holds the rank, so that a wrong number of indices does not compile.
#define SIZE(x) nd_##x.size
#define ND_STEP(x, axis, i) ND_CHECKED(x, axis, i, x.shape[axis]) * x.strides[axis]
#define AT1(x, i) x.with_1_index[ND_STEP(x, 0, i)]
#define AT2(x, i, j) x.with_2_indices[ND_STEP(x, 0, i) + ND_STEP(x, 1, j)]
#define AT3(x, i, j, k) x.with_3_indices[ND_STEP(x, 0, i) + ND_STEP(x, 1, j) + ND_STEP(x, 2, k)]
#define AT4(x, i, j, k, l) \
  x.with_4_indices[ND_STEP(x, 0, i) + ND_STEP(x, 1, j) + ND_STEP(x, 2, k) + ND_STEP(x, 3, l)]
#define FLAT(x, n) \
  x.data[nd_place(x.shape, x.strides, sizeof x.shape / 8, ND_CHECKED(x, -1, n, x.size))]

// watch.h gives these two their meaning.
#define ND_CHECKED(x, axis, i, size) (i)
#undef assert
#define assert(condition) ((void)0)

FN i64 nd_place(const i64* shape, const i64* strides, i32 rank, i64 n) {
  i64 place = 0;
  for (i32 axis = rank - 1; axis > 0; --axis) {
    place += n % shape[axis] * strides[axis];
    n /= shape[axis];
  }
  return place + n * strides[0];
}

#define ATOMIC_ADD nd_atomic_add
#define ATOMIC_MIN nd_atomic_minimum
#define ATOMIC_MAX nd_atomic_maximum
#define GROUP_SUM(value) nd_group_add(nd_board, value, 2)
#define GROUP_MIN(value) nd_group_minimum(nd_board, value, 2)
#define GROUP_MAX(value) nd_group_maximum(nd_board, value, 2)
#define GROUP_SCAN(value) nd_group_add(nd_board, value, 1)
#define GROUP_EXCLUSIVE_SCAN(value) nd_group_add(nd_board, value, 0)

// As structs, the 16-bit floats cannot be taken for integers.
typedef struct {
  u16 bits;
} f16;
typedef struct {
  u16 bits;
} bf16;

#define WIDEN nd_widen
#define NARROW(Type, value) nd_narrow((Type*)0, value)
#define WIDE_AS_IT_IS(Type)                                 \
  FN Type OVERLOADED nd_widen(Type value) { return value; } \
  FN Type OVERLOADED nd_narrow(Type* like, Type value) { return value; }
#define WIDE_AS_FLOAT(Type, dtype)                                               \
  FN float OVERLOADED nd_widen(Type value) { return widen_##dtype(value.bits); } \
  FN Type OVERLOADED nd_narrow(Type* like, float value) {                        \
    const Type result = {narrow_##dtype(value)};                                 \
    return result;                                                               \
  }
WIDE_AS_FLOAT(f16, float16)
WIDE_AS_FLOAT(bf16, bfloat16)

// A dtype parameter T comes with the macros T_WIDE and T_FORMULA.
#define WIDE(T) T##_WIDE
#define CALL(T, name) T##_FORMULA(name)

// The high half of Philox's counter is 0 in a generator's own stream.
typedef struct {
  u64 key, block;
} Random;

FN Block random_block(Random generator, u64 number) {
  return philox(generator.block, number + 1, generator.key);
}
FN float uniform_float(u32 bits) { return (float)(bits >> 8) * 5.9604644775390625e-8f; }
FN float normal_float(u32 first, u32 second) {
  return sqrt(-2 * log(1 - uniform_float(first))) * cos(6.28318530718f * uniform_float(second));
}
#ifdef HAS_FLOAT64
FN double uniform_double(u32 low, u32 high) {
  return (double)(joined_words(low, high) >> 11) * 1.1102230246251565e-16;
}
#endif
