"""Calls whose operands invite a wrong value: narrow dtypes, non-finite values, masks and orders."""

import ndgpu as nd
import numpy as np
import pytest
import scipy.special
from helpers import assert_close, assert_same

# `xp` and `special` are the namespaces. Each call is compared with NumPy's or SciPy's.
CALLS = {
    "promotion precedes arithmetic": [
        "xp.linspace(xp.array([200], 'u1'), xp.array([100], 'u1'), 3)",
        "xp.linspace(xp.array([200], 'u1'), xp.array([100], 'u1'), 3, retstep=True)[1]",
        "xp.linspace([0], [49], 50, dtype=int)",
        "xp.linspace(np.float32(0), xp.array([1, 3], 'f4').max(), 4)",
        "xp.logspace(0, 15, 16, dtype=int)",
        "xp.sum(xp.array([[6e4, 6e4]], 'f2'), 1, out=xp.zeros(1, 'f4'))",
        "xp.prod(xp.array([2**40, 2**40]), out=xp.zeros(()))",
        "xp.cumsum(xp.array([6e4, 6e4], 'f2'), out=xp.zeros(2, 'f4'))",
        "xp.nansum(xp.array([[6e4, nan, 6e4]], 'f2'), 1, out=xp.zeros(1, 'f4'))",
        "xp.add.reduce(xp.array([[6e4, 6e4]], 'f2'), 1, out=xp.zeros(1, 'f4'))",
        "xp.mean(xp.array([[2048, 2050]], 'f2'), 1, out=xp.zeros(1, 'f4'))",
        "xp.ptp(xp.array([[-128, 127]], 'i1'), 1, out=xp.zeros(1, 'i2'))",
        "xp.cov(xp.array([1, 2], 'f2'), fweights=[1, 70000], dtype='f2') > 0",
        "xp.divide.reduce(xp.array([2, 4]), initial=0.5)",
        "xp.isin(xp.arange(100) + 2**60, (xp.arange(100) + 2**60).astype('u8'))",
        "xp.isin(xp.array([-1, 5]), xp.array([2**64 - 1, *range(99)], 'u8'))",
        "xp.percentile(xp.array([1, 2, 4], 'f4'), [10, 70])",
        "xp.quantile(xp.array([1, 2, 4], 'f4'), 0.3)",
        "xp.isclose(xp.array([2048], 'f2'), xp.array([2049], 'i2'))",
        "xp.select([xp.array([True, False])] * 2, [xp.ones(2, 'f4'), 0.5])",
        "xp.insert(xp.zeros(1, 'u8'), 0, [2**64 - 3, 1])",
        "xp.gradient(xp.array([0, 6e4, 0, -6e4], 'f2'), xp.array([0, 1e5, 3e5, 4e5]))",
        "xp.histogram2d(xp.ones(1), xp.ones(1), xp.array([0, 100, 120], 'i1'), density=True)[0]",
        "xp.unwrap(xp.array([0, 1, 2, -1, 0, 2**60 + 1]), period=4)",
        "special.gamma(xp.array([10], 'f2')).astype('f4')",
        "special.polygamma(40, xp.array([30], 'f4'))",
    ],
    "a non-finite value stays where it is": [
        "xp.interp(0.5, [0, 1], [-inf, 0])",
        "xp.interp([0, 0.5, 1.5, 2, nan], [0, 1, 2], [inf, inf, 1])",
        "xp.interp([0.5], [0, 1], [complex(inf, 1), 3j]).imag",
        "special.logsumexp([1000, 1], b=[0, 1])",
        "special.logsumexp([inf, nan, 1], b=[0, 0, 1])",
        "xp.gradient(xp.array([0, nan, 2]), xp.array([0, 1, 2]))",
        "xp.unwrap(xp.array([inf, 1]))[0]",
    ],
    "a mask is not integers": [
        "xp.insert([1, 2, 3], np.array([True, False, True]), 9)",
        "xp.insert(xp.eye(2), xp.array([False, True]), 9, 1)",
    ],
    "NaNs in rows differ": [
        "xp.unique([[nan, 1], [nan, 1]], axis=0)",
        "xp.unique([[nan, nan, 1, 1]], axis=1, return_counts=True)[1]",
    ],
    "orders follow NumPy": [
        "xp.broadcast_to(xp.array([1, 2]), (2, 2)).ravel('K')",
        "xp.broadcast_to(xp.arange(6).reshape(2, 1, 3).T, (3, 2, 2)).flatten('K')",
        "xp.array(xp.arange(12).reshape(3, 4).T[::2], order='A').ravel('K')",
        "xp.full_like(xp.ones((2, 3, 4))[::2].T, [1, 2], shape=(2, 2, 2)).ravel('K')",
        "xp.c_[xp.ones((1, 1, 2)), xp.zeros((1, 1, 2))]",
    ],
    "valid calls are accepted": [
        "xp.geomspace(1e-200, 1e-180, 3) * 1e200 / [1, 1e10, 1e20]",
        "xp.geomspace([1, -2], [100, -8], 3)",
        "xp.geomspace(1j, 100j, 3)",
        "xp.geomspace(1, 1000, 4, dtype=int)",
        "xp.insert(xp.arange(4), slice(1, None, 2), 9)",
        "xp.full(2, [[7, 8]])",
        "xp.choose(1, [3, 4])",
        "xp.hypot.reduce(xp.array([-3.0]))",
        "xp.logaddexp.reduce(xp.zeros(0))",
        "xp.exp2(xp.array([1 + 2j]))",
    ],
}


def evaluate(code, xp, special):
    return eval(code, {"xp": xp, "special": special, "np": np, "nan": np.nan, "inf": np.inf})


@pytest.mark.parametrize("behaviour", CALLS)
def test_calls_agree_with_numpy(device, behaviour):
    for code in CALLS[behaviour]:
        expected = np.asarray(evaluate(code, np, scipy.special))
        epsilons = {"float16": 2, "float32": 16}.get(expected.dtype.name, 2000)
        assert_close(evaluate(code, nd, nd.special), expected, epsilons, note=code)


def test_a_list_of_bools_is_a_mask_for_insert(device):
    assert_same(nd.insert([1, 2, 3], [True, False, True], 9), np.array([9, 1, 2, 9, 3]))


def test_a_long_variance_overflows_only_if_its_sum_of_squares_does(device):
    host = np.full(1 << 21, 2e16, "float32")
    host[: 1 << 17] = 0
    assert_close(nd.var(host), np.var(host, dtype="float64").astype("float32"), 4096)


def test_riemann_zeta_is_accurate_below_one(device):
    host = np.concatenate([np.linspace(-30.1, 3, 300), [-171.5, -4, -1e-20, 0, 1, np.inf, np.nan]])
    actual = np.asarray(nd.special.zeta(host))
    np.testing.assert_allclose(actual, scipy.special.zeta(host), 1e-12)


def test_copyto_drops_leading_axes_of_size_one(device):
    destination = nd.zeros(3)
    nd.copyto(destination, nd.ones((1, 3)), where=[True, False, True])
    assert_same(destination, np.array([1.0, 0, 1]))


def test_no_values_leave_a_diagonal_unchanged(device):
    matrix = nd.ones((2, 2))
    nd.fill_diagonal(matrix, [])
    assert_same(matrix, np.ones((2, 2)))


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("nd.putmask(np.zeros(2), [True, False], 1)", TypeError, "must be an ndgpu array"),
        ("nd.copyto(np.zeros(2), 1)", TypeError, "must be an ndgpu array"),
        ("nd.nan_to_num(np.zeros(2), copy=False)", TypeError, "must be an ndgpu array"),
        ("nd.concatenate([[1], [2]], 0, nd.zeros(2))", TypeError, "pass an output as out="),
        ("nd.nanmax([[1, 2]], 1, nd.zeros(1))", TypeError, "pass an output as out="),
        ("nd.copyto(nd.zeros(2, 'f4'), nd.ones(2), 'safe')", TypeError, "'safe' rule"),
        ("nd.put_along_axis(nd.zeros(2), [True, False], 1, 0)", IndexError, "must be integers"),
        ("nd.delete([1, 2], np.zeros(0, bool))", ValueError, "mask of shape"),
        ("nd.geomspace([1, 0], 2)", ValueError, "cannot be zero"),
    ],
)
def test_a_call_that_would_lose_a_write_or_misread_an_argument_raises(cpu, code, error, message):
    with pytest.raises(error, match=message):
        eval(code, {"nd": nd, "np": np})


def test_special_functions_converge_for_extreme_parameters(device):
    deviations = np.linspace(-3, 3, 7)
    shapes = np.array([[2e6], [1e9], [1e14]])
    points = shapes + deviations * np.sqrt(shapes)
    a, b = np.array([[1e8, 2e10, 2, 1e9, 0, np.inf], [1e8, 5e10, 1e18, 2, 1, 1]])[..., None]
    fractions = np.nan_to_num(a / (a + b) + deviations / 3 * np.sqrt(a * b / (a + b) ** 3), nan=0.5)
    for name, arguments in [
        ("gammainc", (shapes, points)),
        ("gammaincc", (shapes, points)),
        ("betainc", (a, b, fractions)),
        ("zeta", (np.array([[2.0], [2.5], [3.0]]), np.array([-70.25, -200_000.25]))),
    ]:
        actual = np.asarray(getattr(nd.special, name)(*arguments))
        expected = getattr(scipy.special, name)(*arguments)
        np.testing.assert_allclose(actual, expected, 0, 1e-9, err_msg=name)
