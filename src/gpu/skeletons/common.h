// Types and index arithmetic for every kernel.
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef u8 Bool;

#define NO_ELEMENT (-0x7fffffffffffffff - 1)
#define PRAGMA(text) _Pragma(#text)
#define UNROLLED PRAGMA(unroll)

// LLVM 15 miscompiles a truth value that PoCL keeps across a barrier, if it knows the group's size.
#if defined(POCL_DEVICE_ADDRESS_BITS) && defined(EXCHANGES)
#define KEPT volatile
#else
#define KEPT
#endif

// Division by a divisor that the host knows, as a multiplication and a shift (Granlund and
// Montgomery, 1994). The dividend is below 2^31.
#define QUOTIENT(n, magic, shift) \
  ((i32)((HIGH_PRODUCT((u32)(n), (u32)(magic)) + (u32)(n)) >> (shift)))

// Neighbouring elements, moved in one access of type `Raw`.
#define PACK(Type, count, Raw) \
  union {                      \
    Raw raw;                   \
    Type at[count];            \
  }

// 256 consecutive work items as a 16 by 16 tile, in which 32 of them are 8 wide and 4 high.
#define TILE_X(item) (((item) & 7) | ((item) >> 2 & 8))
#define TILE_Y(item) (((item) >> 3 & 3) | ((item) >> 4 & 12))

// Visits the distance to each partner with which a lane must combine, so that afterwards every
// lane holds the total. `lanes` has the bits of the local id that tell the lanes apart. Unrolling
// is slow to compile, and pays only where each lane has little else to do.
#if defined(HAS_PTX) && (defined(HOLDS_ROWS) || defined(LOOKS_BACK))
#define FOR_EACH_PARTNER(distance, lanes)                         \
  PRAGMA(unroll)                                                  \
  for (u32 distance = 1; distance < LARGEST_GROUP; distance *= 2) \
    if (distance & (lanes))
#else
#define FOR_EACH_PARTNER(distance, lanes) \
  for (u32 distance = (lanes) & -(lanes); distance & (lanes); distance *= 2)
#endif

#ifdef HAS_PTX
#define HAS_FLOAT16_CONVERSIONS
FN float widen_float16(u16 a) {
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(a));
  return result;
}

FN u16 narrow_float16(float a) {
  u16 result;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result) : "f"(a));
  return result;
}
#endif
