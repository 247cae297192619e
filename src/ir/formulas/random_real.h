// Distributions that are sampled by rejection. The bits of `seed`, a uniform number, are the key to
// as many more as it takes. Each loop is bounded, so that no argument can keep a kernel from
// ending.

FN Block F(attempt)(T seed, u32 number) {
  return philox(number, 2, (u64)(fabs(seed) * (T)9007199254740992.0f));
}

// Above 0, and at most 1.
FN T F(unit)(u32 low, u32 high) {
  return ((T)(joined_words(low, high) >> 11) + (T)0.5f) / (T)9007199254740992.0f;
}

// The two factors of a normal sample. Where a GPU has quick instructions for float32, they leave an
// error of a few millionths, which no test of a distribution can see.
FN T F(draw_radius)(T uniform) {
#ifdef HAS_PTX
  if (sizeof(T) == 4) return rough_radius((float)uniform);
#endif
  return sqrt(0 - 2 * log(uniform));
}

// The angle is within three quarter turns of 0, so Taylor's series for a sine needs no more than
// one reflection.
FN T F(draw_cosine)(T angle) {
#ifdef HAS_PTX
  if (sizeof(T) == 4) return rough_cosine((float)angle);
#endif
  const T x = F(maximum)(PI / 2 - fabs(angle), fabs(angle) - PI / 2 - PI);
  const T terms[] = {1 / (T)121645100408832000 / 420,
                     -1 / (T)121645100408832000,
                     1 / (T)355687428096000,
                     -1 / (T)1307674368000,
                     1 / (T)6227020800,
                     -1 / (T)39916800,
                     1 / (T)362880,
                     -1 / (T)5040,
                     1 / (T)120,
                     -1 / (T)6,
                     1};
  return x * F(polynomial)(terms, 11, x * x);
}

// Marsaglia and Tsang, 2000, for a shape of at least 1.
FN T F(draw_gamma)(T shape, T seed) {
  const T d = shape - 1 / (T)3;
  const T c = 1 / sqrt(9 * d);
  for (u32 number = 0; number < 64; ++number) {
    const Block it = F(attempt)(seed, number);
    const T x =
        F(draw_radius)(F(unit)(it.a, it.b)) * F(draw_cosine)(2 * PI * F(unit)(0, it.c) - PI);
    const T w = c * x;
    const T u = F(unit)(1u << 31, it.d);
    if (w > -1 && (u < 1 - 0.0331f * (x * x) * (x * x) ||
                   log(u) < x * x / 2 + d * (3 * log1p(w) - w * (3 + w * (3 + w)))))
      return d * (1 + w) * (1 + w) * (1 + w);
  }
  return d;
}

// By inversion for a small mean, else by transformed rejection (Hoermann, 1993).
FN T F(draw_poisson)(T mean, T seed) {
  if (mean < 10) {
    T mass = exp(-mean);
    T k = 0;
    for (T rest = seed - mass; rest >= 0 && mass > EPSILON * EPSILON; rest -= mass) {
      k += 1;
      mass *= mean / k;
    }
    return k;
  }
  const T b = 0.931f + 2.53f * sqrt(mean);
  const T a = 0.02483f * b - 0.059f;
  for (u32 number = 0; number < 128; ++number) {
    const Block it = F(attempt)(seed, number);
    const T u = F(unit)(it.a, it.b) - 0.5f;
    const T v = F(unit)(it.c, it.d);
    const T margin = 0.5f - fabs(u);
    const T k = floor((2 * a / margin + b) * u + mean + 0.43f);
    if (margin >= 0.07f && v <= 0.9277f - 3.6224f / (b - 2)) return k;
    if (k >= 0 && log(v * (1.1239f + 1.1328f / (b - 3.4f)) / (a / (margin * margin) + b)) <=
                      F(log_poisson)(k, mean))
      return k;
  }
  return floor(mean);
}

// The chance of `k` successes over that of `mode`, which near it is a short product.
FN T F(binomial_ratio)(T n, T p, T k, T mode) {
  if (fabs(k - mode) > 12 || n > 1 / EPSILON) {
    const T failures = n * (1 - p);
    return exp(F(log_poisson)(k, n * p) + F(log_poisson)(n - k, failures) -
               F(log_poisson)(mode, n * p) - F(log_poisson)(n - mode, failures));
  }
  T ratio = 1;
  for (T i = fmin(k, mode); i < fmax(k, mode); i += 1) ratio *= (n - i) * p / ((i + 1) * (1 - p));
  return k < mode ? 1 / ratio : ratio;
}

// The same two ways, for a chance of at most a half.
FN T F(draw_binomial)(T n, T p, T seed) {
  const T mean = n * p;
  const T q = 1 - p;
  if (mean < 10) {
    T mass = exp(n * log1p(-p));
    T k = 0;
    for (T rest = seed - mass; rest >= 0 && k < n && k < 200; rest -= mass) {
      k += 1;
      mass *= (n - k + 1) / k * (p / q);
    }
    return k;
  }
  const T spread = sqrt(mean * q);
  const T b = 1.15f + 2.53f * spread;
  const T a = 0.0248f * b + 0.01f * p - 0.0873f;
  const T mode = floor((n + 1) * p);
  for (u32 number = 0; number < 128; ++number) {
    const Block it = F(attempt)(seed, number);
    const T u = F(unit)(it.a, it.b) - 0.5f;
    const T v = F(unit)(it.c, it.d);
    const T margin = 0.5f - fabs(u);
    const T k = floor((2 * a / margin + b) * u + mean + 0.5f);
    if (!(k >= 0 && k <= n)) continue;
    if (margin >= 0.07f && v <= 0.92f - 4.2f / b) return k;
    const T height = v * (2.83f + 5.1f / b) * spread / (a / (margin * margin) + b);
    if (height <= F(binomial_ratio)(n, p, k, mode)) return k;
  }
  return mode;
}
