"""Pending work is bounded, and running out of memory is an error that loses nothing else."""

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_same, measured, random_array, run_python

MIB = 1 << 20


def test_memory_returns_when_arrays_go(device):
    with measured() as rise:
        x = nd.asarray(random_array(100_000))
        (x[::2] + 1).sum().item()
        del x
        nd.synchronize()
    assert rise["bytes_in_use"] == 0


def test_a_dying_input_gives_its_buffer_to_the_result(device):
    x = nd.asarray(random_array(MIB))
    with measured() as rise:
        x = x * 2 + 1
        nd.eval(x)
    assert rise["peak_bytes"] == 0


def test_a_held_broadcast_is_not_stored_and_keeps_its_old_inputs(device):
    host = random_array(2000, "int32")
    x = nd.asarray(host)
    with measured() as rise:
        differences = x[:, None] - x
        x[:] = 0
        nd.eval(abs(differences).max(axis=1))
    assert rise["peak_bytes"] < MIB
    assert_same(differences, host[:, None] - host)


def test_a_loop_of_uploads_that_never_reads_stays_within_the_budget(device):
    host = np.ones(4 * MIB, "float32")
    total = nd.zeros(host.shape, "float32")
    with measured() as rise:
        for _ in range(64):
            total += nd.asarray(host)
    assert rise["peak_bytes"] <= 256 * MIB + 2 * host.nbytes
    assert total.min().item() == 64


@pytest.mark.parametrize("term", ["(x + i) @ y", "nd.cumsum(x + i, 1)"])
def test_an_accumulation_loop_stays_within_the_budget(device, term):
    x, y = nd.asarray(np.ones((MIB // 4, 32), "float32")), nd.eye(32, dtype="float32")
    total = nd.asarray(np.zeros(x.shape, "float32"))
    with measured() as deltas:
        for i in range(16):
            total += eval(term, {"nd": nd, "x": x, "y": y, "i": i})
        nd.eval(total)
    assert deltas["peak_bytes"] <= 256 * MIB + 2 * x.nbytes
    assert total[:, 0].min() == total[:, 0].max() == sum(range(1, 17))


def test_a_replayed_accumulation_loop_stays_within_the_budget(device):
    @nd.capture
    def accumulate(total, x):
        for i in range(16):
            total += nd.cumsum(x + i, 1)

    total, x = (nd.asarray(np.zeros((MIB // 4, 32), "float32")) for _ in range(2))
    accumulate(total, x)
    with measured() as deltas:
        accumulate(total, x)
    assert deltas["peak_bytes"] <= 256 * MIB + 2 * x.nbytes
    assert total[:, 1].min() == total[:, 1].max() == 4 * sum(range(16))


@pytest.mark.parametrize("expression", ["xp.array([1.0, 2, i])", "base + step * i"])
def test_many_tiny_arrays_take_at_most_twice_numpys_memory(device, expression):
    code = f"""
        def get_resident_bytes():
            return int(open("/proc/self/statm").read().split()[1]) * 4096

        def make_arrays(xp, count):
            base, step = xp.array([1.0, 2, 0]), xp.array([0.0, 0, 1])
            arrays = [{expression} for i in range(count)]
            nd.synchronize()
            return arrays

        def measure_bytes(xp):
            before = get_resident_bytes()
            held.append(make_arrays(xp, 20_000))
            return get_resident_bytes() - before

        # NumPy's first batches reuse freed memory, and some of ours compile or grow a hash table.
        held = []
        expected = max(measure_bytes(np) for _ in range(6))
        actual = min(measure_bytes(nd) for _ in range(6))
        assert actual <= 2 * expected, (actual, expected)
        assert nd.stats()["bytes_in_use"] < 8 << 20
        assert all(held[-2][i].tolist() == [1, 2, i] for i in range(0, 20_000, 997))
    """
    run_python(code, NDGPU_DEVICE=device)


@pytest.mark.parametrize("size", [1, 3, 32])
def test_arrays_evicted_to_the_host_work_as_any_other(device, size):
    with measured() as deltas:
        many = [nd.asarray(np.full(size, float(i))) for i in range(6000)]
        evicted = many[2100:2110]
        assert nd.stats()["bytes_in_use"] < 5000 * 512
        evicted[0][-1] = -1
        evicted[1] += evicted[2]
        exported = evicted[3].__dlpack__(max_version=(1, 0))
        double = nd.capture(lambda x, offset=evicted[4]: 2 * x + offset)
        assert [double(x)[0].item() for x in evicted[5:7]] == [6314, 6316]
        increment = nd.capture(lambda x: nd.add(x, 1, out=x))
        assert [increment(many[0])[0].item() for _ in range(3)] == [1, 2, 3]
        assert nd.linalg.inv(evicted[7][:1, None]).item() == pytest.approx(1 / 2107)
        assert [x[-1].item() for x in evicted[:4]] == [-1, 4203, 2102, 2103]
        assert nd.stack(evicted[8:]).sum() == size * (2108 + 2109)
        del many, evicted, exported, double
        nd.synchronize()
    assert deltas["bytes_in_use"] == 0


def test_running_out_of_memory_loses_only_what_did_not_fit(device):
    code = """
        x = nd.asarray(np.arange(1000))
        before, huge, after = x + 1, nd.arange(1 << 24), x + 2
        x += 3
        for _ in range(2):
            try:
                np.asarray(huge)
            except MemoryError as error:
                print("out of memory" in str(error))
        print(before[0], after[0], x[0])
    """
    printed = run_python(code, NDGPU_DEVICE=device, NDGPU_MEMORY_LIMIT=16 * MIB)
    assert printed.split() == ["True", "True", "1", "2", "3"]


def test_cached_memory_is_given_up_before_an_allocation_fails(device):
    code = """
        for size in range(9, 15):
            nd.asarray(np.ones(size << 20, "int8"))
        print(nd.stats()["bytes_cached"] <= 16 << 20)
    """
    assert run_python(code, NDGPU_DEVICE=device, NDGPU_MEMORY_LIMIT=16 * MIB) == "True"


def test_large_host_copies_share_memory_only_with_those_that_are_gone(cpu):
    def filled(value):
        return nd.full(1 << 23, value, "int32").to_numpy()

    first_element, *others = filled(1)[:1], filled(2), filled(3)
    address = others.pop().ctypes.data
    later = filled(4), filled(5)
    assert later[0].ctypes.data == address
    assert [it[0] for it in (first_element, *others, *later)] == [1, 2, 4, 5]
