"""Reductions over any axes, in every schedule, against NumPy."""

import itertools

import ndgpu as nd
import numpy as np
import pytest
from helpers import DTYPES, arrays, assert_close, assert_same, comparable, random_array, sample

NAMES = ["sum", "prod", "min", "max", "mean", "var", "std", "any", "all", "argmin", "argmax"]


def reference(name, host, **options):
    """NumPy's result, computed in float64 where it would add 16-bit floats."""
    if host.dtype.name not in ("float16", "bfloat16"):
        return getattr(np, name)(host, **options)
    result = np.asarray(getattr(np, name)(host.astype("float64"), **options))
    return result.astype(host.dtype) if result.dtype == "float64" else result


def test_every_reduction_of_every_dtype(device):
    for dtype, axis in sample(device, itertools.product(DTYPES, [None, 0, 1, -1]), 5):
        host = random_array((5, 37, 20), dtype)
        x = nd.asarray(host)
        results = {name: getattr(x, name)(axis=axis) for name in NAMES}
        for name, actual in results.items():
            expected = reference(name, host, axis=axis)
            scale = host.size / actual.size if name == "sum" else 1
            assert_close(
                actual, expected, 1 if actual.itemsize == 2 else 32, scale**0.5, (name, dtype, axis)
            )


SHAPES = [
    (100003,),
    (3, 70001),
    (70001, 3),
    (513, 1030),
    (2000, 32),
    (40, 300, 50),
    (5000, 4, 4),
    (17, 2, 33, 65),
]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_long_short_leading_and_middle_axes(device, shape):
    host = random_array(shape, "int32")
    x = nd.asarray(host)
    subsets = [
        axes
        for count in range(len(shape))
        for axes in itertools.combinations(range(len(shape)), count + 1)
    ]
    views = [lambda a: a, lambda a: a.T, lambda a: a[::-1], lambda a: a[..., 1::2]]
    for axes, view in sample(device, itertools.product(subsets, views), 2):
        total = view(x).sum(axis=axes, keepdims=True)
        place = nd.argmax(view(x), axis=axes[0] if len(axes) == 1 else None)
        assert_same(total, view(host).sum(axis=axes, keepdims=True), axes)
        assert_same(place, np.argmax(view(host), axis=axes[0] if len(axes) == 1 else None), axes)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_long_float32_sum_does_not_drift(device, axis):
    shape = (1 << 23, 2) if axis == 0 else (2, 1 << 23)
    x = nd.asarray(np.full(shape, 0.1, "float32"))
    np.testing.assert_allclose(
        np.asarray(x.sum(axis=axis)), float(np.float32(0.1)) * (1 << 23), 2e-5
    )


def test_a_sum_has_the_same_bits_on_every_run(device):
    x = nd.asarray(random_array(1_000_003))
    assert len({x.sum().item() for _ in range(20)}) == 1


def test_variance_survives_a_large_mean(device):
    host = 1e9 + random_array(1000, "float64")
    assert_close(nd.var(nd.asarray(host), correction=1), np.var(host, ddof=1), 1000)
    assert_close(nd.asarray(host).std(ddof=1), np.std(host, ddof=1), 1000)


@pytest.mark.parametrize(
    ("shape", "axis"), [((1 << 20,), None), ((1031, 1033), 0), ((3, 40, 9000), (0, 2))]
)
def test_a_long_variance_is_accurate_however_unlike_its_start_is(device, shape, axis):
    noise = random_array(shape)
    step = noise.copy()
    start = np.moveaxis(step, -1, 0) if isinstance(axis, tuple) else step
    start[: len(start) // 16] += 1e3
    rising = np.sort(noise, None).reshape(shape)
    for host in (noise + np.float32(1e4), step, rising, random_array(shape, "complex64") + 9):
        expected = np.var(host.astype("complex128"), axis, ddof=1)
        np.testing.assert_allclose(np.asarray(nd.var(host, axis, ddof=1)), expected, 2e-5)


def test_a_long_variance_of_constants_and_of_values_out_of_range(device):
    host = np.full((1 << 18, 5), 0.1, "float32")
    host[-1, 1:] = [np.inf, np.nan, 1e30, 0.1]
    host[0, 4] = -np.inf
    spread = nd.std(host, 0).tolist()
    np.testing.assert_allclose(spread, [0, np.nan, np.nan, np.inf, np.nan], atol=1e-8)


@pytest.mark.parametrize("dtype", ["float16", "float64", "complex64", "int32"])
def test_fmin_and_fmax_skip_nans_along_any_axis(device, dtype):
    host = random_array((3, 100_001), dtype)
    if dtype != "int32":
        host[0] = host[:, :50_000] = host[1, ::3] = np.nan
    x = nd.asarray(host)
    for name, axis in [("fmin", 0), ("fmax", 1)]:
        ours, theirs = getattr(nd, name), getattr(np, name)
        assert_same(ours.reduce(x, axis), theirs.reduce(host, axis))
        assert_same(ours.accumulate(x, axis), theirs.accumulate(host, axis))
    assert_same(nd.nanmin(x), np.nanmin(host))


def test_ties_and_nans_give_the_first_position(device):
    host = np.zeros((3, 100000), "float32")
    host[1] = -np.inf
    host[2, [70000, 99999]] = np.nan
    x = nd.asarray(host)
    assert (x.argmax(axis=1).tolist(), x.argmin(axis=1).tolist()) == ([0, 0, 70000],) * 2


def test_dtype_out_and_no_axes(cpu):
    host = random_array((4, 300), "int8")
    x, out = nd.asarray(host), nd.zeros(4, "float32")
    assert_same(x.sum(dtype="int8"), host.sum(dtype="int8"))
    assert_same(x.sum(axis=()), host.sum(axis=()))
    assert nd.sum(x, 1, out=out) is out
    assert_same(out, host.sum(1).astype("float32"))


def test_empty_inputs_give_identities(device):
    empty = nd.zeros((0, 3), "float32")
    for name in ("sum", "prod", "any", "all", "mean"):
        assert_same(getattr(empty, name)(axis=0), getattr(comparable(empty), name)(axis=0), name)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: x.sum(axis=2), np.exceptions.AxisError, "sum: axis 2 is out of bounds"),
        (lambda x: x.sum(axis=(0, -2)), ValueError, "sum: .* repeats axis 0"),
        (lambda x: x.argmax(axis=(0, 1)), TypeError, "argmax: takes one axis"),
        (lambda x: x[:0].max(), ValueError, "max: .* no elements"),
        (lambda x: x.sum(0, out=nd.ones(2)), ValueError, r"sum: .*\(3,\).*\(2,\)"),
        (lambda x: x.var(ddof=1, correction=1), ValueError, "not both"),
    ],
)
def test_bad_arguments_are_refused_by_the_call(cpu, call, error, message):
    with pytest.raises(error, match=message):
        call(nd.ones((2, 3)))


def test_rows_of_any_length_are_reduced_and_broadcast_back(device):
    def program(xp, x):
        e = xp.exp(x - xp.max(x, axis=1, keepdims=True))
        return e / xp.sum(e, axis=1, keepdims=True)

    lengths = [17, 100, 255, 256, 260, 1000, 4096, 4100, 16384, 16388]
    cases = [(length, dtype) for length in lengths for dtype in ("float32", "float64")]
    for length, dtype in sample(device, cases, 3):
        host = random_array((70_000 // length + 1, length), dtype)
        assert_close(program(nd, nd.asarray(host)), program(np, host), 32, note=length)


def test_a_kernel_may_have_a_dozen_loops(device):
    host = random_array((3,) * 12, "int32")
    part = np.s_[::2, :] * 6
    x = nd.asarray(host)
    assert_same((x[part].T + 1).sum(axis=(0, 5)), (host[part].T + 1).sum(axis=(0, 5)))


def test_a_row_that_is_held_through_two_reductions_is_stored_whole(device):
    def program(xp, scores, labels):
        is_label = labels == xp.arange(256)
        shifted = scores - scores.max(1, keepdims=True)
        logs = shifted - xp.log(xp.exp(shifted).sum(1, keepdims=True))
        return (xp.exp(logs) - is_label) / 32, logs, is_label

    hosts = random_array((32, 256), "float64"), random_array((32, 1), "uint8")
    for pair in zip(program(nd, *arrays(*hosts)), program(np, *hosts), strict=True):
        assert_close(*pair, floor=1)
