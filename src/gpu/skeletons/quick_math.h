// Stand-ins for some of NVIDIA's functions, with fewer instructions and an error below 2 ULP. The
// library's own take the rare extreme arguments, out of line, which also shortens the compile. The
// polynomials interpolate at Chebyshev points.

RARE_FN float rare_sine(float a, i32 quarters) { return quarters == 0 ? sin(a) : cos(a); }

// The sine of `a` plus 0 or 1 quarter turns.
FN float quick_sine(float a, i32 quarters) {
  // Adding 1.5 * 2^23 rounds to a whole number, and leaves that in the low bits.
  const float shifted = fma(a, 0.63661977f, 12582912.0f);
  const float k = shifted - 12582912.0f;
  const float r = fma(k, -5.3903025e-15f, fma(k, -7.5497894e-8f, fma(k, -1.5707963f, a)));
  const float z = r * r;
  // The cube of -0 must be +0 for its sine to be -0.
  const float cube = fma(z, r, 0.0f);
  const float odd = fma(fma(fma(-1.9582524e-4f, z, 8.332723e-3f), z, -0.16666664f), cube, r);
  const float even =
      fma(fma(fma(fma(2.4542564e-5f, z, -1.3888278e-3f), z, 4.1666664e-2f), z, -0.5f), z, 1.0f);
  const u32 quadrant = float_bits(shifted) + quarters;
  const float near =
      bits_float(float_bits(quadrant & 1 ? even : odd) ^ (quadrant << 30 & 0x80000000));
  return fabs(a) < 65536.0f ? near : rare_sine(a, quarters);
}

RARE_FN float rare_atan2(float y, float x) { return atan2(y, x); }

FN float quick_atan2(float y, float x) {
  const float larger = fmax(fabs(y), fabs(x));
  const float smaller = fmin(fabs(y), fabs(x));
  float inverse;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(larger));
  const float guess = smaller * inverse;
  const float ratio = fma(fma(-guess, larger, smaller), inverse, guess);
  const float z = ratio * ratio;
  const float terms[] = {-0.0023869972f, 0.013507771f, -0.03587154f, 0.06250169f, -0.0865688f,
                         0.110337645f,   -0.14278568f, 0.1999974f,   -0.3333333f};
  float sum = terms[0];
  PRAGMA(unroll)
  for (i32 term = 1; term < 9; ++term) sum = fma(sum, z, terms[term]);
  float angle = fma(sum * z, ratio, ratio);
  if (fabs(y) > fabs(x)) angle = 1.5707964f - angle;
  if (x < 0) angle = 3.1415927f - angle;
  return smaller > 1e-30f && fabs(y) + fabs(x) < 1e30f ? copysign(angle, y) : rare_atan2(y, x);
}

#ifdef HAS_FLOAT64
RARE_FN double rare_exp(double a) { return exp(a); }

// A constant takes one instruction to fetch from here, and two as a literal.
TABLE double exp_constants[] = {
    1.4426950408889634,    -0.6931471805599453,  -2.3190468138462996e-17, 2.5100411102933063e-8,
    2.7620121717391605e-7, 2.755726840614051e-6, 2.4801521225986412e-5,   1.9841269863088293e-4,
    1.3888888917258759e-3, 8.333333333330055e-3, 4.166666666662404e-2,    0.16666666666666669,
    0.5000000000000001};

FN double quick_exp(double a) {
  union {
    double value;
    u32 words[2];
  } shifted, result;
  shifted.value = fma(a, exp_constants[0], 6755399441055744.0);  // 1.5 * 2^52
  const double k = shifted.value - 6755399441055744.0;
  const double r = fma(k, exp_constants[2], fma(k, exp_constants[1], a));
  double sum = exp_constants[3];
  PRAGMA(unroll)
  for (i32 term = 4; term < 13; ++term) sum = fma(sum, r, exp_constants[term]);
  result.value = fma(fma(sum, r, 1.0), r, 1.0);
  result.words[1] += shifted.words[0] << 20;
  return fabs(a) < 708.0 ? result.value : rare_exp(a);
}
#endif

// These two have an absolute error of a few millionths, and serve only to draw normal samples. The
// quick logarithm has too few digits near 1, where two terms of the series have enough.
FN float rough_radius(float uniform) {
  float exponent, radius;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(exponent) : "f"(uniform));
  const float rest = 1 - uniform;
  const float square = rest < 0.01f ? fma(rest, rest, 2 * rest) : -1.3862944f * exponent;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(radius) : "f"(square));
  return radius;
}

FN float rough_cosine(float angle) {
  float result;
  asm("cos.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(angle));
  return result;
}
