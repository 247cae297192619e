"""Scans and sorts of every dtype, at the sizes where their kernels change course."""

import itertools

import ndgpu as nd
import numpy as np
import pytest
from helpers import (
    DTYPES,
    REALS,
    assert_close,
    assert_same,
    comparable,
    hard_values,
    measured,
    random_array,
    sample,
)

SHAPES = [
    (2,),
    (33,),
    (1024,),
    (2049,),
    (70_001,),
    (3, 70_000),
    (5000, 3),
    (300, 517),
    (4100, 64),
    (6, 9, 130),
]
LINES = [(shape, axis) for shape in SHAPES for axis in range(len(shape))]


def assert_same_with_signs(actual, expected, note):
    """A stable sort keeps the order of 0 and -0."""
    assert_same(actual, expected, note)
    signs = [np.signbit(comparable(it).real[expected == 0]) for it in (actual, expected)]
    np.testing.assert_array_equal(*signs, str(note))


def test_scans_of_long_rows_give_the_same_bits_every_time(device):
    for dtype in sample(device, ["int8", "float32", "int64", "complex128"], 2):
        host = random_array((2, 4_300_001), "int8").astype(dtype)
        assert_same(nd.cumsum(nd.asarray(host), 1, dtype), np.cumsum(host, 1, dtype), dtype)
    x = nd.asarray(random_array(3_000_000))
    assert len({nd.cumsum(x).tobytes() for _ in range(4)}) == 1


def test_scans_along_any_axis(device):
    for shape, axis in sample(device, LINES, 8):
        host = random_array(shape, "int32")
        x = nd.asarray(host)
        assert_same(
            nd.cumsum(x * 3, axis, "int32"), np.cumsum(host * 3, axis, "int32"), (shape, axis)
        )
        assert_same(
            nd.cumulative_max(x[::-1], axis), np.maximum.accumulate(host[::-1], axis), (shape, axis)
        )


def test_scans_of_every_dtype(device):
    for dtype in sample(device, DTYPES, 3):
        host = (random_array(300, "int8") % 2).astype(dtype)
        assert_same(nd.cumsum(nd.asarray(host)), np.cumsum(host), dtype)


def test_a_long_float_scan_keeps_its_digits_and_takes_in_its_operands(device):
    host = random_array(1_000_000) + 1
    x = nd.asarray(host)
    with measured() as rise:
        totals = nd.cumsum(x * 2)
        nd.eval(totals)
    assert rise["peak_bytes"] < 1.2 * host.nbytes
    assert_close(totals, np.cumsum(host * 2, dtype="float64").astype("float32"), 64)


def test_sorts_along_any_axis_are_stable(device):
    for (shape, axis), descending in sample(device, itertools.product(LINES, [False, True]), 12):
        host = random_array(shape, "int32").astype("float32")
        order = np.argsort(-host if descending else host, axis, stable=True)
        x = nd.asarray(host)
        assert_same(nd.argsort(x, axis, descending=descending), order, (shape, axis))
        assert_same(
            nd.sort(x, axis, descending=descending),
            np.take_along_axis(host, order, axis),
            (shape, axis),
        )


def test_sorts_of_hard_values_of_every_dtype(device):
    for dtype, count in sample(device, itertools.product(DTYPES, [60, 5000]), 4):
        host = np.random.default_rng(0).choice(hard_values(dtype), count)
        order = np.argsort(comparable(host), stable=True)
        assert_same(nd.argsort(nd.asarray(host)), order, dtype)
        assert_same_with_signs(nd.sort(nd.asarray(host)), host[order], dtype)


def test_sorts_of_values_that_are_equal_only_if_alike(device):
    dtypes = ["int32", "uint32", "int64", "uint64", "float32", "float64"]
    for case in sample(device, itertools.product(dtypes, [(19, 45), (1, 9001)], [1, -1]), 2):
        dtype, shape, direction = case
        values = hard_values(dtype)
        host = np.random.default_rng(0).choice(values[abs(values) > 0], shape)
        host[:, ::2], host[:, 1] = random_array(host[:, ::2].shape, dtype), 0
        actual = nd.sort(nd.asarray(host), descending=direction < 0)
        assert_same(actual, np.sort(host)[:, ::direction], case)


def test_sorts_by_radix(device):
    for dtype, descending in sample(device, itertools.product(DTYPES[:-2], [False, True]), 3):
        shape = (1, 600_000) if np.dtype(dtype).itemsize == 8 else (3, 70_001)
        host = np.random.default_rng(0).choice(hard_values(dtype), shape)
        host[-1, ::2] = random_array(host[-1, ::2].size, dtype)
        host[1:2] = host[0, 0]  # A row that needs no pass, beside rows that need them all.
        keys = comparable(host)
        if descending:
            keys = -keys if dtype in REALS else ~keys
        order = np.argsort(keys, stable=True)
        x = nd.asarray(host)
        assert_same(nd.argsort(x, descending=descending), order, dtype)
        expected = np.take_along_axis(host, order, 1)
        assert_same_with_signs(nd.sort(x, descending=descending), expected, dtype)


def test_sorts_skip_the_bytes_that_all_keys_share(device):
    for mask in (0xFF, 0xFF00, 0xFF00FF, 0x7F00FFFF):
        host = np.random.default_rng(0).integers(0, 1 << 31, 100_000, "int32") & mask
        assert_same(nd.sort(nd.asarray(host)), np.sort(host), mask)
        assert_same(nd.argsort(nd.asarray(host)), np.argsort(host, stable=True), mask)


def test_quantiles_of_a_long_row_need_no_sorted_copy(device):
    for dtype in sample(device, ["float32", "float64", "int8", "int64", "uint32", "float16"], 1):
        host = random_array((1 << 21) + 2, dtype)
        x = nd.asarray(host)
        with measured() as rise:
            median = nd.median(x)
            nd.eval(median)
        assert dtype == "float16" or rise["peak_bytes"] < host.nbytes / 2, dtype
        assert_same(median, np.median(host), dtype)
        for method in ("lower", "higher"):
            q = [0, 0.3, 1]
            assert_same(
                nd.quantile(x, q, method=method), np.quantile(host, q, method=method), dtype
            )
        if dtype in REALS:
            host[::3], host[1::9] = -np.nan, np.inf
            x = nd.asarray(host)
            assert_same(nd.nanmedian(x), np.nanmedian(host), dtype)
            assert nd.isnan(nd.median(x)), dtype


def test_many_additions_into_few_elements(device):
    for dtype, bins in sample(device, itertools.product(DTYPES[3:5] + REALS[2:], [1, 37, 4000]), 3):
        indices = np.random.default_rng(0).integers(0, bins, 300_001)
        terms = random_array(indices.size, "int8").astype(dtype)
        expected = np.ones(bins + 2, dtype)
        x = nd.asarray(expected)
        np.add.at(expected[1:], indices, terms)
        nd.add.at(x[1:], nd.asarray(indices), nd.asarray(terms))
        assert_same(x, expected, (dtype, bins))
    host = random_array(300_001)
    assert_same(
        nd.histogram(nd.asarray(host), 100, (-0.5, 1))[0], np.histogram(host, 100, (-0.5, 1))[0]
    )


def test_nans_sort_last_either_way(either_way):
    x = nd.asarray([1, np.nan, 3, np.nan])
    assert_same(nd.sort(x), np.array([1, 3, np.nan, np.nan]))
    assert_same(nd.sort(x, descending=True), np.array([3, 1, np.nan, np.nan]))
    assert [it.tolist() for it in nd.top_k(x, 2)] == [[3, 1], [2, 0]]


SKEWED = {
    "neighbours and outliers": lambda r, n: np.where(
        r(n) < 0.01, 1e300, 1 + (r(n) * 999 // 1) * 2e-16
    ),
    "every magnitude": lambda r, n: np.exp(r(n) * 1400 - 700) * np.sign(r(n) - 0.5),
    "zeros of both signs, and NaNs": lambda r, n: np.where(r(n) < 0.1, np.nan, 0 * (r(n) - 0.5)),
    "wide integers": lambda r, n: (r(n) * 9).astype("int64") + ((r(n) < 0.5) << 62) - 2**62,
    "one value": lambda r, n: np.ones(n, "int16"),
}


@pytest.mark.parametrize("kind", SKEWED)
def test_sorts_of_skewed_values_are_stable(device, kind):
    for shape in [(21, 37), (3, 2048), (3, 2049), (1, 300_001)]:
        host = SKEWED[kind](np.random.default_rng(0).random, shape)
        order = np.argsort(host, stable=True)
        np.testing.assert_array_equal(nd.argsort(nd.asarray(host)), order)
        assert nd.sort(nd.asarray(host)).tobytes() == np.take_along_axis(host, order, 1).tobytes()


@pytest.mark.parametrize("mode", ["largest", "smallest"])
@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_the_top_of_a_long_line_is_the_start_of_its_sort(device, mode, dtype):
    host = np.random.default_rng(0).integers(-999, 999, (9001, 4)).astype(dtype)
    host[-1, 0], host[:, 1] = (9999 if mode == "largest" else -9999), 7
    if dtype == "float32":
        host[::3, 2], host[:, 3], host[-500:-497, 3] = np.nan, np.nan, (-np.inf, 0, np.inf)
    order = np.argsort(-host if mode == "largest" else host, 0, stable=True)[:9]
    values, positions = nd.top_k(nd.asarray(host), 9, axis=0, mode=mode)
    np.testing.assert_array_equal(positions, order)
    np.testing.assert_array_equal(values, np.take_along_axis(host, order, 0))


@pytest.mark.parametrize("kth", [[0], [2, 8], [-1], [-9, 8999], [3, -3], [4500]])
def test_a_partition_of_a_long_line_keeps_every_element_and_places_the_kth(device, kth):
    host = np.random.default_rng(0).integers(-999, 999, (9001, 5)).astype("float32")
    host[:5, 0], host[-5:, 0], host[:, 1] = (-9999, 0, -9998, 0, 9999), (9998, 0, 0, -9997, 0), 7
    host[::2500, 2], host[:, 3], host[500:503, 3] = np.nan, np.nan, (-np.inf, 0, np.inf)
    expected = np.sort(host, 0)
    positions = np.asarray(nd.argpartition(nd.asarray(host), kth, 0))
    assert (np.arange(9001) == np.sort(positions, 0).T).all()
    values = np.asarray(nd.partition(nd.asarray(host), kth, 0))
    for result in (values, np.take_along_axis(host, positions, 0)):
        parts = np.split(result, sorted(it % 9001 + after for it in kth for after in (0, 1)))
        np.testing.assert_array_equal(np.concatenate([np.sort(it, 0) for it in parts]), expected)
