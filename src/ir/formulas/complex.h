// Arithmetic and comparisons for complex64 and complex128. Order is by real part, then imaginary.

FN T F(make)(R re, R im) {
  T z;
  z.re = re;
  z.im = im;
  return z;
}

FN R F(real)(T a) { return a.re; }
FN R F(imag)(T a) { return a.im; }
FN R F(abs)(T a) { return hypot(a.re, a.im); }
FN T F(positive)(T a) { return a; }
FN T F(negative)(T a) { return F(make)(-a.re, -a.im); }
FN T F(conj)(T a) { return F(make)(a.re, -a.im); }
FN T F(round)(T a) { return F(make)(rint(a.re), rint(a.im)); }
FN T F(add)(T a, T b) { return F(make)(a.re + b.re, a.im + b.im); }
FN T F(subtract)(T a, T b) { return F(make)(a.re - b.re, a.im - b.im); }
FN T F(multiply)(T a, T b) { return F(make)(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re); }
FN T F(multiply_add)(T a, T b, T c) {
  return F(make)(fma(a.re, b.re, fma(-a.im, b.im, c.re)), fma(a.re, b.im, fma(a.im, b.re, c.im)));
}
FN T F(square)(T a) { return F(multiply)(a, a); }

// Smith's method: scaling by the larger part keeps the divisor's square from overflowing.
FN T F(divide)(T a, T b) {
  if (b.re == 0 && b.im == 0) return F(make)(a.re / fabs(b.re), a.im / fabs(b.re));
  if (fabs(b.re) >= fabs(b.im)) {
    const R ratio = b.im / b.re;
    const R scale = b.re + b.im * ratio;
    return F(make)((a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale);
  }
  const R ratio = b.re / b.im;
  const R scale = b.im + b.re * ratio;
  return F(make)((a.re * ratio + a.im) / scale, (a.im * ratio - a.re) / scale);
}

FN T F(reciprocal)(T a) { return F(divide)(F(make)(1, 0), a); }

FN T F(sign)(T a) {
  const R size = F(abs)(a);
  if (size == 0) return F(make)(0, 0);
  if (P(isinf)(a.re) && !P(isinf)(a.im)) return F(make)(P(sign)(a.re), 0);
  if (P(isinf)(a.im) && !P(isinf)(a.re)) return F(make)(0, P(sign)(a.im));
  return F(make)(a.re / size, a.im / size);
}

FN Bool F(isnan)(T a) { return P(isnan)(a.re) | P(isnan)(a.im); }
FN Bool F(isinf)(T a) { return P(isinf)(a.re) | P(isinf)(a.im); }
FN Bool F(isfinite)(T a) { return P(isfinite)(a.re) & P(isfinite)(a.im); }
FN Bool F(equal)(T a, T b) { return (a.re == b.re) & (a.im == b.im); }
FN Bool F(not_equal)(T a, T b) { return !F(equal)(a, b); }
FN Bool F(less)(T a, T b) {
  return !F(isnan)(a) && !F(isnan)(b) && (a.re < b.re || (a.re == b.re && a.im < b.im));
}
FN Bool F(less_equal)(T a, T b) { return F(less)(a, b) | F(equal)(a, b); }
FN Bool F(greater)(T a, T b) { return F(less)(b, a); }
FN Bool F(greater_equal)(T a, T b) { return F(less_equal)(b, a); }
FN Bool F(precedes)(T a, T b) { return !F(greater_equal)(a, b) && !F(isnan)(b); }
FN Bool F(exceeds)(T a, T b) { return !F(less_equal)(a, b) && !F(isnan)(b); }
// As in NumPy: no NaN, then a NaN imaginary part, then a NaN real part, then both.
FN Bool F(sorts_before)(T a, T b) {
  const int first = 2 * P(isnan)(a.re) + P(isnan)(a.im);
  const int second = 2 * P(isnan)(b.re) + P(isnan)(b.im);
  if (first != second) return first < second;
  return a.re < b.re || (!(a.re > b.re) && a.im < b.im);
}
FN T F(where)(Bool condition, T a, T b) {
  return F(make)(condition ? a.re : b.re, condition ? a.im : b.im);
}
FN T F(maximum)(T a, T b) { return F(where)(F(exceeds)(b, a), b, a); }
FN T F(minimum)(T a, T b) { return F(where)(F(precedes)(b, a), b, a); }
FN T F(fmax)(T a, T b) { return F(where)(F(isnan)(b) || F(greater)(a, b), a, b); }
FN T F(fmin)(T a, T b) { return F(where)(F(isnan)(b) || F(less)(a, b), a, b); }
FN T F(rint)(T a) { return F(round)(a); }
