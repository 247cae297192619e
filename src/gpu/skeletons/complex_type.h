// COMPLEX_OF is the type of a complex number, with the members `re` and `im`. rusticl 25 gives
// wrong results for a contraction's tiles of structs, so there it is a vector.
#ifdef NDGPU_RUSTICL
#define COMPLEX_OF(Part, bytes) Part##2
#define re s0
#define im s1
#else
#define COMPLEX_OF(Part, bytes)            \
  struct __attribute__((aligned(bytes))) { \
    Part re, im;                           \
  }
#endif
