// Special functions of float32 and float64. Each loop is bounded, whatever its arguments.

FN T F(rsqrt)(T a) { return 1 / sqrt(a); }
FN T F(erf)(T a) { return erf(a); }
FN T F(erfc)(T a) { return erfc(a); }
FN T F(gamma)(T a) { return tgamma(a); }
FN T F(gammaln)(T a) { return a < -LARGEST ? a : lgamma(a); }
FN T F(ndtr)(T a) { return erfc(a * (T)-0.7071067811865476) / 2; }
FN T F(logit)(T a) { return a > 0.3f && a < 0.65f ? 2 * atanh(2 * a - 1) : log(a / (1 - a)); }

FN T F(expit)(T a) {
  const T small = exp(-fabs(a));
  return (a < 0 ? small : 1) / (1 + small);
}

// The size of the normal quantile that leaves `tail` beyond it, and `middle` between it and 0, by
// Wichura's three ratios of polynomials (Algorithm AS 241, 1988).
FN T F(normal_quantile)(T middle, T tail) {
  if (!(tail > 0)) return tail == 0 ? INFINITE : NOT_A_NUMBER;
  if (middle <= (T)0.425) {
    const T above[] = {(T)2509.0809287301227, (T)33430.575583588128, (T)67265.770927008701,
                       (T)45921.953931549871, (T)13731.693765509461, (T)1971.5909503065514,
                       (T)133.14166789178438, (T)3.3871328727963666};
    const T below[] = {
        (T)5226.4952788528546, (T)28729.085735721943, (T)39307.895800092711, (T)21213.794301586596,
        (T)5394.1960214247511, (T)687.18700749205791, (T)42.313330701600911, (T)1};
    const T r = (T)0.180625 - middle * middle;
    return middle * (F(polynomial)(above, 8, r) / F(polynomial)(below, 8, r));
  }
  const T t = sqrt(-log(tail));
  if (t <= 5) {
    const T above[] = {(T)7.7454501427834141e-4, (T)0.022723844989269185, (T)0.24178072517745061,
                       (T)1.2704582524523684,    (T)3.6478483247632046,   (T)5.7694972214606914,
                       (T)4.6303378461565453,    (T)1.4234371107496836};
    const T below[] = {(T)1.0507500716444168e-9, (T)5.4759380849953449e-4,
                       (T)0.015198666563616457,  (T)0.14810397642748007,
                       (T)0.68976733498510000,   (T)1.6763848301838038,
                       (T)2.0531916266377588,    (T)1};
    return F(polynomial)(above, 8, t - (T)1.6) / F(polynomial)(below, 8, t - (T)1.6);
  }
  const T above[] = {(T)2.0103343992922881e-7, (T)2.7115555687434876e-5, (T)1.2426609473880784e-3,
                     (T)0.026532189526576123,  (T)0.29656057182850489,   (T)1.7848265399172913,
                     (T)5.4637849111641144,    (T)6.6579046435011038};
  const T below[] = {(T)2.0442631033899398e-15, (T)1.4215117583164459e-7,
                     (T)1.8463183175100547e-5,  (T)7.8686913114561326e-4,
                     (T)0.014875361290850615,   (T)0.13692988092273581,
                     (T)0.59983220655588794,    (T)1};
  return F(polynomial)(above, 8, t - 5) / F(polynomial)(below, 8, t - 5);
}

FN T F(ndtri)(T a) {
  return copysign(F(normal_quantile)(fabs(a - 0.5f), a < 0.5f ? a : 1 - a), a - 0.5f);
}
FN T F(erfinv)(T a) {
  return copysign(F(normal_quantile)(fabs(a) / 2, (1 - fabs(a)) / 2), a) * (T)0.7071067811865476;
}

FN T F(digamma)(T a) {
  if (a <= 0 && a == floor(a)) return a == 0 ? -1 / a : NOT_A_NUMBER;
  T x = a < 0 ? 1 - a : a;
  // The sum of 1 / x over the steps, as one fraction.
  T above = 0;
  T below = 1;
  for (; x < 10; x += 1) {
    above = fma(above, x, below);
    below *= x;
  }
  const T total = (a < 0 ? -PI / tan(PI * (a - rint(a))) : 0) - (above == 0 ? 0 : above / below);
  const T inverse = 1 / x;
  const T z = inverse * inverse;
  const T terms[] = {1 / (T)12,  -691 / (T)32760, 1 / (T)132, -1 / (T)240,
                     1 / (T)252, -1 / (T)120,     1 / (T)12};
  return total + log(x) - inverse / 2 - z * F(polynomial)(terms, 7, z);
}

// Hurwitz's zeta function by Euler-Maclaurin summation, which first adds the terms below 9.
FN T F(sum_hurwitz_series)(T s, T q) {
  T total = 0;
  for (int count = 0; count < 9 || q < 9; ++count, q += 1) total += pow(q, -s);
  T term = pow(q, -s);
  if (term == 0 && s > 2) return total;
  total += pow(q, 1 - s) / (s - 1) + term / 2;
  // (2k)! over the Bernoulli number B(2k).
  const T divisors[] = {12,
                        -720,
                        30240,
                        -1209600,
                        47900160,
                        -1.8924375803183791606e9,
                        7.47242496e10,
                        -2.950130727918164224e12,
                        1.1646782814350067249e14,
                        -4.5979787224074726105e15};
  term *= s / q;
  UNROLLED
  for (int k = 0; k < 10; ++k) {
    total += term / divisors[k];
    term *= (s + 2 * k + 1) / q * ((s + 2 * k + 2) / q);
  }
  return total;
}

FN T F(zeta)(T s, T q) {
  if (s == 1 || (!(s < 1) && q <= 0 && q == floor(q))) return INFINITE;
  if (!(s > 1) || q != q) return NOT_A_NUMBER;
  // Many negative terms are summed as the difference of two series of their magnitudes.
  const Bool is_reflected = q < -64;
  const T fraction = q - floor(q);
  T total = 0;
  for (int part = 0; part < (is_reflected ? 3 : 1); ++part) {
    const T offset = !is_reflected ? q : part == 0 ? fraction : 1 - (part == 1 ? fraction : q);
    const T series = F(sum_hurwitz_series)(s, offset);
    total += part == 0 ? series : pow((T)-1, s) * (part == 1 ? series : -series);
  }
  return total;
}

// log(mean^k exp(-mean) / k!). For large k it uses Stirling's series, and so keeps its digits.
FN T F(log_poisson)(T k, T mean) {
  if (k < 16) return k * log(mean) - mean - lgamma(k + 1);
  const T terms[] = {1 / (T)1188, -1 / (T)1680, 1 / (T)1260, -1 / (T)360, 1 / (T)12};
  const T logarithm = mean < k / 2 ? log(mean / k) : log1p((mean - k) / k);
  return k * logarithm - (mean - k) - log(2 * PI * k) / 2 -
         F(polynomial)(terms, 5, 1 / (k * k)) / k;
}

// One more level of a continued fraction, by Lentz's method. Returns the factor that it adds.
FN T F(lentz)(T numerator, T denominator, T* above, T* below) {
  const T tiny = EPSILON * EPSILON;
  const T c = denominator + numerator / *above;
  const T d = denominator + numerator * *below;
  *above = fabs(c) < tiny ? tiny : c;
  *below = 1 / (fabs(d) < tiny ? tiny : d);
  return *above * *below;
}

// Temme's uniform expansion (DLMF 8.12) of the incomplete gamma function, for `a` above 10^6 and
// `x` within 1% of it.
FN T F(expand_incomplete_gamma)(T a, T x, Bool upper) {
  const T mu = (x - a) / a;
  T ratio = 0;  // 2 (mu - log1p(mu)) / mu^2.
  for (int n = 10; n >= 2; --n) ratio = 2 / (T)n - mu * ratio;
  const T eta = mu * sqrt(ratio);
  const T terms[] = {1 / (T)864, -2 / (T)135, 1 / (T)12, -1 / (T)3};
  const T z = eta * sqrt(a / 2);
  const T rest = exp(-z * z) / sqrt(2 * PI * a) * (F(polynomial)(terms, 4, eta) - 1 / (540 * a));
  return upper ? erfc(z) / 2 + rest : erfc(-z) / 2 - rest;
}

// The regularised incomplete gamma function, lower or `upper`.
FN T F(incomplete_gamma)(T a, T x, Bool upper) {
  if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || a > LARGEST))) return NOT_A_NUMBER;
  if (x == 0 || a > LARGEST) return upper;
  if (a == 0 || x > LARGEST) return !upper;
  if (a > 1e6f && fabs(x - a) < a / 100) return F(expand_incomplete_gamma)(a, x, upper);
  const Bool by_series = x < a + 1;
  T total = by_series ? 1 : 1 / (x + 1 - a);
  T above = by_series ? 1 : LARGEST;
  T below = total;
  for (int n = 1; n < 100000; ++n) {
    if (by_series) {
      above *= x / (a + n);
      total += above;
      if (above > total * (EPSILON / 16)) continue;
    } else {
      const T factor = F(lentz)(n * (a - n), x + 1 - a + 2 * n, &above, &below);
      total *= factor;
      if (fabs(factor - 1) > EPSILON) continue;
    }
    const T part = exp(F(log_poisson)(a, x)) * (by_series ? total : a * total);
    return by_series == upper ? 1 - part : part;
  }
  return NOT_A_NUMBER;
}

FN T F(gammainc)(T a, T x) { return F(incomplete_gamma)(a, x, 0); }
FN T F(gammaincc)(T a, T x) { return F(incomplete_gamma)(a, x, 1); }

// The continued fraction of DLMF 8.17.22, from the side on which it converges quickly.
FN T F(betainc)(T first, T second, T at) {
  if (!(first >= 0 && second >= 0 && at >= 0 && at <= 1)) return NOT_A_NUMBER;
  if (first == second && (first == 0 || first > LARGEST)) return NOT_A_NUMBER;
  if (at == 0 || at == 1) return at;
  if (first == 0 || second > LARGEST) return 1;
  if (second == 0 || first > LARGEST) return 0;
  const T smaller = fmin(first, second);
  const T larger = fmax(first, second);
  if (larger > 1e6f * (smaller + 1)) {
    // The limit is a gamma distribution. The continued fraction would lose digits in 1 - at.
    const T logarithm = first < second ? log1p(-at) : log(at);
    return F(incomplete_gamma)(smaller, -(larger + (smaller - 1) / 2) * logarithm, first > second);
  }
  const T n = first + second;
  if (smaller > 1e10f) {
    // The normal distribution with Edgeworth's correction for skewness.
    const T deviation = sqrt(first / n * second);
    const T z = (at * n - first) / deviation;
    if (fabs(z) > 40) return z > 0;
    const T skewness = 2 * (second - first) / n / deviation;
    return F(ndtr)(z) - exp(-z * z / 2) / sqrt(2 * PI) * skewness * (z * z - 1) / 6;
  }
  const Bool mirrored = at > (first + 1) / (first + second + 2);
  const T a = mirrored ? second : first;
  const T b = mirrored ? first : second;
  const T x = mirrored ? 1 - at : at;
  T above = LARGEST;
  T below = 1;
  T total = 1;
  for (int m = 0; m < 100000; ++m) {
    total *=
        F(lentz)(-(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)), 1, &above, &below);
    const T factor = F(lentz)((m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)), 1,
                              &above, &below);
    total *= factor;
    if (fabs(factor - 1) > EPSILON) continue;
    // As a ratio of Poisson probabilities, the leading factor keeps its digits for large shapes.
    const T logarithm =
        F(log_poisson)(first, n * at) + F(log_poisson)(second, n * (1 - at)) - F(log_poisson)(n, n);
    const T part = total * (b / n) * exp(logarithm);
    return mirrored ? 1 - part : part;
  }
  return NOT_A_NUMBER;
}
