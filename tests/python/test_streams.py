"""Streams and events, copies that do not wait, and unified memory."""

import random
import threading

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_close, assert_same, measured, random_array, run_python, slow_add
from requirements import import_required


def counts(value, size=8):
    x = nd.full(size, value, "uint32")
    nd.eval(x)
    return x


def test_a_stream_is_current_within_its_block(device):
    first, outer, inner = nd.Stream.current(), nd.Stream(), nd.Stream(priority=1)
    with measured() as rise, outer:
        with inner as entered:
            assert entered == nd.Stream.current() != outer
            x = nd.ones(3) + 1
        assert nd.Stream.current() == outer
        assert nd.native_handles()[2] == outer.handle
    assert (nd.Stream.current(), rise["launches"], x.tolist()) == (first, 1, [2, 2, 2])


def test_uses_on_different_streams_keep_program_order(compiling):
    a, b = nd.Stream(), nd.Stream()
    x, y = counts(1), counts(10)
    for warmed in (0, 1):
        with a:
            slow_add(x, y)
        with b:
            read = y * 2
            x += 1
        assert (int(read[0]), int(y[0]), int(x[0])) == [(22, 11, 2), (26, 13, 3)][warmed]


def test_memory_that_is_freed_is_not_overwritten_while_another_stream_reads_it(compiling):
    a, b = nd.Stream(), nd.Stream()
    for _ in range(2):
        x, y = counts(1, 777), counts(0, 777)
        with a:
            slow_add(x, y)
        del x
        with b:
            others = [counts(100, 777) for _ in range(20)]
        assert (int(y[0]), int(others[0][0])) == (1, 100)


def test_synchronize_waits_for_a_stream_that_is_gone(compiling):
    x = counts(1)
    with nd.Stream():
        slow_add(x, x)
        end = nd.Event()
    nd.synchronize()
    assert end.is_done()


def test_an_independent_stream_goes_ahead(cuda):
    slow, quick = nd.Stream(), nd.Stream()
    x, y = counts(1), counts(2)
    nd.eval(y + 1, y + 1)
    with quick:
        nd.eval(y + 1)
    nd.synchronize()
    with slow:
        for _ in range(40):
            slow_add(x, x)
        end = nd.Event()
    with quick:
        nd.eval(y + 1)
    quick.synchronize()
    assert not end.is_done()


def test_events_order_and_time_work(compiling):
    a, b, x = nd.Stream(), nd.Stream(), counts(1)
    start = a.record()
    with a:
        slow_add(x, x)
    end = a.record()
    b.wait(end)
    b.synchronize()
    assert end.is_done()
    assert end.seconds_since(start) == -start.seconds_since(end) > 0


def test_random_work_on_many_streams_is_as_on_one(device):
    def run(streams):
        rng = random.Random(0)
        xs = [nd.asarray(random_array((64, 64), "float64", seed)) for seed in range(4)]
        steps = [
            lambda a, b: nd.tanh(a @ b),
            lambda a, b: a.__iadd__(b.T),
            lambda a, b: nd.cumsum(a.ravel()).reshape(64, 64) / 999 - b,
            lambda a, b: nd.sort(a) - b[0, 0].item(),
            lambda a, b: nd.linalg.qr(a + b)[0].copy(),
        ]
        for _ in range(200):
            i, j = rng.randrange(4), rng.randrange(4)
            with streams[rng.randrange(300) % len(streams)]:
                xs[i] = rng.choice(steps)(xs[i], xs[j])
        return np.asarray(nd.stack(xs))

    several = run([nd.Stream.current(), nd.Stream(), nd.Stream()])
    np.testing.assert_array_equal(several, run([nd.Stream.current()]))


def test_each_thread_has_its_own_stream(device):
    shared, results = nd.arange(1000), {}

    def work(number):
        with nd.device(device), nd.Stream():
            x = shared * number
            for _ in range(200):
                x += shared
            results[number] = int(x[-1])

    threads = [threading.Thread(target=work, args=(it,)) for it in range(4)]
    for action in ("start", "join"):
        for thread in threads:
            getattr(thread, action)()
    assert results == {it: 999 * (it + 200) for it in range(4)}


def test_a_loop_over_streams_runs_in_constant_memory(device):
    streams, x = [nd.Stream() for _ in range(3)], nd.ones(1 << 16, "float32")
    with measured() as rise:
        for step in range(600):
            with streams[step % 3]:
                x = x[::-1] + 1
    assert float(x[0]) == 601
    assert rise["bytes_cached"] <= 20 * x.nbytes


def test_another_librarys_queue_can_be_adopted(compiling):
    if compiling.name.startswith("cuda"):
        theirs = import_required("cupy").cuda.Stream(non_blocking=True)
        wait = theirs.synchronize
    else:
        opencl = import_required("pyopencl")
        theirs = opencl.CommandQueue(opencl.Context.from_int_ptr(nd.native_handles()[1]))
        wait = theirs.finish
        with pytest.raises(ValueError, match="another context"):
            nd.Stream.adopt(opencl.CommandQueue(opencl.Context([theirs.device])))
    x, y = counts(1), counts(1)
    slow_add(x, y)
    with nd.Stream.adopt(theirs):
        slow_add(y, x)
        end = nd.Event()
    wait()
    assert (end.is_done(), int(x[0])) == (True, 3)


def test_copies_through_pinned_memory_keep_order(device):
    host = nd.empty_pinned((4, 50_000), "float32")
    np.asarray(host, copy=False)[...] = expected = random_array(host.shape)
    streams = [nd.Stream() for _ in range(3)]
    for row in range(4):
        x = nd.empty((50_000, 2), "float32")[:, row % 2] if row < 2 else nd.empty(50_000, "float32")
        with streams[0]:
            nd.copy_async(x, host[row])
        with streams[1]:
            x *= 2
        with streams[2]:
            nd.copy_async(host[row], x)
    assert_same(host + 1, expected * 2 + 1)


def test_pinned_memory_is_not_read_before_it_is_written(compiling):
    x, back, host = counts(1), counts(0), nd.empty_pinned(8, "uint32")
    with nd.Stream():
        slow_add(x, x)
        nd.copy_async(host, x)
    with nd.Stream():
        nd.copy_async(back, host)
    assert (int(back[0]), int(host[0])) == (2, 2)
    for unfit in [
        nd.zeros(8, "uint32", device="cpu"),
        nd.empty_pinned(16, "uint32")[::2],
        host[1:],
    ]:
        with pytest.raises(ValueError, match="copy_async"):
            nd.copy_async(unfit, x)


def test_numpy_views_unified_memory_in_place(device):
    x = nd.empty_unified((300, 400), "float32")
    view = np.asarray(x[::-1, 1:], copy=False)
    assert not view.any()
    view[...] = host = random_array(view.shape)
    for advice in ["read_mostly", "prefer_host", "prefer_device", "normal"]:
        nd.advise(x[5:], advice)
    nd.prefetch(x)
    doubled = x * 2
    nd.eval(doubled)
    x[1:] += x[:-1]
    nd.eval(x)
    nd.prefetch(x[::-1], "cpu")
    np.testing.assert_array_equal(view[:-1], host[:-1] + host[1:])
    np.from_dlpack(x)[...] = 1
    assert_same(doubled[::-1, 1:], host * 2)
    assert_close(x @ x.T, np.full((300, 300), 400, "float32"))
    del x
    assert view.min() == 1


def test_work_on_unified_memory_has_ended_when_its_call_returns(compiling):
    x = nd.empty_unified(8, "uint32")
    view = np.asarray(x, copy=False)
    view += 1
    with nd.Stream():
        slow_add(x, x)
    assert view.tolist() == [2] * 8
    with pytest.raises(ValueError, match="not from empty_unified"):
        nd.prefetch(nd.ones(3))


def test_unified_memory_counts_towards_the_limit(compiling):
    code = """
        x = nd.empty_unified(700_000, "uint8")
        try:
            nd.empty_unified(700_000, "uint8")
        except MemoryError:
            del x
            print(nd.empty_unified(700_000, "uint8").size)
    """
    assert run_python(code, NDGPU_DEVICE=compiling, NDGPU_MEMORY_LIMIT=1 << 20) == "700000"
