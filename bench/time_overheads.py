"""Times what surrounds a kernel: recording, reading a value, transfers, and first calls."""

import argparse
import importlib.util
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from typing import Any

import numpy as np
from libraries import (
    Library,
    empty_caches,
    open_library,
    print_header,
    print_row,
    seconds_per_call,
    usual_libraries,
)
from programs import PROGRAMS


def recording(library: Library) -> float:
    """Microseconds for each of a chain of operations, whose result is dropped unlaunched."""

    def chain(a: Any, b: Any) -> None:
        for _ in range(25):
            a = (a + b) * 0.5 - b * a

    inputs = [library.upload(np.ones(1024, "float32")) for _ in range(2)]
    return 1e6 * seconds_per_call(library, chain, *inputs) / 100


def operation_then_read(library: Library) -> float:
    x = library.upload(np.ones(1024, "float32"))
    return 1e6 * seconds_per_call(library, lambda: float((x + 1)[0]))


def repeated_read(library: Library) -> float:
    x = library.upload(np.ones(1024, "float32"))
    return 1e6 * seconds_per_call(library, lambda: float(x[7]))


def exchange(library: Library) -> float:
    """An export by DLPack, and its end."""
    x = library.upload(np.ones(1024, "float32"))
    return 1e6 * seconds_per_call(library, lambda: x.__dlpack__(max_version=(1, 0)) and None)


def importing(library: Library) -> float:
    """An import by DLPack from PyTorch, or without a GPU from NumPy, and its end."""
    on_cuda = library.name in ("cupy", "torch") or library.name.startswith("cuda")
    source = open_library("torch" if on_cuda and importlib.util.find_spec("torch") else "numpy")
    x = source.upload(np.ones(1024, "float32"))
    return 1e6 * seconds_per_call(library, lambda: library.xp.from_dlpack(x) is None)


def upload_rate(library: Library) -> float:
    host = np.random.default_rng(0).random(1 << 26, np.float32)
    return host.nbytes / 1e9 / seconds_per_call(library, library.upload, host)


def download_rate(library: Library) -> float:
    x = library.upload(np.random.default_rng(0).random(1 << 26, np.float32))
    return (1 << 28) / 1e9 / seconds_per_call(library, library.download, x)


def fresh_download_rate(library: Library) -> float:
    """With every result kept, so that each needs new pages."""
    x = library.upload(np.random.default_rng(0).random(1 << 26, np.float32))
    kept = [library.download(x) for _ in range(2)]
    start = time.perf_counter()
    kept += [library.download(x) for _ in range(4)]
    return (1 << 30) / 1e9 / (time.perf_counter() - start)


def print_first_calls(name: str) -> None:
    """The milliseconds that each program's first call takes, once the device has started."""
    library = open_library(name)
    library.download(library.xp.tan(library.upload(np.ones(3, "float32"))))
    for program in PROGRAMS.values():
        inputs = [library.upload(it) for it in program.inputs(scale=1 / 16)]
        library.wait(inputs)
        start = time.perf_counter()
        library.wait(library.prepare(partial(program.function, library.xp))(*inputs))
        print(1e3 * (time.perf_counter() - start))


def first_calls(name: str) -> list[float]:
    """The median and the worst from empty caches, then the median in a second process."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, __file__, "--first-calls", name]
        cold, warm = (
            [
                float(line)
                for line in subprocess.check_output(command, env=empty_caches(folder)).split()
            ]
            for _ in range(2)
        )
    return [statistics.median(cold), max(cold), statistics.median(warm)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libraries", nargs="+", help="ndgpu devices, cupy, torch or numpy")
    parser.add_argument("--first-calls", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.first_calls:
        print_first_calls(options.first_calls)
        return
    names = options.libraries or usual_libraries(["cupy", "torch"])
    print_header("", *names, "H100 target")
    for title, measure, target in [
        ("record one operation, us", recording, 0.25),
        ("operation, then read, us", operation_then_read, 14),
        ("read an element again, us", repeated_read, ""),
        ("export by DLPack, us", exchange, 2),
        ("import by DLPack, us", importing, 2),
        ("upload 256 MiB, GB/s", upload_rate, 25),
        ("download 256 MiB, GB/s", download_rate, 25),
        ("the same, all kept, GB/s", fresh_download_rate, ""),
    ]:
        print_row(title, *[measure(open_library(name)) for name in names], target)
    titles = ["first call, median, ms", "first call, worst, ms", "from the disk cache, ms"]
    for row in zip(titles, *map(first_calls, names), [100, 1000, 5], strict=True):
        print_row(*row)


if __name__ == "__main__":
    main()
