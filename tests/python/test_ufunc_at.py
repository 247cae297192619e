"""`ufunc.at` follows NumPy's casting and order, and touches only the selected elements."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_close, assert_same, measured, sample

UFUNCS = "add subtract multiply maximum minimum floor_divide true_divide logical_or less".split()
TARGET_DTYPES = ["bool", "int8", "int32", "uint64", "float16", "float32"]
OPERANDS = [2, 0.5, np.array([3, 1, 2, 1, 2]), np.array([2.5, 0.5, 1, 3, 1.5]), np.int8(3)]


def check_at(ufunc, values, key, operand):
    expected, actual = np.array(values), nd.asarray(values)
    getattr(np, ufunc).at(expected, key, operand)
    getattr(nd, ufunc).at(actual, key, operand)
    assert_close(actual, expected, 2, note=(ufunc, values, key, operand))


def test_mixed_dtypes_and_repeated_indices_agree_with_numpy(device):
    cases = itertools.product(UFUNCS, TARGET_DTYPES, OPERANDS)
    for ufunc, dtype, operand in sample(device, cases, 6):
        check_at(ufunc, np.array([10, 20, 0, 30]).astype(dtype), [1, 0, 1, -1, 1], operand)


@pytest.mark.parametrize(
    ("ufunc", "values", "key", "operand"),
    [
        ("multiply", np.array([10, 20]), [0, 1], 0.5),
        ("add", np.array([1], "float32"), [0], -1 + 1e-9),
        ("add", np.array([-6e4], "float16"), [0], 1e5),
        ("add", np.array([0], "int8"), [0, 0], 300),
        ("maximum", np.array([0], "int8"), [0, 0], np.array([300, 50])),
        ("power", np.arange(6.0).reshape(2, 3), (slice(None), [2, 2, 0]), np.array([2, 3, 0.5])),
        ("add", np.ones((2, 3), "float32"), ([[0], [0]], [1, 2]), np.array([0.1, 0.2])),
        ("divide", np.arange(4.0), np.array([True, False, True, True]), np.array([1, 2, 4])),
        ("subtract", np.array([1j, 2], "complex64"), [0, 0, 1], np.array([1j, 2, 3], "complex64")),
    ],
)
def test_the_operand_is_not_cast_before_the_operation(device, ufunc, values, key, operand):
    check_at(ufunc, values, key, operand)


def test_operands_that_overlap_the_target_are_read_first(device):
    x = nd.asarray([1, 0, 1])
    nd.left_shift.at(x, x, x + 1)
    assert_same(x, np.array([2, 0, 1]))


@pytest.mark.parametrize("dtype", ["int16", "float16", "complex64"])
def test_threads_that_update_disjoint_views_lose_no_write(device, dtype):
    x = nd.zeros(4, dtype)

    def increment(view):
        for _ in range(1000):
            nd.add.at(view, [0], 1)

    with ThreadPoolExecutor(2) as executor:
        list(executor.map(increment, [x[:1], x[1:]]))
    assert x.tolist() == [1000, 1000, 0, 0]


@pytest.mark.parametrize("dtype", ["bool", "int16", "float16", "complex64"])
def test_memory_does_not_grow_with_the_array(device, dtype):
    x = nd.asarray(np.zeros(1 << 22, dtype))
    with measured() as deltas:
        nd.add.at(x, [5], True)
        nd.eval(x)
    assert deltas["peak_bytes"] < 1 << 16
    assert x[4:7].tolist() == [0, 1, 0]
