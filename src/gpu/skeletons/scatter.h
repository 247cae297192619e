// SCATTER combines a value into the memory of SPACE atomically, by the formula COMBINE, and returns
// what was there. T has 32 or 64 BITS. The text may stand many times. Where HAS_PTX is defined, it
// is the compute capability.
#if BITS == 32
#define Word u32
#else
#define Word u64
#endif

#if defined(IS_CUDA)
#define ADD_WORDS atomicAdd
#define COMPARE_AND_SWAP atomicCAS
#elif BITS == 32
#define ADD_WORDS atomic_add
#define COMPARE_AND_SWAP atomic_cmpxchg
#else
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define ADD_WORDS atom_add
#define COMPARE_AND_SWAP atom_cmpxchg
#endif

FN T SCATTER(SPACE T* target, T value) {
#if ADDS && INTEGER
  return (T)ADD_WORDS((SPACE Word*)target, (Word)value);
#else
#if ADDS && defined(HAS_PTX) && (BITS == 32 || HAS_PTX >= 60)
  // The float32 instruction flushes subnormals, which can matter only beside a tiny term.
  if (BITS == 64 || !(fabs(value) < 1e-30f)) {
#if defined(IS_CUDA)
    return atomicAdd(target, value);
#elif BITS == 32
    asm volatile("atom" PTX_SPACE ".add.f32 %0, [%1], %0;"
                 : "+f"(value)
                 : "l"((u64)target)
                 : "memory");
    return value;
#else
    asm volatile("atom" PTX_SPACE ".add.f64 %0, [%1], %0;"
                 : "+d"(value)
                 : "l"((u64)target)
                 : "memory");
    return value;
#endif
  }
#endif
  union {
    Word bits;
    T value;
  } seen, wanted;
#ifdef HAS_PTX
  seen.bits = *(volatile SPACE Word*)target;
#else
  seen.bits = ADD_WORDS((SPACE Word*)target, (Word)0);
#endif
  for (;;) {
    wanted.value = COMBINE(seen.value, value);
    if (wanted.bits == seen.bits) return seen.value;
    const Word found = COMPARE_AND_SWAP((SPACE Word*)target, seen.bits, wanted.bits);
    if (found == seen.bits) return seen.value;
    seen.bits = found;
  }
#endif
}
#undef Word
#undef ADD_WORDS
#undef COMPARE_AND_SWAP
