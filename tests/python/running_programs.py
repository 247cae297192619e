"""Runs a random program on NumPy or ndgpu, compares the two, and shrinks one that fails."""

import contextlib
import functools
import itertools

import ndgpu as nd
import numpy as np
import pytest
from helpers import measured

MEMORY_BUDGET = 256 << 20
NEGATED_PLUS = nd.ElementwiseKernel("T x, T y", "T z", "z = y - x")


def step(x):
    x[1:] += 1
    return (x + x[::-1]).copy()


@functools.cache
def bumping_kernel(rank):
    return nd.Kernel(f"""KERNEL bump(ARRAY(T, {rank}) x) {{
      if (GLOBAL_ID < x.size) FLAT(x, GLOBAL_ID) += 1;
    }}""")


def bump(x):
    """Adds 1 behind the planner's back: by a kernel, or on the CPU through shared memory."""
    if isinstance(x, np.ndarray) or x.device == "cpu":
        np.from_dlpack(x)[...] += 1
    else:
        bumping_kernel(x.ndim)(x)


def lend(x):
    """What sees the lent memory, and what keeps the loan open."""
    if not isinstance(x, nd.Array):
        return x, None
    return (np.from_dlpack(x), None) if x.device == "cpu" else (x, x.__dlpack__(max_version=(1, 0)))


def inject_failure(x, kind):
    """Makes an update of `x` fail. It must raise, and leave every array as NumPy's no-op does."""
    indices = nd.asarray([0, 7])
    with pytest.raises(MemoryError if kind == "allocation" else IndexError):
        if kind == "scatter":
            x[indices + len(x)] = 1
        else:
            # The source of a gather is stored, and no device has room for this one.
            source = nd.arange(10**15 if kind == "allocation" else 3)
            x[...] = source[indices].sum()
            del source
        nd.synchronize()


def make_copies(x, kind, flushes):
    """A rounded result of `x`, then copies of it that different kernels compute or load."""
    x = nd.sin(x.astype("float32") + 0.1)
    row = x.reshape(-1, x.shape[-1])[0]
    value = {
        "product": lambda: x @ nd.cos(row[:, None] * nd.arange(5, dtype="float32")),
        "sum": lambda: (x * 1.1).sum(-1),
        "outer sum": lambda: (x[..., None, :] * row[:9, None]).sum(-1),
        "map": lambda: nd.exp(x) / 3 + x * x,
    }[kind]()
    early = value.copy()
    if flushes:
        nd.eval(early)
    return [value, early, value.T.copy().T, nd.stack([value, value], -1)[..., 1]]


def new_scope(xp):
    seen = []
    copies = []
    ours = xp is nd
    compiles = ours and nd.default_device() != "cpu"
    stream = functools.cache(lambda number: nd.Stream())

    def data(shape, dtype, seed):
        return xp.asarray(np.random.default_rng(seed).integers(-9, 10, shape).astype(dtype))

    return {
        "xp": xp,
        "seen": seen,
        "data": data,
        "read": lambda x: seen.append(np.array(x)),
        "launch": nd.eval if ours else lambda x: None,
        "lend": lend,
        "exclusive": nd.exclusive if ours else contextlib.nullcontext,
        # NumPy's assignment does not always copy an overlapping source first.
        "source": (lambda x: x) if ours else np.copy,
        "streams": (streams := []),
        "use_stream": lambda number: ours and streams.append(stream(number).__enter__()),
        "captured": nd.capture(step) if ours else step,
        "negated_plus": NEGATED_PLUS if compiles else lambda x, y: y - x,
        "bump": bump,
        "inject_failure": inject_failure if ours else lambda x, kind: None,
        "copies": copies,
        "keep_copies": lambda *arguments: ours and copies.append(make_copies(*arguments)),
    }


def run(lines, xp):
    """Everything that the program reads, then every array that it leaves."""
    scope = new_scope(xp)
    try:
        exec("\n".join(lines), scope)
    finally:
        for it in reversed(scope["streams"]):
            it.__exit__(None, None, None)
    for value, *copies in scope["copies"]:
        for copy in copies:
            assert copy.tobytes() == value.tobytes(), "a value and its copy have different bits"
    left = [value for name, value in sorted(scope.items()) if name[1:].isdigit()]
    left += (scope.get("loan") or ())[:1]
    return scope["seen"] + [np.asarray(value) for value in left]


def differs(lines, expected):
    """How ndgpu's results differ from these, if they do."""
    try:
        results = run(lines, nd)
    except (Exception, pytest.fail.Exception) as error:
        return repr(error)
    for number, (actual, wanted) in enumerate(zip(results, expected, strict=True)):
        if actual.dtype != wanted.dtype or not np.array_equal(actual, wanted, equal_nan=True):
            return f"result {number} differs"
    return None


def shrink(lines, fails):
    """Takes out lines for as long as the program still runs on NumPy and `fails`."""
    for position in reversed(range(len(lines))):
        shorter = lines[:position] + lines[position + 1 :]
        try:
            expected = run(shorter, np)
        except (NameError, TypeError, ValueError, IndexError):
            continue
        if fails(shorter, expected):
            return shrink(shorter, fails)
    return lines


def check(lines, ways=None):
    """Raises unless each way, of (fused, interpreted), agrees with NumPy in bounded memory."""
    expected = run(lines, np)
    interprets = [False] if nd.default_device() == "cpu" else [False, True]
    peaks = {}
    for fused, interpreted in ways or itertools.product([True, False], interprets):
        with nd.fusion(fused), nd.interpreting(interpreted), measured() as deltas:
            if fault := differs(lines, expected):
                heading = f"{fault}, with {fused=} and {interpreted=}; this much fails:"
                raise AssertionError("\n".join([heading, *shrink(lines, differs)]))
        peaks[fused] = max(peaks.get(fused, 0), deltas["peak_bytes"])
    if len(peaks) == 2 and peaks[True] > peaks[False] + MEMORY_BUDGET:
        heading = f"fusion raises the peak from {peaks[False]} bytes to {peaks[True]} in:"
        raise AssertionError("\n".join([heading, *lines]))
