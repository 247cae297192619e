"""Compares `ufunc.at` with NumPy's on the default device, for order-independent values."""

import ndgpu as nd
import numpy as np
from helpers import COMPLEXES, INTEGERS, assert_same


def make_terms(ufunc, dtype, count, generator):
    if dtype == "bool":
        return generator.random(count) < (0.97 if ufunc in ("multiply", "minimum") else 0.03)
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        terms = generator.integers(limits.min, limits.max, count, dtype, endpoint=True)
        return terms | 1 if ufunc == "multiply" else terms
    return generator.choice([1, -1, 1j] if dtype in COMPLEXES else [1, -1], count).astype(dtype)


def check_scatter(ufunc, dtype, target_size, count):
    """The target is an unaligned view, whose neighbours must not change."""
    generator = np.random.default_rng(count)
    indices = generator.integers(0, target_size, count)
    terms = make_terms(ufunc, dtype, count, generator)
    expected = make_terms(ufunc, dtype, target_size + 2, generator)
    actual = nd.asarray(expected)
    getattr(nd, ufunc).at(actual[1:-1], nd.asarray(indices), nd.asarray(terms))
    getattr(np, ufunc).at(expected[1:-1], indices, terms)
    assert_same(actual, expected, (ufunc, dtype, count))
