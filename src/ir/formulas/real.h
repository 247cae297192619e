// Formulas for float32 and float64.

FN T F(add)(T a, T b) { return a + b; }
FN T F(subtract)(T a, T b) { return a - b; }
FN T F(multiply)(T a, T b) { return a * b; }
#ifdef SOFTWARE_ROUNDING
FN T F(divide)(T a, T b) { return divide_rounded(a, b); }
FN T F(sqrt)(T a) { return sqrt_rounded(a); }
#else
FN T F(divide)(T a, T b) { return a / b; }
FN T F(sqrt)(T a) { return sqrt(a); }
#endif
FN T F(square)(T a) { return a * a; }
FN T F(reciprocal)(T a) { return F(divide)(1, a); }
FN T F(negative)(T a) { return -a; }
FN T F(abs)(T a) { return fabs(a); }
FN T F(sign)(T a) { return a > 0 ? (T)1 : a < 0 ? (T)-1 : a == 0 ? (T)0 : a; }
FN T F(copysign)(T a, T b) { return copysign(a, b); }
FN T F(nextafter)(T a, T b) { return nextafter(a, b); }
FN Bool F(signbit)(T a) { return copysign((T)1, a) < 0; }
FN Bool F(isinf)(T a) { return fabs(a) > LARGEST; }
FN Bool F(isfinite)(T a) { return fabs(a) <= LARGEST; }
FN T F(ceil)(T a) { return ceil(a); }
FN T F(floor)(T a) { return floor(a); }
FN T F(round)(T a) { return rint(a); }
FN T F(trunc)(T a) { return trunc(a); }
FN T F(pow)(T a, T b) { return pow(a, b); }
FN T F(exp)(T a) { return exp(a); }
FN T F(expm1)(T a) { return expm1(a); }
FN T F(log)(T a) { return log(a); }
FN T F(log10)(T a) { return log10(a); }
FN T F(log1p)(T a) { return log1p(a); }
FN T F(log2)(T a) { return log2(a); }
FN T F(sin)(T a) { return sin(a); }
FN T F(cos)(T a) { return cos(a); }
FN T F(tan)(T a) { return tan(a); }
FN T F(asin)(T a) { return asin(a); }
FN T F(acos)(T a) { return acos(a); }
FN T F(atan)(T a) { return atan(a); }
FN T F(atan2)(T a, T b) { return atan2(a, b); }
FN T F(sinh)(T a) { return sinh(a); }
FN T F(cosh)(T a) { return cosh(a); }
FN T F(tanh)(T a) { return tanh(a); }
FN T F(asinh)(T a) { return asinh(a); }
FN T F(acosh)(T a) { return acosh(a); }
FN T F(atanh)(T a) { return atanh(a); }

// CUDA's hypot can round the largest number up to infinity when the other is too small to matter.
FN T F(hypot)(T a, T b) {
  const T length = hypot(a, b);
  const T larger = fmax(fabs(a), fabs(b));
  return length > LARGEST && fmin(fabs(a), fabs(b)) <= larger * EPSILON ? larger : length;
}

FN T F(logaddexp)(T a, T b) {
  if (a == b) return a + log((T)2);  // Equal infinities have no difference.
  return F(maximum)(a, b) + log1p(exp(-fabs(a - b)));
}

// If a guess at the quotient leaves a rest that is in range, that rest is exact.
FN T F(fmod)(T a, T b) {
  const T guess = trunc(fabs(a) / fabs(b));
  const T rest = fma(-guess, fabs(b), fabs(a));
  return rest >= 0 && rest < fabs(b) ? copysign(rest, a) : fmod(a, b);
}

FN T F(remainder)(T a, T b) {
  const T rest = F(fmod)(a, b);
  if (rest == 0) return copysign((T)0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

// Agrees with remainder, which floor(a / b) does not when the quotient rounds up to a whole number.
FN T F(floor_divide)(T a, T b) {
  const T ratio = F(divide)(a, b);
  // The nearest integer is the result or 1 above it, even if the ratio is a few ULP off in either
  // direction. In the second case the rest has the wrong sign.
  const T guess = rint(ratio);
  const T left = fma(-guess, b, a);
  if (fabs(ratio) < 0.25f / EPSILON && fabs(left) <= LARGEST)
    return left != 0 && (left < 0) != (b < 0) ? guess - 1 : guess;
  if (b == 0) return ratio;
  const T rest = fmod(a, b);
  const T quotient = F(divide)(a - rest, b) - (T)(rest != 0 && (rest < 0) != (b < 0));
  if (quotient == 0) return copysign((T)0, ratio);
  const T whole = floor(quotient);
  return quotient - whole > 0.5f ? whole + 1 : whole;
}

FN T F(fabs)(T a) { return fabs(a); }
FN T F(rint)(T a) { return rint(a); }
FN T F(cbrt)(T a) { return cbrt(a); }
FN T F(exp2)(T a) { return exp2(a); }
FN T F(deg2rad)(T a) { return a * (PI / 180); }
FN T F(rad2deg)(T a) { return a * (180 / PI); }
FN T F(heaviside)(T a, T b) { return a == 0 ? b : a != a ? a : (T)(a > 0); }

FN T F(logaddexp2)(T a, T b) {
  return a == b ? a + 1 : F(maximum)(a, b) + log1p(exp2(-fabs(a - b))) * (T)1.4426950408889634;
}

#define FRACTION_BITS (sizeof(T) == 4 ? 23 : 52)
#define BIAS (sizeof(T) == 4 ? 127 : 1023)

FN T F(power_of_two)(int normal_exponent) {
  union {
    U bits;
    T value;
  } it;
  it.bits = (U)(normal_exponent + BIAS) << FRACTION_BITS;
  return it.value;
}

// Steps down stop short of the subnormals unless the result is zero, so that it is rounded once.
FN T F(scale_by_power)(T a, T power) {
  int rest = (int)F(minimum)(F(maximum)(power, (T)-4096), (T)4096);
  UNROLLED
  for (int i = 0; i < 2; ++i) {
    const int step = rest > BIAS ? BIAS : rest < 1 - BIAS ? FRACTION_BITS + 2 - BIAS : 0;
    a *= F(power_of_two)(step);
    rest -= step;
  }
  return a * F(power_of_two)(rest > BIAS ? BIAS : rest < 1 - BIAS ? 1 - BIAS : rest);
}

FN T F(exponent_of)(T a) {
  const int lift = fabs(a) < F(power_of_two)(1 - BIAS) ? 64 : 0;
  const int field = (int)(bits_of(fabs(a) * F(power_of_two)(lift)) >> FRACTION_BITS);
  return ((a == 0) | !F(isfinite)(a)) ? (T)0 : (T)(field - BIAS + 1 - lift);
}
#undef BIAS
#undef FRACTION_BITS

// A whole number as wide as T that rises as elements sort. -0 has the key of +0.
FN u64 F(sort_key)(T a, Bool descending) {
  const U sign_bit = (U)1 << (8 * sizeof(T) - 1);
  const U bits = bits_of(a) ^ (descending ? sign_bit : 0);
  return a != a ? ~(U)0 : bits > sign_bit ? ~bits : bits | sign_bit;
}

// Only contractions may round a product and a sum as one.
FN T F(multiply_add)(T a, T b, T c) { return fma(a, b, c); }
