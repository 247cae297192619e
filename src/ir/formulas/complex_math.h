// Elementary functions of complex numbers, with the branch cuts and special values of C's Annex G.
// The inverse functions follow W. Kahan, "Branch Cuts for Complex Elementary Functions" (1987).

FN T F(times_i)(T a) { return F(make)(-a.im, a.re); }
FN T F(over_i)(T a) { return F(make)(a.im, -a.re); }
FN T F(scaled)(T a, R factor) { return F(make)(a.re * factor, a.im * factor); }
FN R F(larger_part)(T a) { return fmax(fabs(a.re), fabs(a.im)); }

FN T F(sqrt)(T a) {
  if (P(isinf)(a.im)) return F(make)(fabs(a.im), a.im);
  if (a.re == 0 && a.im == 0) return F(make)(0, a.im);
  // An even power of two keeps the modulus clear of overflow and of subnormals.
  const R larger = F(larger_part)(a);
  const R scale = larger > LARGEST / 4 ? (R)0.5f : larger < EPSILON ? 1 / EPSILON : (R)1;
  const T z = F(scaled)(a, scale * scale);
  const R big = sqrt((fabs(z.re) + F(abs)(z)) / 2) / scale;
  const R small = fabs(a.im) / (2 * big);
  if (a.re >= 0) return F(make)(big, copysign(small, a.im));
  return F(make)(small, copysign(big, a.im));
}

// factor * exp(x) * (cos y + i sin y), where exp(x) alone may overflow.
FN T F(spiral)(R x, R y, R factor) {
  const R extra = x > EXP_LIMIT ? exp(x - EXP_LIMIT) : (R)1;
  const R size = exp(x > EXP_LIMIT ? EXP_LIMIT : x) * factor;
  return F(make)(cos(y) * size * extra, y == 0 ? y : sin(y) * size * extra);
}

FN T F(exp)(T a) {
  if (P(isinf)(a.re) && !P(isfinite)(a.im)) {
    return a.re > 0 ? F(make)(a.re, a.im - a.im) : F(make)(0, 0);
  }
  return F(spiral)(a.re, a.im, 1);
}

FN T F(expm1)(T a) {
  if (!(fabs(a.re) < 1)) return F(subtract)(F(exp)(a), F(make)(1, 0));
  const R sine = sin(a.im / 2);
  return F(make)(expm1(a.re) * cos(a.im) - 2 * sine * sine, exp(a.re) * sin(a.im));
}

FN T F(log)(T a) {
  const R larger = F(larger_part)(a);
  const R smaller = P(minimum)(fabs(a.re), fabs(a.im));
  const R angle = atan2(a.im, a.re);
  if (larger > 0.5f && larger < 2) {
    return F(make)(log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2, angle);
  }
  const R scale = larger > LARGEST / 4 ? (R)0.5f : larger < EPSILON ? 1 / EPSILON : (R)1;
  return F(make)(log(F(abs)(F(scaled)(a, scale))) - log(scale), angle);
}

FN T F(log2)(T a) { return F(scaled)(F(log)(a), 1 / log((R)2)); }
FN T F(log10)(T a) { return F(scaled)(F(log)(a), 1 / log((R)10)); }

FN T F(log1p)(T a) {
  if (!(F(larger_part)(a) < 0.5f)) return F(log)(F(make)(1 + a.re, a.im));
  return F(make)(log1p(a.re * (2 + a.re) + a.im * a.im) / 2, atan2(a.im, 1 + a.re));
}

// Small whole exponents multiply, as NumPy's do, so that (1+1j)**4 is exactly -4.
FN T F(pow)(T a, T b) {
  if (b.re == 0 && b.im == 0) return F(make)(1, 0);
  if (a.re == 0 && a.im == 0) return b.re > 0 ? F(make)(0, 0) : F(divide)(a, a);
  if (b.im != 0 || b.re != floor(b.re) || fabs(b.re) >= 100) {
    return F(exp)(F(multiply)(b, F(log)(a)));
  }
  T result = a;
  T base = a;
  for (int rest = (int)fabs(b.re) - 1; rest != 0; rest >>= 1) {
    if (rest & 1) result = F(multiply)(result, base);
    base = F(square)(base);
  }
  return b.re < 0 ? F(reciprocal)(result) : result;
}

FN T F(cosh)(T a) {
  if (a.im == 0) return F(make)(cosh(a.re), a.im * copysign((R)1, a.re));
  if (!P(isfinite)(a.im) && a.re == 0) return F(make)(a.im - a.im, 0);
  if (!P(isfinite)(a.im) && P(isinf)(a.re)) return F(make)(fabs(a.re), a.im - a.im);
  if (fabs(a.re) > EXP_LIMIT) return F(spiral)(fabs(a.re), a.re < 0 ? -a.im : a.im, 0.5f);
  return F(make)(cosh(a.re) * cos(a.im), sinh(a.re) * sin(a.im));
}

FN T F(sinh)(T a) {
  if (a.im == 0) return F(make)(sinh(a.re), a.im);
  if (!P(isfinite)(a.im) && (a.re == 0 || P(isinf)(a.re))) return F(make)(a.re, a.im - a.im);
  if (fabs(a.re) > EXP_LIMIT) {
    const T z = F(spiral)(fabs(a.re), a.im, 0.5f);
    return F(make)(a.re < 0 ? -z.re : z.re, z.im);
  }
  return F(make)(sinh(a.re) * cos(a.im), cosh(a.re) * sin(a.im));
}

FN T F(tanh)(T a) {
  if (a.im == 0) return F(make)(tanh(a.re), a.im);
  if (!P(isfinite)(a.im) && P(isinf)(a.re)) return F(make)(copysign((R)1, a.re), 0);
  if (!P(isfinite)(a.im) && a.re == 0) return F(make)(a.re, a.im - a.im);
  if (fabs(a.re) > EXP_LIMIT / 4 && P(isfinite)(a.im)) {
    return F(make)(copysign((R)1, a.re), 4 * sin(a.im) * cos(a.im) * exp(-2 * fabs(a.re)));
  }
  const R t = tan(a.im);
  const R s = sinh(a.re);
  const R beta = 1 + t * t;
  const R divisor = 1 + beta * s * s;
  return F(make)(beta * sqrt(1 + s * s) * s / divisor, t / divisor);
}

FN T F(cos)(T a) { return F(cosh)(F(times_i)(a)); }
FN T F(sin)(T a) { return F(over_i)(F(sinh)(F(times_i)(a))); }
FN T F(tan)(T a) { return F(over_i)(F(tanh)(F(times_i)(a))); }

// Where 1 is lost beside z, the inverse functions are logarithms of 2z.
FN Bool F(is_far)(T a) { return F(larger_part)(a) > 1 / EPSILON; }
FN T F(log_of_twice)(T a) {
  const T z = F(log)(a);
  return F(make)(z.re + log((R)2), z.im);
}

FN T F(acos)(T a) {
  if (F(is_far)(a)) {
    const T z = F(log_of_twice)(a);
    return F(make)(fabs(z.im), -copysign(z.re, a.im));
  }
  if (a.re == 0 && P(isnan)(a.im)) return F(make)(acos(a.re), a.im);
  const T s = F(sqrt)(F(make)(1 - a.re, -a.im));
  const T t = F(sqrt)(F(make)(1 + a.re, a.im));
  return F(make)(2 * atan2(s.re, t.re), asinh(t.re * s.im - t.im * s.re));
}

FN T F(acosh)(T a) {
  const T z = F(acos)(a);
  return F(make)(fabs(z.im), copysign(z.re, a.im));
}

FN T F(asinh)(T a) {
  if (F(is_far)(a)) {
    const T z = F(log_of_twice)(F(make)(fabs(a.re), a.im));
    return F(make)(copysign(z.re, a.re), z.im);
  }
  if (a.im == 0) return F(make)(asinh(a.re), a.im);
  const T s = F(sqrt)(F(make)(1 + a.im, -a.re));
  const T t = F(sqrt)(F(make)(1 - a.im, a.re));
  return F(make)(asinh(s.re * t.im - t.re * s.im), atan2(a.im, s.re * t.re - s.im * t.im));
}

FN T F(atanh)(T a) {
  const R x = fabs(a.re);
  const R y = fabs(a.im);
  if (x == 0) return F(make)(a.re, atan(a.im));
  if (x != x && !P(isinf)(y)) return F(make)(x, x);
  if (F(is_far)(a)) {
    const R re = F(isinf)(a) ? (R)0 : x / F(abs)(a) / F(abs)(a);
    return F(make)(copysign(re, a.re), y == y ? copysign(acos((R)0), a.im) : y);
  }
  const R re = x == 1 && y < EPSILON ? (log((R)2) - log(y)) / 2
                                     : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
  const R im = atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2;
  return F(make)(copysign(re, a.re), copysign(im, a.im));
}

FN T F(asin)(T a) { return F(over_i)(F(asinh)(F(times_i)(a))); }
FN T F(atan)(T a) { return F(over_i)(F(atanh)(F(times_i)(a))); }
