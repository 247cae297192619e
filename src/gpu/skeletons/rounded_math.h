// Correctly rounded float32 division and square root, for a device whose own may be a few ULP off
// (41 / 41 is below 1 when it multiplies by a reciprocal). The device's result is only an estimate,
// which the exact integer remainder then corrects.
#define FLOAT_SIGN 0x80000000u
#define FLOAT_INFINITY 0x7f800000u
#define FLOAT_NAN 0x7fc00000u

// The biased exponent of a finite, nonzero magnitude; below 1 for a subnormal.
FN i32 get_exponent(u32 magnitude) {
  return magnitude >> 23 != 0 ? (i32)(magnitude >> 23) : 9 - (i32)LEADING_ZEROS(magnitude);
}

// Its significand, normalised to [2^23, 2^24).
FN u32 get_significand(u32 magnitude) {
  return (magnitude << max(1 - get_exponent(magnitude), 0) & 0x7fffff) | 0x800000;
}

FN float divide_rounded(float a, float b) {
  const u32 x = float_bits(a) & ~FLOAT_SIGN;
  const u32 y = float_bits(b) & ~FLOAT_SIGN;
  const u32 sign = (float_bits(a) ^ float_bits(b)) & FLOAT_SIGN;
  const i32 divisor = (i32)get_significand(y);
  const i32 shift = (i32)get_significand(x) < divisor ? 1 : 0;
  const u32 dividend = get_significand(x) << shift;
  const i32 exponent = get_exponent(x) - get_exponent(y) - shift + 127;

  // The quotient has 25 bits. The remainder is small, so its low 32 bits are all of it.
  i32 quotient = (i32)((float)dividend / (float)divisor * 16777216.0f);
  i32 remainder = (i32)((dividend << 24) - (u32)quotient * (u32)divisor);
  const i32 correction = (i32)rint((float)remainder / (float)divisor);
  remainder -= correction * divisor;
  quotient += correction - (remainder < 0 ? 1 : 0);

  const i32 dropped = min(max(2 - exponent, 1), 26);
  const u32 truncated = (u32)quotient >> dropped;
  const u32 guard = (u32)quotient >> (dropped - 1) & 1;
  const u32 sticky = remainder != 0 || (quotient & ((1 << (dropped - 1)) - 1)) != 0 ? 1 : 0;
  u32 bits = ((u32)max(exponent - 1, 0) << 23) + truncated + (guard & (sticky | truncated));
  if (exponent >= 255) bits = FLOAT_INFINITY;
  if (x == 0 || y == FLOAT_INFINITY) bits = 0;
  if (y == 0 || x == FLOAT_INFINITY) bits = x == y ? FLOAT_NAN : FLOAT_INFINITY;
  return bits_float(max(x, y) > FLOAT_INFINITY ? FLOAT_NAN : sign | bits);
}

FN float sqrt_rounded(float a) {
  const u32 x = float_bits(a);
  const i32 exponent = get_exponent(x & ~FLOAT_SIGN) + 127;
  const u32 radicand = get_significand(x & ~FLOAT_SIGN) << (exponent & 1);
  u32 root = (u32)sqrt((float)radicand * 8388608.0f);
  root += (u32)(i32)floor((float)(i32)((radicand << 23) - root * root) / (float)(2 * root));
  // The nearest root leaves a remainder in (-root, root], and this one is at most 1 below it.
  root += (i32)((radicand << 23) - root * root) > (i32)root ? 1 : 0;
  const u32 bits = ((u32)(exponent / 2 - 1) << 23) + root;
  const Bool is_own_root = (x & ~FLOAT_SIGN) == 0 || x == FLOAT_INFINITY;
  return bits_float(is_own_root ? x : x > FLOAT_INFINITY ? FLOAT_NAN : bits);
}
#undef FLOAT_SIGN
#undef FLOAT_INFINITY
#undef FLOAT_NAN
