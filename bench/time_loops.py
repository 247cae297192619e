"""Times scripts that are loops. Each runs in a process of its own, from empty kernel caches."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import loops
import ndgpu as nd
import numpy as np
from checks import agrees
from libraries import empty_caches, open_library, print_header, print_row, usual_libraries


@dataclass(frozen=True)
class Case:
    script: Callable[[Any, loops.Upload, int], loops.Steps]
    size: int
    steps: int
    """How many steps are timed, unless time runs out first."""
    warm_up: int
    """Steps before those. With none, the time includes every compile."""
    target: float | str
    """Times faster than CuPy."""


CASES = {
    "flow 64": Case(loops.cavity_flow, 64, 9800, 200, 5),
    "flow 512": Case(loops.cavity_flow, 512, 9800, 200, 5),
    "flow 4096": Case(loops.cavity_flow, 4096, 9800, 200, 5),
    "gradients 10^4": Case(loops.conjugate_gradients, 100, 2000, 700, 4),
    "gradients 10^7": Case(loops.conjugate_gradients, 3162, 1000, 20, 2),
    "columns 1000": Case(loops.eliminate_by_columns, 1000, 5, 2, 5),
    "rows 200": Case(loops.eliminate_by_rows, 200, 3, 1, 5),
    "elements 10000": Case(loops.tridiagonal_solve, 10_000, 3, 1, 5),
    "2000 expressions": Case(loops.random_expressions, 10_000, 2000, 0, 1),
    "500 sizes": Case(loops.changing_sizes, 1000, 500, 0, ""),
}


def measure(case: Case, name: str, seconds: float) -> dict[str, float]:
    library = open_library(name)
    steps = case.script(library.xp, library.upload, case.size)
    ours = library.xp is nd

    def run(count: int, deadline: float) -> float:
        """Seconds a step. Only a peer stops at the deadline, since ndgpu's compiles are counted."""
        start = time.perf_counter()
        done = 0
        while done < count and (ours or done == 0 or time.perf_counter() < start + deadline):
            next(steps)
            done += 1
        library.wait(None)
        return (time.perf_counter() - start) / max(done, 1)

    library.download(library.upload(np.ones(1)))
    for _ in range(min(case.warm_up, 1)):
        run(1, seconds)  # The first step makes the inputs.
    run(case.warm_up - 1, seconds / 4)
    before = nd.stats()
    step = run(case.steps, seconds if case.warm_up else np.inf)
    after = nd.stats()
    return {
        "microseconds": 1e6 * step,
        "peak": library.peak_bytes() / 2**20,
        "compiles": after["compiles"],
        "late": after["compiles"] - before["compiles"],
        "launches": (after["launches"] - before["launches"]) / case.steps,
        "right": not ours or check(case),
    }


def check(case: Case) -> bool:
    """Whether a few steps on a smaller input give NumPy's results."""
    size, count = min(case.size, 300), min(case.steps, 8)
    ours, theirs = case.script(nd, nd.asarray, size), case.script(np, np.array, size)
    last = [(next(ours), next(theirs)) for _ in range(count)][-1]
    return agrees(np.asarray(last[0]), last[1])


def measure_afresh(title: str, name: str, seconds: float) -> Any:
    command = [sys.executable, __file__, f"--seconds={seconds}", "--measure", title, name]
    with tempfile.TemporaryDirectory() as folder:
        return json.loads(subprocess.check_output(command, env=empty_caches(folder)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libraries", nargs="+", help="ndgpu devices, cupy, torch or numpy")
    parser.add_argument("--only", default="", help="a pattern that cases' names must match")
    parser.add_argument("--seconds", type=float, default=1, help="how long a peer is timed for")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        title, name = options.measure
        print(json.dumps(measure(CASES[title], name, options.seconds)))
        return
    names = options.libraries or usual_libraries(["cupy", "torch", "numpy"])
    counts = ["launches a step", "compiles", "after warm-up", "peak MiB"]
    print_header("microseconds a step", *names, "times CuPy", "target", *counts, "CuPy's")
    wrong = []
    for title, case in CASES.items():
        if not re.search(options.only, title):
            continue
        results = {name: measure_afresh(title, name, options.seconds) for name in names}
        first, cupy = results[names[0]], results.get("cupy")
        print_row(
            title,
            *(it["microseconds"] for it in results.values()),
            cupy["microseconds"] / first["microseconds"] if cupy else "",
            case.target,
            *(first[it] for it in ["launches", "compiles", "late", "peak"]),
            cupy["peak"] if cupy else "",
        )
        wrong += [f"{title} on {name}" for name, it in results.items() if not it["right"]]
    if wrong:
        sys.exit(f"These results differ from NumPy's: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
