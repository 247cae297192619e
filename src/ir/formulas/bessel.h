// Bessel functions of orders 0 and 1, from the series of bessel_series.h. Names that end in e are
// scaled by an exponential.

FN T F(i0e)(T a) {
  const T x = fabs(a);
  return x <= 8 ? F(i0_near)(x / 8) : F(i0_far)(8 / x) / sqrt(x);
}

FN T F(i1e)(T a) {
  const T x = fabs(a);
  return x <= 8 ? F(i1_near)(x / 8) * a : copysign(F(i1_far)(8 / x) / sqrt(x), a);
}

// In two halves, since exp overflows before the result does.
FN T F(unscaled)(T scaled, T x) {
  const T root = exp(fabs(x) / 2);
  return scaled * root * root;
}

FN T F(i0)(T a) { return a == 0 ? 1 : F(unscaled)(F(i0e)(a), a); }
FN T F(i1)(T a) { return F(unscaled)(F(i1e)(a), a); }

FN T F(k0)(T x) {
  return x <= 2 ? F(k0_near)(x * x / 4) - log(x / 2) * F(i0)(x)
                : exp(-x) * F(k0_far)(2 / x) / sqrt(x);
}

FN T F(k1)(T x) {
  if (x == 0) return INFINITE;
  return x <= 2 ? F(k1_near)(x * x / 4) / x + log(x / 2) * F(i1)(x)
                : exp(-x) * F(k1_far)(2 / x) / sqrt(x);
}

FN T F(k0e)(T x) { return x <= 2 ? F(k0)(x) * exp(x) : F(k0_far)(2 / x) / sqrt(x); }
FN T F(k1e)(T x) { return x <= 2 ? F(k1)(x) * exp(x) : F(k1_far)(2 / x) / sqrt(x); }

// (p cos(x - pi/4) - q sin(x - pi/4)) sqrt(2 / (pi x)), with no rounding of the angle.
FN T F(wave)(T p, T q, T x) { return ((p + q) * cos(x) + (p - q) * sin(x)) / sqrt(PI * x); }

FN T F(j0)(T a) {
  const T x = fabs(a);
  const T t = x * x / 64;
  if (x == 0) return 1;
  return x <= 8 ? F(j0_near)(t) : F(wave)(F(p0_far)(1 / t), F(q0_far)(1 / t) / x, x);
}

FN T F(j1)(T a) {
  const T x = fabs(a);
  const T t = x * x / 64;
  return x <= 8 ? F(j1_near)(t) * a
                : F(sign)(a) * F(wave)(F(q1_far)(1 / t) / x, -F(p1_far)(1 / t), x);
}

FN T F(y0)(T x) {
  const T t = x * x / 64;
  if (x <= 8) return F(y0_near)(t) + 2 / PI * log(x) * F(j0_near)(t);
  return F(wave)(F(q0_far)(1 / t) / x, -F(p0_far)(1 / t), x);
}

FN T F(y1)(T x) {
  const T t = x * x / 64;
  if (x == 0) return -INFINITE;
  if (x <= 8) return x * (F(y1_near)(t) + 2 / PI * log(x) * F(j1_near)(t)) - 2 / PI / x;
  return F(wave)(-F(p1_far)(1 / t), -F(q1_far)(1 / t) / x, x);
}
