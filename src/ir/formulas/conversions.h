// Conversions between float32 and the bits of the 16-bit floats, rounding to nearest even.

#ifndef HAS_FLOAT16_CONVERSIONS
FN float widen_float16(u16 a) {
  const u32 size = (u32)(a & 0x7fff);
  const u32 normal = (size << 13) + (size >= 0x7c00 ? 0x70000000U : 0x38000000U);
  const u32 subnormal = float_bits((float)(int)size * 5.9604644775390625e-8f);
  return bits_float((u32)(a & 0x8000) << 16 | (size < 0x400 ? subnormal : normal));
}

FN u16 narrow_float16(float a) {
  const u32 size = float_bits(a) & 0x7fffffffU;
  // Adding a half leaves exactly the bits of a subnormal result, rounded by the hardware.
  const u32 subnormal = float_bits(bits_float(size) + 0.5f) - 0x3f000000U;
  const u32 normal = (size - 0x38000000U + 0xfff + (size >> 13 & 1)) >> 13;
  const u32 finite = size < 0x38800000U ? subnormal : normal;
  const u32 beyond = size > 0x7f800000U ? 0x7e00 : 0x7c00;
  return (u16)((float_bits(a) >> 16 & 0x8000) | (size < 0x47800000U ? finite : beyond));
}
#endif

FN float widen_bfloat16(u16 a) { return bits_float((u32)a << 16); }

FN u16 narrow_bfloat16(float a) {
  const u32 bits = float_bits(a);
  return (u16)(a != a ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

#ifdef HAS_FLOAT64
// Rounds to odd, so that narrowing the result again gives what one rounding would.
FN float float_for_narrowing(double a) {
  const float nearest = (float)a;
  const u32 toward_zero = float_bits(nearest) - (u32)(fabs((double)nearest) > fabs(a));
  return bits_float(toward_zero | (u32)((double)nearest != a));
}
#endif
