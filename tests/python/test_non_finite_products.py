"""Infinities and NaNs in convolutions and products, where padding must not multiply them by 0."""

import itertools

import ndgpu as nd
import numpy as np
import pytest
from helpers import arrays, assert_close, assert_same, sample
from scipy import signal

pytestmark = pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")

MODES = ["full", "same", "valid"]


def make_operand(shape, index=None, value=np.inf, dtype="float64"):
    """Small positive integers, whose sums are exact, with `value` at the flat `index`."""
    values = (np.arange(np.prod(shape)) % 3 + 1).reshape(shape).astype(dtype)
    if index is not None:
        values.flat[index] = value
    return values


def test_an_infinite_tap_does_not_reach_past_the_signal(device):
    assert_same(nd.convolve(nd.ones(4), [np.inf, 1]), [np.inf] * 4 + [1])


def test_one_dimensional_sums_match_numpy_and_scipy(device):
    cases = itertools.product(
        ["convolve", "correlate"],
        MODES,
        [(7, 4), (4, 7), (5, 5), (2, 9), (400, 300)],
        [(None, 0), (None, -1), (0, None), (-1, 1)],
        [np.inf, np.nan],
    )
    for name, mode, lengths, indices, value in sample(device, cases, 3):
        hosts = [make_operand(*it, value) for it in zip(lengths, indices, strict=True)]
        note = name, mode, lengths, indices, value
        operands = arrays(*hosts)
        assert_same(getattr(nd, name)(*operands, mode), getattr(np, name)(*hosts, mode), note)
        expected = getattr(signal, name)(*hosts, mode, "direct")
        assert_same(getattr(nd.signal, name)(*operands, mode), expected, note)


def test_every_inexact_dtype_excludes_the_padding(device):
    for dtype in sample(device, ["float16", "float32", "complex64"], 1):
        x, kernel = make_operand(5, dtype=dtype), make_operand(3, 0, np.nan, dtype)
        assert_same(nd.convolve(*arrays(x, kernel)), np.convolve(x, kernel), dtype)


def test_strides_and_channels_exclude_the_padding(device):
    x, kernel = make_operand((2, 3, 11)), make_operand((2, 3, 6), [0, -1])
    for mode, stride in sample(device, itertools.product(MODES, [1, 2, 4, 20]), 2):
        expected = [
            [sum(map(signal.correlate, item, taps, [mode] * 3, ["direct"] * 3)) for taps in kernel]
            for item in x
        ]
        actual = nd.signal.correlate(*arrays(x, kernel), mode, strides=stride, channels=True)
        assert_same(actual, np.array(expected)[..., ::stride], (mode, stride))


def test_two_dimensional_sums_match_scipy(device):
    cases = itertools.product(MODES, [((4, 5), (2, 3)), ((2, 3), (4, 5))], [(None, 0), (0, None)])
    for mode, shapes, indices in sample(device, cases, 2):
        hosts = list(map(make_operand, shapes, indices))
        note = mode, shapes, indices
        operands = arrays(*hosts)
        assert_same(nd.signal.convolve2d(*operands, mode), signal.convolve2d(*hosts, mode), note)
        for name in ("convolve", "correlate"):
            expected = getattr(signal, name)(*hosts, mode, "direct")
            assert_same(getattr(nd.signal, name)(*operands, mode), expected, note)


def test_a_captured_convolution_follows_its_kernel(device):
    convolve = nd.capture(nd.convolve)
    x = make_operand(400)
    for index in (None, None, 0):
        kernel = make_operand(300, index)
        assert_same(convolve(*arrays(x, kernel)), np.convolve(x, kernel))


def test_partial_tiles_of_a_product_add_no_terms(device):
    cases = itertools.product([(3, 5, 2), (37, 41, 35), (68, 132, 20)], ["float32", "float64"])
    for (rows, depth, columns), dtype in sample(device, cases, 2):
        a = make_operand((rows, depth), [0, -1], dtype=dtype)
        b = make_operand((depth, columns), [0, -1], dtype=dtype)
        x, y = arrays(a, b)
        assert_same(x @ y, np.einsum("ij,jk", a, b))
        assert_same(x @ y[:, 0], np.einsum("ij,j", a, b[:, 0]))


def test_other_products_add_no_terms(device):
    a = make_operand((3, 3), 0)
    x = nd.asarray(a)
    assert_same(nd.kron(x, x), np.kron(a, a))
    assert_same(nd.cross(x, x[1]), np.cross(a, a[1]))
    assert_same(nd.einsum("ii->", x[::-1]), np.einsum("ii->", a[::-1]))
    for exponent in (0, 1, 2):
        assert_same(nd.linalg.matrix_power(x, exponent), np.linalg.matrix_power(a, exponent))


def test_einsum_computes_in_the_dtype_of_a_wider_output(device):
    a = np.full((2, 3), 100, "int8")
    for dtype in ("int64", "float32"):
        expected = np.einsum("ij,ij->i", a, a, out=np.zeros(2, dtype))
        assert_close(nd.einsum("ij,ij->i", a, a, out=nd.zeros(2, dtype)), expected)


def test_einsum_of_float16_does_not_overflow_between_steps(device):
    large, small = np.full(3, 6e4, "float16"), np.full(3, 1e-5, "float16")
    for subscripts, *hosts in [("i,j->j", large, small), ("i,i,i->i", large, large, small)]:
        actual = nd.einsum(subscripts, *arrays(*hosts), optimize=False)
        assert_close(actual, np.einsum(subscripts, *hosts))


def test_cross_takes_an_axis_for_each_operand_and_the_result(device):
    a, b = np.arange(9).reshape(3, 3) ** 2, np.arange(9).reshape(3, 3)
    for axes in [(0,), (-1, 0), (1, 1, 0), (1, 1, 1, 0)]:
        assert_same(nd.cross(*arrays(a, b), *axes), np.cross(a, b, *axes), axes)
