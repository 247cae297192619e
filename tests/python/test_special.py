"""Special functions against SciPy, within the bounds of docs/accuracy.md."""

import ndgpu as nd
import numpy as np
import pytest
import scipy.special
from helpers import arrays, assert_close, random_array, sample

RANDOM = np.random.default_rng(0)
SIZES = np.concatenate([RANDOM.uniform(0, 12, 3000), 10 ** RANDOM.uniform(-8, 1.5, 1000)])
SIGNED = SIZES * RANDOM.choice([-1, 1], len(SIZES))
CHANCES = np.concatenate([RANDOM.uniform(0, 1, 3000), 10 ** RANDOM.uniform(-30, 0, 1000)])
ORDERS = 10 ** RANDOM.uniform(-2, 2, len(SIZES))
EDGES = np.array([0, 1, -1, 2, np.inf, -np.inf, np.nan])

# Names, arguments, and the bound in epsilons: of the result, and of 1 where that is larger.
BOUNDS = [
    ("erf expit gamma i0 i0e i1 i1e", [SIGNED], 32, 0),
    ("k0 k0e k1 k1e", [SIZES], 32, 0),
    ("ndtri logit", [CHANCES], 32, 0),
    ("erfinv", [CHANCES * np.sign(SIGNED)], 32, 0),
    ("erfc ndtr", [SIGNED / 3], 256, 0),
    ("gammaln j0 j1", [SIGNED], 32, 1),
    ("digamma", [np.concatenate([SIZES, 0.3 - np.arange(1, 9)])], 32, 1),
    ("y0 y1", [SIZES], 32, 1),
    ("zeta", [1 + ORDERS / 9, SIZES], 32, 0),
    ("gammainc gammaincc", [ORDERS, ORDERS * SIZES / 4], 64, 1),
    ("betainc", [ORDERS, ORDERS[::-1], CHANCES], 2048, 1),
]
CASES = [(name, *rest) for names, *rest in BOUNDS for name in names.split()]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_special_functions_are_within_their_bounds(device, dtype):
    for name, arguments, epsilons, floor in sample(device, CASES, 4):
        hosts = [it.astype(dtype) for it in arguments]
        exact = getattr(scipy.special, name)(*[it.astype("float64") for it in hosts])
        assert_close(
            getattr(nd.special, name)(*arrays(*hosts)), exact.astype(dtype), epsilons, floor, name
        )


def test_special_functions_at_the_edges_of_their_domains(cpu):
    for name, arguments, _, _ in CASES:
        hosts = np.meshgrid(
            *[EDGES if len(arguments) == 1 else EDGES[[1, 2, 3, 6]]] * len(arguments)
        )
        assert_close(
            getattr(nd.special, name)(*hosts), getattr(scipy.special, name)(*hosts), 32, 1, name
        )


def test_functions_that_are_made_of_others(device):
    host = random_array((30, 50), "float64") * 900
    x = nd.asarray(host)
    for name in ("logsumexp", "softmax", "log_softmax"):
        assert_close(
            getattr(nd.special, name)(x, axis=1), getattr(scipy.special, name)(host, axis=1), 32, 1
        )
    orders = np.arange(5)[:, None]
    assert_close(
        nd.special.polygamma(orders, SIZES[:50]), scipy.special.polygamma(orders, SIZES[:50]), 64, 1
    )
    assert_close(nd.special.rsqrt(SIZES), SIZES**-0.5)
    assert nd.special.zeta(2).item() == pytest.approx(np.pi**2 / 6, 1e-15)
