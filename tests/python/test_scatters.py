"""Each way in which a GPU combines a scatter's elements: by atomics of any width, or serially."""

import itertools

import ndgpu as nd
import numpy as np
import pytest
from helpers import DTYPES, INTEGERS, assert_same, sample
from scatters import check_scatter

CASES = [
    *itertools.product(["add", "multiply", "minimum", "maximum"], DTYPES),
    *itertools.product(["bitwise_and", "bitwise_or", "bitwise_xor"], ["bool", *INTEGERS]),
]


def test_every_fold_and_dtype_agrees_with_numpy(device):
    for ufunc, dtype in sample(device, CASES, 14):
        check_scatter(ufunc, dtype, 13, 300)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int64"])
def test_many_additions_into_few_bins_wrap_as_numpys_do(device, dtype):
    check_scatter("add", dtype, 13, 100_000)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_products_under_contention(device, dtype):
    check_scatter("multiply", dtype, 13, 20_000)


@pytest.mark.parametrize(("dtype", "limit"), [("float16", 2048), ("bfloat16", 256)])
def test_16_bit_floats_are_rounded_after_each_addition(device, dtype, limit):
    totals = nd.zeros(3, dtype)
    nd.add.at(totals, nd.ones(100_000, "int32"), 1)
    assert_same(totals, np.array([0, limit, 0], dtype))
