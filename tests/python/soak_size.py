"""Each primitive on more than 2^32 elements, a very long loop, and how time grows. For pytest."""

import ndgpu as nd
import numpy as np
import pytest
from helpers import measured, run_python

SIDE = 65_539
SIZE = SIDE * SIDE
FAR = 2**32 + 5


@pytest.fixture
def x(device):
    """Zeros, but for a 3 near the start and a 7 past 2^32."""
    if device.memory_bytes < 20 << 30:
        pytest.skip("hardware: needs 20 GiB")
    it = nd.zeros(SIZE, "int8")
    it[5], it[FAR] = 3, 7
    nd.eval(it)
    return it


def test_maps(x):
    y = x + x[::-1]
    nd.eval(y)
    assert (y[FAR], y[-1 - FAR], y[-6], y.sum()) == (7, 7, 3, 20)
    square = x.reshape(SIDE, SIDE)
    y = square.T + square
    assert (y[divmod(FAR, SIDE)[::-1]], y.sum()) == (7, 20)
    del y
    x[1:] += x[:-1]
    assert x[FAR - 1 : FAR + 3].tolist() == [0, 7, 7, 0]
    ramp = (nd.arange(SIZE) >> 32).astype("int8")
    nd.eval(ramp)
    assert ramp.sum() == SIZE - 2**32


def test_reductions(x):
    assert (x.argmax(), x.sum(), (x == 0).sum()) == (FAR, 10, SIZE - 2)
    square = x.reshape(SIDE, SIDE)
    assert (square.sum(1).argmax(), square.max(0).argmax()) == divmod(FAR, SIDE)
    assert x[:-1].reshape(-1, 2).max(1).argmax() == FAR // 2


def test_scans(x):
    assert nd.cumsum(x, dtype="int8")[[4, 5, FAR - 1, FAR, -1]].tolist() == [0, 3, 3, 10, 10]
    for axis in (0, 1):
        totals = nd.cumsum(x.reshape(SIDE, SIDE), axis, "int8")
        assert nd.moveaxis(totals, axis, 0)[-1].sum() == 10
        del totals


def test_gathers_and_scatters(x):
    assert x[nd.asarray([FAR, 5, -1])].tolist() == [7, 3, 0]
    rows = x.reshape(SIDE, SIDE)[nd.arange(SIDE)[::-1]]
    nd.eval(rows)
    assert rows[SIDE - 1 - FAR // SIDE, FAR % SIDE] == 7
    rows[nd.arange(SIDE)[::-1]] = x.reshape(SIDE, SIDE) * 2
    assert rows.sum() == 20
    del rows
    nd.add.at(x, [FAR, FAR, -1], 1)
    assert (x[FAR], x[-1]) == (9, 1)


def test_a_product_of_matrices_past_element_2_to_the_31(device):
    left, right = np.random.default_rng(0).integers(-3, 4, (2, 512, 512)).astype("float32")
    x = nd.empty((8200, 512, 512), "float32")
    try:
        x[8195] = nd.asarray(left)
        nd.eval(x)
    except MemoryError as error:
        pytest.skip(f"hardware: {error}")
    np.testing.assert_array_equal(x[8195] @ nd.asarray(right), left @ right)


def test_masks(x):
    if x.device.memory_bytes < 60 << 30:
        pytest.skip("hardware: needs 60 GiB")
    assert nd.flatnonzero(x).tolist() == [5, FAR]


def test_sorts(x):
    assert nd.sort(x)[-3:].tolist() == [0, 3, 7]
    assert nd.sort(x.reshape(SIDE, SIDE))[FAR // SIDE, -2:].tolist() == [0, 7]


def test_contractions(x):
    square = x.reshape(SIDE, SIDE)
    assert x @ x == 58
    assert (square @ nd.ones(SIDE, "int8")).argmax() == FAR // SIDE
    assert (square @ nd.ones((SIDE, 16), "int8"))[FAR // SIDE].tolist() == [7] * 16
    tall = nd.arange(SIDE)[:, None] % nd.arange(2, 10).astype("int64")
    product = tall.astype("float16") @ tall.astype("float16").T
    nd.eval(product)
    assert product[-1, -2] == int(tall[-1] @ tall[-2])


def test_random_numbers_and_copies(x):
    bits = nd.random.default_rng(0).integers(0, 256, SIZE, "uint8")
    nd.eval(bits)
    assert (bits[2**32 :] == bits[: SIZE - 2**32]).mean() < 0.01
    del bits
    host = np.asarray(x)
    assert host[FAR] == nd.asarray(host)[FAR] == 7


def test_ten_million_operations_with_no_read_run_in_flat_memory(device):
    code = """
        import resource
        x, y, peaks = nd.zeros(8, "int32"), nd.ones(8, "int32"), []
        for turns in (10**6, 9 * 10**6):
            for _ in range(turns):
                x = x + y
            peaks.append(resource.getrusage(0).ru_maxrss >> 10)
        print(peaks[1] - peaks[0] < 16, x[7])
    """
    assert run_python(code, NDGPU_DEVICE=device) == "True 10000000"


@pytest.mark.parametrize(
    "call", ["x * 2 + 1", "x.sum()", "nd.cumsum(x)", "nd.sort(x)", "x[x > 0.5]", "nd.unique(x)"]
)
def test_memory_grows_in_proportion(device, call):
    """Times are printed, for a person to judge."""
    figures = []
    for size in (10**7, 10**8):
        x = nd.random.default_rng(0).random(size, "float32")
        job = eval(f"lambda: {call}", {"nd": nd, "x": x})
        nd.eval(x, job())
        with measured() as rise:
            nd.eval(job())
        figures.append((nd.timeit(job), rise["peak_bytes"]))
    print(f"{call}: {figures[1][0] / figures[0][0]:.1f} times as long for 10 times as much")
    assert figures[1][1] <= 12 * figures[0][1] + (1 << 20)
