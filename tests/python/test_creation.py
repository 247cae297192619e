"""Making arrays, and moving them to the host and between devices."""

import ndgpu as nd
import numpy as np
import pytest
from helpers import DTYPES, assert_same, random_array, sample

CALLS = [
    "zeros(3)", "ones((2, 3), 'int8')", "zeros(())", "ones((0, 2))", "full(2, 7)",
    "full((2, 2), 1.5, 'int32')", "full((2, 2), [1, 2])", "full(2, 2**63)", "full(1, 1j)",
    "ones_like([[1, 2]], dtype=bool)", "full_like([1.0, 2.0], 3)", "arange(5)",
    "arange(10, -5, -4)", "arange(3, 1)", "arange(0, 1, 0.1)", "arange(1, 2, 0.3, 'float32')",
    "arange(2**62, 2**62 + 3)", "arange(0, 5, 0.5, int)", "linspace(0, 1)",
    "linspace(-3, 7, 13, endpoint=False)", "linspace(0, 1, 1)", "linspace(0, 1, 0)",
    "linspace(0, 1j, 5)", "linspace(-5, 5, 7, dtype='int32')", "eye(3)", "eye(2, 4, 1, 'int8')",
    "eye(4, 2, -1, bool)", "asarray(3)", "asarray(True)", "asarray([[1, 2.5]])", "asarray([])",
    "asarray([1, 2], 'uint8')", "asarray(range(3))", "asarray(np.float16(2))",
]  # fmt: skip


def test_creation_functions_give_numpys_results(device):
    for call in sample(device, CALLS, 8):
        assert_same(eval("nd." + call), eval("np." + call), call)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_round_trip_keeps_every_element(device, dtype):
    host = random_array((5, 6, 7), dtype)
    for view in (host, host[::-2, 1], host[:0], host[1, 2, 3, ...]):
        assert_same(nd.asarray(view), view)


@pytest.mark.parametrize("size", [256 << 10, (256 << 10) + 1, (48 << 20) + 3])
def test_large_transfers_keep_every_byte(device, size):
    host = np.random.default_rng(0).integers(0, 256, size, "uint8")
    x = nd.asarray(host)
    assert np.array_equal(x.to_numpy(), host)
    assert np.array_equal(x[5:].to_numpy(), host[5:])


def test_the_host_and_the_device_share_nothing(device):
    host = np.ones(3)
    x = nd.asarray(host)
    host[0] = 5
    np.array(x)[1] = 6
    assert x.tolist() == [1, 1, 1]


def test_byte_order_and_odd_bools_are_put_right(cpu):
    assert nd.asarray(np.array([1, 256], ">i4")).tolist() == [1, 256]
    assert nd.asarray(np.array([0, 2, 255], "uint8").view(bool)).sum().item() == 2


def test_arrays_move_between_any_two_devices_and_never_unasked(device):
    host = random_array((4, 5))
    for other in nd.devices():
        moved = (nd.asarray(host) * 2).T.to_device(other)
        assert moved.device == other
        assert_same(moved, host.T * 2)
        if other != device:
            with pytest.raises(ValueError, match=r"different devices.*to_device"):
                moved + nd.ones(4)


def test_a_0_d_array_converts_to_python_numbers(cpu):
    x = nd.asarray([2.5, 3.0]).sum()
    assert (float(x), int(x), complex(x), bool(x), f"{x:.2f}", f"{x}") == (
        5.5,
        5,
        5.5,
        True,
        "5.50",
        "5.5",
    )
    assert "abc"[nd.asarray(1)] == "b"
    assert nd.asarray(2**64 - 1).item() == 2**64 - 1


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nd.zeros(-1), ValueError, "zeros: .*negative"),
        (lambda: nd.zeros(2.5), TypeError, "float"),
        (lambda: nd.zeros(2, "U3"), TypeError, "dtype: str96 is not supported"),
        (lambda: nd.full(2, 300, "int8"), OverflowError, "300 is out of bounds for int8"),
        (lambda: nd.arange(0, 1, 0), ValueError, "step cannot be zero"),
        (lambda: nd.arange(np.inf), ValueError, "too many"),
        (lambda: nd.linspace(0, 1, -1), ValueError, "negative"),
        (lambda: nd.asarray([1, 2], copy=False), ValueError, "copy=False"),
        (lambda: np.asarray(nd.ones(2), int, copy=False), ValueError, "avoid copy"),
        (lambda: nd.ones(2, device="gpu"), ValueError, "'gpu' is not a device"),
        (lambda: nd.ones(2, device="cuda:99"), RuntimeError, "there is no cuda:99"),
        (lambda: float(nd.ones(2)), TypeError, r"shape \(2,\)"),
    ],
)
def test_bad_arguments_are_refused(cpu, call, error, message):
    with pytest.raises(error, match=message):
        call()
