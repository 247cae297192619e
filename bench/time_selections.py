"""Times gathers, masks, sets, histograms, medians and random numbers, small and large."""

import argparse
import math
import re
from collections.abc import Callable
from typing import Any

import ndgpu as nd
import numpy as np
from checks import EXACT, agrees
from libraries import (
    Library,
    open_library,
    print_header,
    print_row,
    seconds_per_call,
    usual_libraries,
)


def estimate_pi(uniform: Callable[[], Any]) -> Any:
    x, y = uniform(), uniform()
    return 4 * (x * x + y * y < 1).sum() / len(x)


def jobs(library: Library, values: Any, indices: Any) -> dict[str, Callable[[], Any]]:
    xp, x, i = library.xp, library.upload(values), library.upload(indices)
    if library.name == "torch":
        histogram = lambda: xp.histc(x, 100, 0, 1)  # noqa: E731
        uniform, normal = (lambda: xp.rand_like(x)), (lambda: xp.randn_like(x))
    else:
        rng = xp.random.default_rng(0)
        histogram = lambda: xp.histogram(x, 100, (0, 1))[0]  # noqa: E731
        uniform = lambda: rng.random(len(x), xp.float32)  # noqa: E731
        normal = lambda: rng.standard_normal(len(x), xp.float32)  # noqa: E731
    return {
        "gather": lambda: x[i],
        "mask": lambda: x[x > 0.5],
        # NumPy's own takes a minute on 10^8 elements, unless counts make it sort them.
        "unique": lambda: xp.unique(i, return_counts=True)[0] if xp is np else xp.unique(i),
        "histogram": histogram,
        "median": lambda: xp.median(x),
        "random uniform": uniform,
        "random normal": normal,
        "random estimate": lambda: estimate_pi(uniform),
    }


def is_right(title: str, actual: Any, expected: Any, size: int) -> bool:
    """Random numbers must have their distribution's moments, within six standard errors."""
    if title == "random estimate":
        return bool(abs(actual - math.pi) <= 6 * math.sqrt(math.pi * (4 - math.pi) / size))
    if not title.startswith("random"):
        return agrees(actual, expected, 1 if title == "median" else EXACT)
    mean, deviation = (0.5, 12**-0.5) if title == "random uniform" else (0, 1)
    errors = actual.mean(dtype=float) - mean, actual.std(dtype=float) - deviation
    return actual.shape == (size,) and all(abs(it) <= 6 * deviation / size**0.5 for it in errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libraries", nargs="+", help="ndgpu devices, cupy, torch or numpy")
    parser.add_argument("--only", default="", help="a pattern that jobs' names must match")
    parser.add_argument("--sizes", nargs="+", type=float, default=[1e3, 1e8])
    options = parser.parse_args()
    names = options.libraries or usual_libraries(["cupy", "torch"])
    for size in map(int, options.sizes):
        random = np.random.default_rng(0)
        inputs = random.random(size, np.float32), random.integers(0, size, size)
        expected = jobs(open_library("numpy"), *inputs)
        print_header(f"microseconds, {size:,}", *names)
        for title in filter(re.compile(options.only).search, expected):
            answer = None if "random" in title else np.asarray(expected[title]())
            times = []
            for library in map(open_library, names):
                job = jobs(library, *inputs)[title]
                if library.xp is nd and not is_right(title, np.asarray(job()), answer, size):
                    raise SystemExit(f"{title} on {library.name} differs from NumPy's")
                times.append(1e6 * seconds_per_call(library, library.prepare(job)))
            print_row(title, *times)


if __name__ == "__main__":
    main()
