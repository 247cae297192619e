"""Prints src/ir/formulas/bessel_series.h. It needs mpmath."""

import mpmath as mp
from mpmath import besseli, besselj, besselk, bessely, cos, exp, log, pi, sin, sqrt

mp.mp.dps = 50
NODES = 48


def chebyshev(function):
    """The coefficients on [0, 1] that matter in float64, last first."""
    angles = [pi * (k + mp.mpf(0.5)) / NODES for k in range(NODES)]
    values = [function((1 + cos(it)) / 2) for it in angles]
    terms = [2 * mp.fdot(values, [cos(n * it) for it in angles]) / NODES for n in range(NODES)]
    while abs(terms[-1]) < 4e-18 * abs(terms[0]):
        terms.pop()
    return [float(it) for it in reversed(terms)]


def modulated(order, x):
    """P and Q, where J + iY = (P + iQ) exp(i phase) sqrt(2 / (pi x))."""
    phase = x - (2 * order + 1) * pi / 4
    j, y = (it(order, x) * sqrt(pi * x / 2) for it in (besselj, bessely))
    return j * cos(phase) + y * sin(phase), y * cos(phase) - j * sin(phase)


def series(n):
    """For order n, each function of x, and x in terms of the series' own variable t."""
    return {
        "i{}_near": (lambda x: besseli(n, x) * exp(-x) / x**n, lambda t: 8 * t),
        "i{}_far": (lambda x: besseli(n, x) * exp(-x) * sqrt(x), lambda t: 8 / t),
        "k{}_near": (
            lambda x: (besselk(n, x) + (-1) ** n * log(x / 2) * besseli(n, x)) * x**n,
            lambda t: 2 * sqrt(t),
        ),
        "k{}_far": (lambda x: besselk(n, x) * exp(x) * sqrt(x), lambda t: 2 / t),
        "j{}_near": (lambda x: besselj(n, x) / x**n, lambda t: 8 * sqrt(t)),
        "y{}_near": (
            lambda x: (bessely(n, x) - 2 / pi * (log(x) * besselj(n, x) - n / x)) / x**n,
            lambda t: 8 * sqrt(t),
        ),
        "p{}_far": (lambda x: modulated(n, x)[0], lambda t: 8 / sqrt(t)),
        "q{}_far": (lambda x: modulated(n, x)[1] * x, lambda t: 8 / sqrt(t)),
    }


print("// Chebyshev series on [0, 1] for the Bessel functions, printed by scripts/fit_bessel.py.")
for order in (0, 1):
    for name, (function, argument) in series(order).items():
        terms = chebyshev(lambda t, f=function, x=argument: f(x(t)))
        unfelt = next(i for i, it in enumerate(terms) if abs(it) > 2e-9 * abs(terms[-1]))
        print(f"\nFN T F({name.format(order)})(T t) {{")
        print(f"  const T terms[] = {{{', '.join(map(repr, terms))}}};")
        print(f"  return F(chebyshev)(terms, {len(terms)}, {unfelt}, t);\n}}")
