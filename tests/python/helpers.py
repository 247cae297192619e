"""What the tests share: dtypes, inputs, comparisons and counters."""

import inspect
import os
import random
import subprocess
import sys
import textwrap
from contextlib import contextmanager

import ml_dtypes
import ndgpu as nd
import numpy as np

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
REALS = ["float16", "bfloat16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *REALS, *COMPLEXES]


def sample(device, cases, count):
    """All of the cases on the CPU, and a seeded sample where each costs a compile.

    A GPU takes eight times `count`, since it compiles far faster than OpenCL for a CPU does.
    """
    cases = list(cases)
    if device == "cpu":
        return cases
    count *= 8 if device.is_gpu else 1
    return random.Random(len(cases)).sample(cases, min(count, len(cases)))


def random_array(shape, dtype="float32", seed=0):
    """Numbers of both signs and of moderate size."""
    values = np.random.default_rng(seed).uniform(-1, 1, (2, *np.broadcast_shapes(shape)))
    if dtype in COMPLEXES:
        return np.asarray(values[0] + 1j * values[1]).astype(dtype)
    if dtype in REALS:
        return np.asarray(values[0]).astype(dtype)
    if dtype == "bool":
        return np.asarray(values[0] > 0)
    return np.asarray(values[0] * 100).astype("int64").astype(dtype)


def hard_values(dtype):
    """The ends of a dtype's range, its special values, and some ordinary ones."""
    if dtype == "bool":
        return np.array([False, True])
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        ends = [limits.min, limits.min + 1, limits.max - 1, limits.max]
        small = [0, 1, 2, 3, 7, 8, 16, 31, 32, 33, 63, 64, 100, -1, -2, -7]
        return np.array(ends + [it for it in small if it >= limits.min], dtype)
    if dtype in COMPLEXES:
        parts = np.array([0.0, 0.3, 1.0, 2.5, -0.0, -0.7, -1.0, -3.0])
        values = np.empty((len(parts), len(parts)), dtype)
        values.real, values.imag = parts[:, None], parts
        return values.ravel()
    limits = ml_dtypes.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, limits.tiny, 0.1, 0.5, 1, 1.5, 2.5, 3, 7, 100]
    sizes = np.array([*map(float, sizes), float(limits.max), np.inf])
    return np.concatenate([sizes, -sizes, [np.nan]]).astype(dtype)


def comparable(array):
    array = np.asarray(array)
    return array.astype("float32") if array.dtype == "bfloat16" else array


def assert_same(actual, expected, note=""):
    """The same dtype, shape and values."""
    assert isinstance(actual, nd.Array), note
    assert actual.dtype == np.asarray(expected).dtype, note
    np.testing.assert_array_equal(comparable(actual), comparable(expected), str(note), strict=True)


def assert_close(actual, expected, epsilons=8, floor=0, note=""):
    """The same dtype and shape, and values within `epsilons` of `abs(expected) + floor`."""
    expected = np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), note
    if expected.dtype.name not in REALS + COMPLEXES:
        return assert_same(actual, expected, note)
    limits = ml_dtypes.finfo(expected.dtype)
    relative = epsilons * float(limits.eps)
    absolute = relative * floor + epsilons * float(limits.smallest_subnormal)
    np.testing.assert_allclose(
        comparable(actual), comparable(expected), relative, absolute, err_msg=str(note)
    )


def arrays(*hosts):
    return [nd.asarray(host) for host in hosts]


@contextmanager
def measured():
    """Yields a dict, and afterwards fills it with how far each counter rose."""
    nd.synchronize()
    nd.reset_peak_bytes()
    before, rise = nd.stats(), {}
    yield rise
    rise.update({name: value - before[name] for name, value in nd.stats().items()})


def run_python(code, start="", **environment):
    """What `code` prints in a process of its own."""
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            f"import numpy as np, ndgpu as nd\n{start}\n" + textwrap.dedent(code),
        ],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


SLOW_ADD = nd.Kernel("""
KERNEL slow_add(const GLOBAL u32* x, GLOBAL u32* y, i32 turns) {
  u32 state = 1;
  for (i32 turn = 0; turn < turns; ++turn) state = state * state * 2 + state * 3 + 2;
  for (i64 i = LOCAL_ID; i < SIZE(y); i += GROUP_SIZE) y[i] += x[i] + (state == 0);
}""")


def slow_add(x, y):
    """`y += x` for uint32, which touches neither for some milliseconds."""
    SLOW_ADD(
        x, y, 3_000_000 if x.device.is_gpu else 10_000_000, grid=1, block=1 + 255 * (x.size > 1000)
    )


def next_line():
    """The line after the caller's, as a report names it."""
    frame = inspect.currentframe().f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno + 1}"


def command(*words, **options):
    """Runs the `ndgpu` command."""
    words = [sys.executable, "-m", "ndgpu", *map(str, words)]
    return subprocess.run(words, capture_output=True, text=True, **options)
