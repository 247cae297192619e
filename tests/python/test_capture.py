"""A captured function does what the function does, without being called again."""

import collections
import threading

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_same, measured, random_array


def counted(function):
    def wrapper(*args, **kwargs):
        wrapper.calls += 1
        return function(*args, **kwargs)

    wrapper.calls = 0
    return wrapper


def test_replays_give_the_functions_own_results_and_leave_earlier_ones(device, either_way):
    @counted
    def step(x, w):
        h = nd.tanh(x @ w) + nd.asarray([1.0, 2, 3, 4], "float32")[0]
        return nd.sort(h) / h.sum(), nd.cumsum(h).max()

    captured = nd.capture(step)
    inputs = [
        [nd.asarray(random_array(it, seed=n)) for it in [(30, 20), (20, 9)]] for n in range(9)
    ]
    results = [captured(*it) for it in inputs]
    assert step.calls == 1
    for given, found in zip(inputs, results, strict=True):
        for ours, expected in zip(found, step(*given), strict=True):
            assert_same(ours, np.asarray(expected))


def test_a_long_loop_of_replays_is_right_and_takes_no_more_memory(device):
    def step(x, y):
        for _ in range(3):
            x, y = (x + y[::-1].sum()) % 1009, nd.cumsum(x) % 7
        return x, y

    captured = nd.capture(step)
    ours = plain = nd.arange(500), nd.arange(500)
    nd.eval(*ours)
    with measured() as rise:
        for _ in range(100):
            ours = captured(*ours)
    for _ in range(100):
        nd.eval(*(plain := step(*plain)))
    assert_same(ours[0], np.asarray(plain[0]))
    assert rise["peak_bytes"] < 12 * 4096


def test_each_layout_and_each_other_argument_is_recorded_once(device):
    function = counted(lambda x, by=1: x * by)
    captured, x = nd.capture(function), nd.arange(12).reshape(3, 4)
    for _ in range(2):
        for given, by in [(x, 2), (x, 2.0), (x.T, 2), (x[0], 2), (x[1], 2), (x[2], -1)]:
            assert_same(captured(given, by=by), np.asarray(given) * by)
    assert function.calls == 5


def test_arrays_may_be_nested(device):
    pair = collections.namedtuple("pair", "a b")
    captured = nd.capture(
        lambda it: {"sum": [it["x"].a + it["x"].b[0]], "n": 3, "p": pair(1, it["x"].a)}
    )
    for n in range(3):
        result = captured({"x": pair(nd.full(1, n), [nd.full(1, 10)])})
        assert (result["sum"][0].tolist(), result["n"], result["p"].b.tolist()) == (
            [n + 10],
            3,
            [n],
        )


def test_writes_reach_arguments_and_arrays_from_outside(device):
    total, grid = nd.zeros(1 << 18), nd.zeros((4, 3))

    @nd.capture
    def step(row):
        fresh = nd.asarray([1.0, 2, 3])
        fresh += 1
        row += fresh
        total[:3] += row
        return row

    for n in range(4):
        step(grid[n])[0] *= 10
        if n == 1:
            total[:] = 100
    assert grid.tolist() == [[20, 3, 4]] * 4
    assert total[:4].tolist() == [104, 106, 108, 100]
    whole = nd.ones(3)
    step(step(whole))
    assert whole.tolist() == [5, 7, 9]


def test_an_argument_is_not_mistaken_for_an_array_from_outside(device):
    w = nd.ones(2)
    captured = nd.capture(lambda x, y: x * 10 + y * 100 + w)
    for x, y in [(w, w), (w + 1, w + 2), (w, w)]:
        assert_same(captured(x, y), np.asarray(x * 10 + y * 100 + 1))
    with pytest.raises(ValueError, match="shares memory"):
        nd.capture(lambda x, y: x.__iadd__(1) + y)(w, w)
    assert w.tolist() == [1, 1]


def test_shared_memory_is_written_in_place(cpu):
    state, host = nd.arange(100_000.0), np.zeros(100_000)
    nd.eval(state)

    @nd.capture
    def step(x):
        state[...] = state[::-1]
        x += state

    step(nd.from_dlpack(host))
    view = np.from_dlpack(state)
    step(nd.from_dlpack(host))
    assert (view[1], host.min(), host.max()) == (1, 99_999, 99_999)


def test_draws_go_on_as_they_would_without_it(device):
    def drawing(generator):
        return lambda: (
            generator.normal(size=5) + generator.random(5) * generator.integers(9, size=5)
        )

    plain, captured = (
        drawing(nd.random.default_rng(1)),
        nd.capture(drawing(nd.random.default_rng(1))),
    )
    for _ in range(4):
        assert_same(captured(), np.asarray(plain()))
    legacy, seen = nd.capture(lambda: nd.random.rand(2)), []
    for seed in (1, 2, 1):
        nd.random.seed(seed)
        seen.append(legacy().tolist())
    assert seen[0] == seen[2] != seen[1]


def test_users_kernels_are_replayed(compiling):
    add = nd.Kernel("""KERNEL add(GLOBAL u32* x, u32 n) { x[GLOBAL_ID] += n; }""")
    draw = nd.Kernel("KERNEL draw(GLOBAL u32* x, Random r) { *x = random_block(r, 0).a; }")
    generator, state = nd.random.default_rng(0), nd.zeros(64, "uint32")

    @nd.capture
    def step(x):
        for n in range(5):
            add(state, n, block=64)
        return nd.ElementwiseKernel("T x, T y", "T z", "z = x * y")(x, state)

    assert [int(step(nd.full(64, n, "uint32"))[9]) for n in range(12)] == [
        10 * n * (n + 1) for n in range(12)
    ]
    drawn = nd.capture(lambda x: draw(x, generator, grid=1, block=1) or x[0])
    assert len({int(drawn(nd.zeros(1, "uint32"))) for _ in range(5)}) == 5


def test_transforms_are_replayed(device):
    captured = nd.capture(lambda x: nd.fft.irfft(nd.fft.rfft(x) * 2))
    for seed in range(3):
        host = random_array(64, "float64", seed)
        np.testing.assert_allclose(captured(nd.asarray(host)), 2 * host, atol=1e-12)


def test_each_replay_checks_its_indices_before_it_writes(device):
    table = nd.zeros(5)
    captured = nd.capture(lambda at: nd.add.at(table, at, 1))
    for _ in range(2):
        captured(nd.arange(3))
    with pytest.raises(IndexError, match="7 is out of bounds"):
        captured(nd.arange(3) + 5)
    captured(nd.arange(3) - 2)
    assert table.tolist() == [3, 2, 2, 1, 1]


@pytest.mark.parametrize(
    "function",
    [float, np.asarray, print, lambda x: x[None][x[None] > 0], lambda x: nd.synchronize(),
     lambda x: x.__dlpack__()],
)  # fmt: skip
def test_a_read_on_the_host_is_an_error(device, function):
    x = nd.ones(())
    with pytest.raises(RuntimeError, match=r"capture: .* cannot be replayed"):
        nd.capture(function)(x)
    assert float(x + 1) == 2


def test_numpy_arrays_and_second_devices_are_refused(device):
    with pytest.raises(TypeError, match="NumPy array"):
        nd.capture(lambda x: x)(np.ones(2))
    if device != "cpu":
        with pytest.raises(ValueError, match="one device"):
            nd.capture(lambda x: (x + 1, nd.ones(2, device="cpu")))(nd.ones(2))


def test_one_captured_function_may_call_another(device):
    inner = nd.capture(lambda x: x + 1)
    outer = nd.capture(lambda x: inner(inner(x)) * 2)
    assert [float(outer(inner(nd.full(1, n)))[0]) for n in range(3)] == [6, 8, 10]


def test_another_threads_work_is_not_captured(device):
    theirs = nd.zeros(1)

    @nd.capture
    def step(x):
        y = x + 1
        thread = threading.Thread(target=theirs.__iadd__, args=(1,))
        thread.start()
        thread.join()
        return y * 2

    assert [float(step(nd.full(1, n))[0]) for n in range(3)] == [2, 4, 6]
    assert float(theirs[0]) == 1
