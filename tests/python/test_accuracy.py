"""Elementary functions against higher precision, and the same bits however they are run."""

import cmath
import itertools

import ndgpu as nd
import numpy as np
import pytest
from helpers import COMPLEXES, arrays, assert_close, assert_same, hard_values, sample

FUNCTIONS = """acos acosh asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2 sin sinh
    sqrt tan tanh""".split()
# Where the OpenCL specification allows more than 4 ULP.
OPENCL_ULPS = {"atan": 5, "atanh": 5, "tan": 5, "tanh": 5, "atan2": 6, "pow": 16}


def spread(dtype, seed, count=20000):
    """Both signs; half of them around 1, and half over many orders of magnitude."""
    rng = np.random.default_rng(seed)
    sizes = np.concatenate([rng.uniform(0, 3, count // 2), 10 ** rng.uniform(-12, 12, count // 2)])
    return (sizes * rng.choice([-1, 1], count)).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_real_functions_are_within_their_ulps(device, dtype):
    hosts = spread(dtype, 1), spread(dtype, 2)
    inputs = arrays(*hosts)
    results = {
        name: getattr(nd, name)(*inputs[: getattr(np, name).nin])
        for name in [*FUNCTIONS, "atan2", "hypot", "pow"]
    }
    for name, actual in results.items():
        function = getattr(np, name)
        exact = function(*[host.astype(np.longdouble) for host in hosts[: function.nin]])
        actual, finite = np.asarray(actual), np.isfinite(exact.astype(dtype))
        np.testing.assert_array_equal(actual[~finite], exact.astype(dtype)[~finite], name)
        ulps = abs(actual - exact)[finite] / abs(np.spacing(exact.astype(dtype)[finite]))
        assert ulps.max() <= (OPENCL_ULPS.get(name, 4) if "opencl" in device.name else 4), name


def test_whole_powers_have_the_same_bits_beside_any_other_exponents(device):
    bases = np.concatenate([hard_values("float32"), spread("float32", 1, 400)])
    exponents = np.array([0, 1, 3, 10, 63, 64, -2, -3, -63, 2.5, np.nan, np.inf], "float32")
    x = nd.asarray(bases)
    mixed = x[:, None] ** nd.asarray(exponents)
    exact = (bases[:, None].astype(np.longdouble) ** exponents).astype("float32")
    assert_close(mixed, exact, OPENCL_ULPS["pow"] if "opencl" in device.name else 4)
    zeros = exact == 0
    np.testing.assert_array_equal(np.signbit(np.asarray(mixed)[zeros]), np.signbit(exact[zeros]))
    for column, exponent in enumerate(exponents):
        assert_same(x ** nd.asarray([exponent]), np.asarray(mixed)[:, column], exponent)


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_functions_are_within_8_epsilons_of_the_modulus(device, dtype):
    host = (spread("float64", 1) + 1j * spread("float64", 2)[::-1]).astype(dtype)
    host[::2] = spread("float64", 3, 10000) + 1j * spread("float64", 4, 10000)
    z = nd.asarray(host)
    results = {name: getattr(nd, name)(z) for name in FUNCTIONS if name != "log1p"}
    limits = np.finfo(dtype)
    for name, actual in results.items():
        exact = getattr(np, name)(host.astype(np.clongdouble))
        usable = (abs(exact) < limits.max) & (abs(exact) > limits.tiny / limits.eps)
        errors = (abs(np.asarray(actual) - exact) / abs(exact))[usable] / limits.eps
        assert errors.max() <= 8, (name, host[usable][errors.argmax()])


def test_complex_log1p_keeps_the_digits_of_a_small_argument(device):
    z = 1e-20 + 2e-20j
    assert cmath.isclose(nd.log1p(nd.asarray([z])).item(), z, rel_tol=1e-15)


def test_complex_special_values_follow_the_c_standard(device):
    parts = [0.0, -0.0, 2.0, -2.0, np.inf, -np.inf, np.nan]
    host = np.array([complex(*pair) for pair in itertools.product(parts, parts)])
    z = nd.asarray(host)
    for name, actual in [
        (name, getattr(nd, name)(z)) for name in "sqrt exp log acos acosh asinh atanh tanh".split()
    ]:
        expected = getattr(np, name)(host)
        # The sign of an infinity beside a NaN is often left open.
        tidy = [
            np.where(np.isnan(it), abs(it.real), it.real) for it in (np.asarray(actual), expected)
        ]
        np.testing.assert_allclose(*tidy, 1e-14, err_msg=name)
        tidy = [
            np.where(np.isnan(it), abs(it.imag), it.imag) for it in (np.asarray(actual), expected)
        ]
        np.testing.assert_allclose(*tidy, 1e-14, err_msg=name)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_arithmetic_has_numpys_bits(device, dtype):
    def program(xp, a, b):
        return a * b + a, a / b - b, xp.sqrt(abs(a)) * b - a * a, a / 4 + b / 3, a**2 + b**-1

    hosts = spread(dtype, 1), spread(dtype, 2)
    for actual, expected in zip(program(nd, *arrays(*hosts)), program(np, *hosts), strict=True):
        assert_same(actual, expected)


def test_bits_are_the_same_fused_and_unfused_in_a_body_and_a_tail(device):
    cases = itertools.product(FUNCTIONS, ["float16", "float32", "float64", "complex64"])
    for name, dtype in sample(device, cases, 3):
        x = nd.asarray(spread("float32", 1, 2050).astype(dtype))
        fused = getattr(nd, name)(x * 0.3 + 1) * x + x
        nd.eval(fused)
        with nd.fusion(False):
            for part in (slice(None), slice(-3, None), slice(1, None, 7)):
                assert_same(
                    getattr(nd, name)(x[part] * 0.3 + 1) * x[part] + x[part],
                    np.asarray(fused)[part],
                    (name, dtype),
                )


def test_bits_are_the_same_in_the_code_for_large_arrays_and_for_small(device):
    for name, dtype in sample(device, itertools.product(FUNCTIONS, ["float32", "float64"]), 2):
        x = nd.asarray(spread(dtype, 1, 70_004))[:-1]
        whole = np.asarray(getattr(nd, name)(x * 0.3) * x + x)
        for part in (slice(3000), slice(-3000, None)):
            assert_same(getattr(nd, name)(x[part] * 0.3) * x[part] + x[part], whole[part], name)
