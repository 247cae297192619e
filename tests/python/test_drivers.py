"""Results that some vendor's driver or library gets wrong unless ndgpu guards against it."""

import ndgpu as nd
import numpy as np
import pytest
from helpers import arrays, assert_same, run_python


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_exact_multiples_divide_exactly(device, dtype):
    factors, divisors = np.meshgrid(
        np.arange(-100, 101, dtype=dtype), np.arange(1, 200, dtype=dtype)
    )
    x, y = arrays(factors * divisors, divisors)
    assert_same(x / y, factors)
    assert_same(x // y, factors)
    assert_same((x - 0.5) // y, factors - 1)
    assert_same(x % y, np.zeros_like(factors))


@pytest.mark.parametrize("length", [100, 100_000], ids=["merge sort", "radix sort"])
def test_zeros_of_both_signs_sort_as_equals(device, length):
    host = np.random.default_rng(0).choice(np.array([0.0, -0.0, 1, -1], "float32"), length)
    assert_same(nd.argsort(nd.asarray(host), stable=True), np.argsort(host, stable=True))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16"])
def test_a_float_that_is_out_of_range_wraps_to_a_narrow_integer(device, dtype):
    host = np.array([-1.5, 300, -40_000, 70_000.5], "float32")
    assert_same(nd.asarray(host).astype(dtype), host.astype("int32").astype(dtype))


def test_the_process_exits_cleanly_with_work_queued(compiling):
    code = """
        x = nd.asarray(np.ones(1 << 20, "float32"))
        for _ in range(20):
            x = nd.sin(x)
            nd.eval(x)
    """
    assert run_python(code, NDGPU_DEVICE=compiling) == ""


def test_a_mask_or_itself_is_the_mask(device):
    host = np.array([0, 3, 0, 7], "uint16")
    mask = nd.asarray(host) != 0
    for result in [mask | mask, mask + mask, nd.logical_or(mask, mask)]:
        assert_same(result, host != 0)
