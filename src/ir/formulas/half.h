// Formulas on the bits of float16 and bfloat16. INFINITY_BITS is the dtype's infinity.

FN T F(where)(Bool condition, T a, T b) { return condition ? a : b; }

FN T F(nextafter)(T a, T b) {
  const int from = a & 0x7fff;
  const int to = b & 0x7fff;
  if (from > INFINITY_BITS || to > INFINITY_BITS) return 0x7fff;
  if (a == b || (from | to) == 0) return b;
  if (from == 0) return (T)((b & 0x8000) | 1);
  return (T)(((a ^ b) & 0x8000) != 0 || from > to ? a - 1 : a + 1);
}
