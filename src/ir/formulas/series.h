// Sums of series whose terms are given last first.

FN T F(polynomial)(const T* terms, int count, T x) {
  T total = terms[0];
  UNROLLED
  for (int i = 1; i < count; ++i) total = fma(total, x, terms[i]);
  return total;
}

// On [0, 1], by Clenshaw's recurrence. So many terms are `unfelt` in float32.
FN T F(chebyshev)(const T* terms, int count, int unfelt, T t) {
  const T twice = 4 * t - 2;
  T latest = 0;
  T earlier = 0;
  T earliest = 0;
  UNROLLED
  for (int i = sizeof(T) == 4 ? unfelt : 0; i < count; ++i) {
    earliest = earlier;
    earlier = latest;
    latest = fma(twice, earlier, terms[i] - earliest);
  }
  return (latest - earliest) / 2;
}
