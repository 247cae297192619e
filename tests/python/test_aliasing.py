"""Which results are views and which are copies, and that every reader sees the same value."""

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_same, measured, random_array


@pytest.mark.parametrize(
    "statements",
    [
        "r = z.real; z *= 2",
        "r = z.imag; z.real *= 2; z.imag += r",
        "r = xp.real(z + 1); r += 1",
        "r = xp.imag(z.T[::-1]); r[1] = 5",
        "r = z.real; z.real, z.imag = z.imag, r",
        "r = z.real[:, None] - z.imag[0]; z[...] = 0",
        "r = xp.sort(z.imag) + z.real[[1, 0, 1]]; z.imag[z.real > 0] = 0",
        "r = z[0, 0, ...].imag; r[...] = 3",
        "r = z.view('float32').view('complex64').imag; r -= z.real",
    ],
)
def test_real_and_imag_are_writable_views(either_way, statements):
    host = random_array((3, 4), "complex64")
    expected, actual = {"xp": np, "z": host.copy()}, {"xp": nd, "z": nd.asarray(host)}
    for scope in (expected, actual):
        exec(statements, scope)
    assert_same(actual["z"], expected["z"])
    assert_same(actual["r"], expected["r"])


def test_the_parts_of_a_read_only_array_are_read_only(cpu):
    for part in (nd.broadcast_to(nd.ones(2, "complex64"), (2, 2)).real, nd.ones(2).imag):
        with pytest.raises(ValueError, match="read-only"):
            part[...] = 1


def test_the_parts_of_a_pending_result_fuse_with_it(device):
    host = random_array(1 << 16, "complex64")
    z = nd.asarray(host)
    with measured() as deltas:
        shifted = z + 1j
        result = shifted.real * shifted.imag
        del shifted
        nd.eval(result)
    assert (deltas["launches"], deltas["peak_bytes"]) == (1, result.nbytes)
    assert_same(result, (host + 1j).real * (host + 1j).imag)


@pytest.mark.parametrize("make_index", [nd.array, np.array])
def test_a_zero_dimensional_array_is_an_advanced_index(device, make_index):
    x, i, j = nd.arange(6).reshape(2, 3), make_index(0), make_index(1)
    x[i], x[j] = x[j], x[i]
    x[:, i], x[:, j] = x[:, j], x[:, i]
    assert x.tolist() == [[4, 3, 5], [1, 0, 2]]


def test_an_element_of_an_array_indexes_as_an_integer(device):
    x = nd.zeros((2, 3))
    x[nd.arange(2)[1]][0] = 1
    assert x.tolist() == [[0, 0, 0], [1, 0, 0]]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_short_product_has_one_set_of_bits(device, dtype):
    a, b = nd.asarray(random_array((5, 4), dtype)), nd.asarray(random_array((4, 5), dtype, 1))
    product = a @ b
    copy = product.copy()
    nd.linalg.svd(product)
    assert_same(copy, product.to_numpy())


def test_a_rematerialized_sum_has_one_set_of_bits(device):
    a, b = nd.asarray(random_array((600, 1, 20))), nd.asarray(random_array((600, 20), seed=1))
    total = (a * b).sum(2)
    copy = total.T.copy()
    nd.eval(copy)
    assert_same(copy.T, total.to_numpy())


def test_any_nonzero_byte_is_true(device):
    raw = nd.asarray([0, 2, 255], "uint8")
    assert raw.view(bool)[nd.asarray([1, 2])].sum() == 2
    mask = nd.zeros(3, bool)
    mask.view("uint8")[...] = 2
    assert mask.sum() == 3
