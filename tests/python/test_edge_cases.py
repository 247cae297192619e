"""Cases that other array libraries have got wrong, on every device, fused and unfused."""

import ndgpu as nd
import numpy as np
import pytest
from helpers import arrays, assert_same, random_array

pytestmark = pytest.mark.usefixtures("either_way")


def test_positions_past_2_to_the_31(device):
    if not device.is_gpu and device != "cpu":
        pytest.skip("hardware: OpenCL on a CPU limits an array to 2 GiB")
    x = nd.zeros(2**31 + 10, "int8")
    x[-1] = 1
    assert x.argmax().item() == 2147483657


def test_a_shape_that_overflows_is_refused_at_once():
    with pytest.raises(ValueError, match="too big"):
        nd.ones((2**32, 2**32))


def test_narrow_integers_index_without_wrapping():
    assert nd.arange(129 * 256).reshape(129, 256)[np.int16(128), np.int8(1)].item() == 32769


def test_no_grid_limit_shows():
    m, v = random_array((70000, 3, 3), "int32"), random_array((70000, 1, 3), "int32")
    assert_same(nd.multiply(*arrays(m, v)).sum(axis=2), (m * v).sum(axis=2))


def test_a_reversed_view_sums():
    assert (nd.asarray(np.arange(1, 9, dtype="float32"))[::-1] * 2).sum().item() == 72


def test_empty_reductions():
    assert nd.zeros(0).sum().item() == 0
    assert nd.zeros((0, 2)).min(axis=1).shape == (0,)
    with pytest.raises(ValueError, match="no elements"):
        nd.zeros((0, 2)).min(axis=0)


def test_an_empty_sum_is_zero_in_recycled_memory():
    nd.eval(nd.full((2, 2), 7.0))
    assert (nd.ones((2, 0, 1)) * nd.ones((0, 2))).sum(axis=1).tolist() == [[0, 0], [0, 0]]


@pytest.mark.parametrize("side", [5, 1000])
@pytest.mark.parametrize(
    "statement",
    [
        "a += {}(a.T)",
        "a[1:] += {}(a[:-1])",
        "a[:, ::-1] = {}(a)",
        "a[::2] = {}(a[: (len(a) + 1) // 2])",
        "a -= {}(a[0])",
    ],
)
def test_overlapping_operands_are_read_as_if_copied_first(statement, side):
    host = random_array((side, side))
    a = nd.asarray(host)
    exec(statement.format(""), {"a": a})
    exec(statement.format("np.copy"), {"a": host, "np": np})
    assert_same(a, host)


def test_a_broadcast_takes_no_writes():
    view = nd.broadcast_to(nd.ones(3), (2, 3))
    with pytest.raises(ValueError, match="read-only"):
        view += 1


def test_a_result_has_its_operands_as_they_were():
    x = nd.asarray([1, 2])
    y = x + 10
    x[0] = 9
    assert (y.tolist(), x.tolist()) == ([11, 12], [9, 2])


def test_two_elements_swap():
    a = nd.asarray([1, 2, 3])
    a[0], a[2] = a[2], a[0]
    assert a.tolist() == [3, 2, 1]


def test_scalars_rebind_and_0_d_arrays_mutate():
    x = nd.asarray([1, 2])
    for make, expected in [
        (x.sum, 3),
        (lambda: x[0], 1),
        (lambda: x[0, ...], 2),
        (lambda: nd.asarray(3), 4),
    ]:
        s = t = make()
        s += 1
        assert t.item() == expected
    assert x.tolist() == [2, 2]


def test_wiring_is_part_of_a_kernels_key():
    d, e = nd.asarray([2.0]), nd.asarray([5.0])
    assert ((d * e - e).item(), (d * e - d).item()) == (5, 8)


def test_nan_wins_a_maximum():
    x = nd.asarray([1, np.nan, 3, np.nan])
    assert np.isnan(x.max().item())
    assert x.argmax().item() == 1


def test_float16_sums_do_not_stall():
    assert_same(nd.asarray(np.full(16384, 4, "float16")).mean(), np.float16(4))


def test_float16_rounds_after_every_operation():
    x = nd.asarray(np.float16([300]))
    assert ((x * x / x).item(), nd.isinf(x * x).item()) == (np.inf, True)


def test_nothing_is_contracted_or_reassociated():
    a, b, x = arrays(*np.float32([[1e20], [-1e20], [1e10]]))
    assert (a * x + b * x).item() == 0


def test_subnormals_are_kept():
    assert_same(nd.asarray([np.finfo("float32").tiny]) / 2, np.float32([5.877472e-39]))


def test_integer_division_floors_and_never_traps():
    a, b = arrays(np.int8([-7, 7, -7]), np.int8([2, -2, -2]))
    assert (a // b).tolist() == [-4, -4, 3]
    assert ((a // 0).tolist(), (a % 0).tolist()) == ([0] * 3, [0] * 3)
    assert (nd.asarray(np.int32([-(2**31)])) // -1).item() == -(2**31)


def test_long_shifts_give_zero():
    x = nd.asarray(np.uint8([255]))
    assert ((x << 32).item(), (x >> 33).item()) == (0, 0)


def test_unsigned_values_are_not_below_minus_one():
    assert (nd.asarray(np.uint64([0, 2**64 - 1])) < -1).tolist() == [False, False]


def test_a_complex_modulus_does_not_overflow():
    assert abs(nd.asarray(np.complex64([1e20 + 1e20j]))).item() == pytest.approx(1.4142136e20, 2e-7)


def test_an_index_past_the_end_is_refused():
    with pytest.raises(IndexError, match="13 is out of bounds"):
        nd.arange(10)[13]


def test_no_grid_limit_shows_in_a_batch_of_products(either_way):
    products = nd.ones((65_536, 2, 3), "int32") @ nd.arange(3, dtype="int32")
    assert_same(products, np.full((65_536, 2), 3, "int32"))


def test_an_empty_product_is_zeros_in_recycled_memory(either_way):
    nd.eval(nd.full((2, 2), np.nan))
    assert_same(nd.ones((2, 0)) @ nd.ones((0, 2)), np.zeros((2, 2)))


def test_a_product_may_overwrite_its_operands(either_way):
    host = np.arange(40_000).reshape(200, 200) % 7
    a = nd.asarray(host)
    nd.matmul(a, a, out=a)
    assert_same(a, host @ host)
