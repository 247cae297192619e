// Formulas for the integers. Arithmetic goes through U, so that it wraps and never traps.

FN T F(add)(T a, T b) { return (T)((U)a + (U)b); }
FN T F(subtract)(T a, T b) { return (T)((U)a - (U)b); }
FN T F(multiply)(T a, T b) { return (T)((U)a * (U)b); }
FN T F(multiply_add)(T a, T b, T c) { return F(add)(F(multiply)(a, b), c); }
FN T F(square)(T a) { return F(multiply)(a, a); }
FN T F(negative)(T a) { return F(subtract)(0, a); }
FN T F(abs)(T a) { return a < 0 ? F(negative)(a) : a; }
FN T F(sign)(T a) { return (T)((a > 0) - (a < 0)); }
FN T F(round)(T a) { return a; }
FN T F(reciprocal)(T a) { return F(abs)(a) == 1 ? a : (T)0; }
FN T F(bitwise_invert)(T a) { return (T)~a; }
FN T F(bitwise_left_shift)(T a, T b) { return (U)b < BITS ? (T)((U)a << b) : (T)0; }
FN T F(bitwise_right_shift)(T a, T b) { return (U)b < BITS ? (T)(a >> b) : (T)(a < 0 ? -1 : 0); }

FN T F(floor_divide)(T a, T b) {
  if (b == 0) return 0;
  if (SIGNED && b == (T)-1) return F(negative)(a);
  return (T)(a / b - (a % b != 0 && (a < 0) != (b < 0)));
}

FN T F(remainder)(T a, T b) {
  if (b == 0 || (SIGNED && b == (T)-1)) return 0;
  const T rest = a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? (T)(rest + b) : rest;
}

FN T F(pow)(T a, T b) {
  U result = 1;
  U base = (U)a;
  for (U rest = (U)b; rest != 0; rest >>= 1) {
    if (rest & 1) result *= base;
    base *= base;
  }
  return (T)result;
}

FN T F(wrap_index)(T index, T extent) {
  const T position = index < 0 ? F(add)(index, extent) : index;
  return (U)position < (U)extent ? position : (T)0;
}

FN T F(fmod)(T a, T b) { return b == 0 || (SIGNED && b == (T)-1) ? (T)0 : (T)(a % b); }
FN U F(magnitude)(T a) { return a < 0 ? 0 - (U)a : (U)a; }

FN T F(gcd)(T a, T b) {
  U divisor = F(magnitude)(a);
  for (U rest = F(magnitude)(b); rest != 0;) {
    const U next = divisor % rest;
    divisor = rest;
    rest = next;
  }
  return (T)divisor;
}

FN T F(lcm)(T a, T b) {
  return a == 0 || b == 0 ? (T)0
                          : (T)(F(magnitude)(a) / F(magnitude)(F(gcd)(a, b)) * F(magnitude)(b));
}

// A number of BITS bits that rises as elements sort.
FN u64 F(sort_key)(T a, Bool descending) {
  return ((U)(descending ? ~a : a) ^ (U)SIGNED << (BITS - 1)) & ~(U)0 >> (8 * sizeof(U) - BITS);
}
