"""Many axes, many operands and endless loops work, and what is past a limit is refused."""

import functools
import operator

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_same, measured, run_python


@pytest.mark.parametrize(
    "call",
    [
        "x + x.T",
        "x.sum((0, n, -1)), x.argmax(n), x.max(keepdims=True)",
        "xp.cumsum(x, n), xp.sort(-x, -1), xp.flip(x), xp.roll(x, 1, 0)",
        "x[[1, 0]], x[x > 5], xp.take(x, [1, 1], n), xp.concatenate([x, x], n)",
        "xp.tensordot(x, xp.arange(2), (n, 0))",
    ],
)
def test_sixty_four_axes(device, call):
    """NumPy does not take so many everywhere, so it goes without those of length 1."""
    host = np.arange(256, dtype="int32").reshape([2] * 8)
    x = nd.asarray(host).reshape([2 if it % 9 == 0 else 1 for it in range(64)])
    ours = eval(f"({call},)", {"x": x, "xp": nd, "n": 9})
    for actual, expected in zip(
        ours, eval(f"({call},)", {"x": host, "xp": np, "n": 1}), strict=True
    ):
        assert_same(actual.squeeze(), expected.squeeze())


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("nd.ones((1,) * 65)", "64"),
        ("nd.ones((1,) * 64)[None]", "64"),
        ("nd.stack([nd.ones((1,) * 64)])", "64"),
        ("nd.ones(1).reshape((1,) * 10**6)", "64"),
        ("nd.ones(1)[(None,) * 10**6]", "64|too many"),
        ("nd.einsum('a' * 10**6, nd.ones(1))", "einsum"),
        ("nd.einsum(','.join('a' * 10**4), *[nd.ones(1)] * 10**4)", "einsum"),
        ("nd.broadcast_to(nd.ones(1), (2**40, 2**40))", "too (big|large)|64 bits|limit"),
        ("nd.tile(nd.ones((4, 4)), (2**40, 2**40))", "too (big|large)|64 bits|limit"),
        ("nd.repeat(nd.ones(2**20), 2**62)", "too (big|large)|64 bits|limit"),
        ("nd.pad(nd.ones(9), 2**62)", "too (big|large)|64 bits|limit"),
        ("nd.eye(2**40)", "too (big|large)|64 bits|limit"),
        ("nd.linalg.eigh(nd.broadcast_to(nd.ones(1), (32767, 32767)))", "limit of 32766"),
        ("nd.linalg.svd(nd.broadcast_to(nd.ones(1), (23170, 23171)))", "limit of 23169"),
        ("nd.arange(1e300)", "too many"),
        ("nd.ones(2**40)[:, None] * nd.ones(2**40)", "too (big|large)|64 bits|limit"),
        ("nd.ones(3)[2**70]", "index"),
    ],
)
def test_what_is_past_a_limit_is_refused_by_the_call(cpu, call, cause):
    with pytest.raises((ValueError, IndexError, OverflowError), match=cause):
        eval(call)


def test_ten_thousand_operands(device):
    parts = [nd.asarray(np.full(3, it, "int32")) for it in range(10_000)]
    with measured() as rise:
        assert_same(nd.concatenate(parts), np.arange(10_000, dtype="int32").repeat(3))
        assert functools.reduce(operator.add, parts).tolist() == [49_995_000] * 3
    assert rise["compiles"] < 40


def test_a_loop_that_never_reads_runs_in_flat_memory(device):
    code = """
        import resource
        x, y, peaks = nd.zeros(8, "int32"), nd.ones(8, "int32"), []
        for _ in range(2):
            for _ in range(100_000):
                x = x + y
                y[1:] = y[0]
            peaks.append((resource.getrusage(0).ru_maxrss >> 10, nd.stats()["compiles"]))
        print(peaks[1][0] - peaks[0][0] < 16, peaks[1][1] == peaks[0][1], x[7])
    """
    assert run_python(code, NDGPU_DEVICE=device) == "True True 200000"
