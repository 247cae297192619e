"""Decides whether a benchmark's result is right. Every element must be within a bound."""

from collections.abc import Callable
from typing import Any

import numpy as np

EXACT = 0
"""For `+ - * /`, comparisons and copies, which have NumPy's bits."""
SHORT_CHAIN = 64
"""Epsilons for elementary functions, and for sums of up to a few hundred terms."""
LONG_SUM = 1024
"""Epsilons for sums of any length, which a device may add up in long sequential runs."""
ITERATIVE = 4096
"""Epsilons for iterative factorisations, and for whole estimators."""

# NumPy's float64 result has no more precise reference. Its sequential sum of 2^26 terms is off by
# thousands of epsilons.
FLOAT64_REFERENCE_ERROR = 2.0**-37
BLOCK_SIZE = 1 << 16


def widen(array: Any) -> Any:
    """A copy in double precision, from which to compute a reference."""
    return array.astype({"f": "float64", "c": "complex128"}.get(array.dtype.kind, array.dtype))


def find_typical_magnitude(values: Any) -> float:
    """The median of the finite, nonzero magnitudes in a sample of the elements."""
    if values.size > BLOCK_SIZE:
        values = values[np.random.default_rng(0).integers(values.size, size=BLOCK_SIZE)]
    magnitudes = abs(widen(values))
    magnitudes = magnitudes[np.isfinite(magnitudes) & (magnitudes != 0)]
    return float(np.median(magnitudes)) if magnitudes.size else 0


def agrees(
    actual: Any,
    expected: Any,
    epsilons: float = LONG_SUM,
    *,
    normwise: bool = False,
    is_tie: Callable[[Any], Any] | None = None,
) -> bool:
    """Whether the shapes and dtypes are equal, and every element is close.

    Integers and bools must be equal, unless `is_tie` excuses those at the flat indices that it is
    given. NaNs and infinities must match. Any other element may be off by `epsilons` of its own
    magnitude, or of the median magnitude if cancellation has left it smaller than that. With
    `normwise`, for transforms and factorisations, 8 epsilons of the largest magnitude are added.
    """
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return False
    actual, expected = actual.ravel(), expected.ravel()
    if expected.dtype.kind in "biu":
        differing = np.flatnonzero(actual != expected)
        return differing.size == 0 or (is_tie is not None and bool(np.all(is_tie(differing))))
    if epsilons == EXACT:
        return np.array_equal(actual, expected, equal_nan=True)
    limits = np.finfo(expected.dtype)
    tolerance = max(epsilons * float(limits.eps), FLOAT64_REFERENCE_ERROR)
    floor = max(find_typical_magnitude(expected), float(limits.tiny))
    largest = (
        float(np.max(abs(expected), where=np.isfinite(expected), initial=0)) if normwise else 0
    )
    for start in range(0, expected.size, BLOCK_SIZE):
        ours, theirs = (widen(it[start : start + BLOCK_SIZE]) for it in (actual, expected))
        with np.errstate(invalid="ignore", over="ignore"):
            bound = tolerance * np.maximum(abs(theirs), floor) + 8 * float(limits.eps) * largest
            is_close = np.isfinite(theirs) & (abs(ours - theirs) <= bound)
        if not np.all(is_close | (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))):
            return False
    return True
