"""Times a seeded sample of every function, size, layout and dtype, and ranks the worst cases."""

import argparse
import ast
import csv
import functools
import os
import random
import re
import statistics
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

# Or one library's idle BLAS threads would spin while the next is timed.
os.environ["OPENBLAS_THREAD_TIMEOUT"] = "18"

import ndgpu as nd
import numpy as np
import sweep_native
from checks import ITERATIVE, LONG_SUM, agrees, widen
from libraries import (
    Library,
    open_library,
    print_header,
    print_row,
    seconds_per_call,
    usual_libraries,
)
from sweep_calls import CALLS, FOR_PEERS
from sweep_operands import ARRAYS, OTHERS, Case, operand

LAYOUTS = ["contiguous", "transposed", "strided"]
DTYPES = ["float32", "float64", "int32"]
NUMPY = open_library("numpy")
# On larger inputs NumPy would take most of a round, so it is asked only if a peer disagrees.
MOST_FOR_NUMPY = 10**7
# A peer's time counts if it computes the same function, even if less accurately.
PEER_EPSILONS = 1 << 14


@dataclass(frozen=True)
class Row:
    case: Case
    interface: str
    seconds: float
    peer: str
    peer_seconds: float

    @property
    def ratio(self) -> float:
        return self.seconds / self.peer_seconds


def cases(calls: list[str], sizes: list[int], seed: int) -> Iterator[Case]:
    """Every call comes once before any comes again."""
    draw = random.Random(seed)
    while True:
        for call in draw.sample(calls, len(calls)):
            size = draw.choice(sizes)
            rows = int(size ** draw.uniform(0.3, 0.7)) | 1
            columns = int(size * draw.uniform(0.9, 1.1) / rows) | 1
            yield Case(call, size, rows, columns, draw.choice(LAYOUTS), draw.choice(DTYPES))


def prepared(case: Case, library: Library) -> tuple[Callable[..., Any], list[Any]]:
    """A function that makes the call and launches its results, and that function's arguments."""
    used = {it.id for it in ast.walk(ast.parse(case.call)) if isinstance(it, ast.Name)}
    arrays = sorted(used & ARRAYS)
    body = case.call if library.xp is nd else library.translate(FOR_PEERS.get(case.call, case.call))
    if "z" in arrays:
        body = f"({body}, z)[1]"
    others = {name: operand(name, case, library) for name in used & OTHERS}
    inputs = [operand(name, case, library) for name in arrays]

    def define(*lines: str) -> Any:
        scope = others | {"xp": library.xp}
        exec("; ".join([f"def call({', '.join(arrays)}): it = {body}", *lines, "return it"]), scope)
        return scope["call"]

    if library.xp is not nd:
        return library.prepare(define()), inputs
    # A wrapper would take longer than a view does. A trial changes `z`, so it gets another.
    trial = define()(
        *(
            operand("z", case, library) if name == "z" else it
            for name, it in zip(arrays, inputs, strict=True)
        )
    )
    launch = {nd.Array: ["xp.eval(it)"], bool: []}.get(type(trial), ["xp.eval(*it)"])
    return define(*launch), inputs


def samples(library: Library, results: Any) -> list[tuple[Any, Any]]:
    """The shape of each result, and up to a few thousand of its elements on the host."""
    if isinstance(results, tuple | list):
        return [sample for it in results for sample in samples(library, it)]
    if not hasattr(results, "shape"):
        return [((), np.asarray(results))]
    steps = [1 + it // int(5000 ** (1 / results.ndim)) for it in results.shape]
    taken = results[tuple(slice(None, None, it) for it in steps)] if steps else results
    return [(tuple(results.shape), np.array(library.download(taken)))]


def numpys_samples(case: Case) -> list[tuple[Any, Any]]:
    function, inputs = prepared(case, NUMPY)
    return samples(NUMPY, function(*inputs))


def compute_precise_samples(case: Case, like: list[Any]) -> list[tuple[Any, Any]]:
    """NumPy's from double-precision operands, rounded to the dtypes of the samples `like`.

    In float32 its own long sums are less accurate than a result must be.
    """
    function, inputs = prepared(case, NUMPY)
    precise = samples(NUMPY, function(*map(widen, inputs)))
    return [
        (shape, it.astype(model.dtype))
        for (shape, it), (_, model) in zip(precise, like, strict=True)
    ]


def overflowed(values: Any) -> Any:
    """SciPy's Bessel functions overflow a little before their results do."""
    if values.dtype.kind != "f":
        return values
    huge = abs(values) > np.finfo(values.dtype).max / 100
    return np.where(huge, np.copysign(np.inf, values), values)


def are_alike(case: Case, actual: list[Any], expected: list[Any], is_peer: bool = False) -> bool:
    if [it[0] for it in actual] != [it[0] for it in expected]:
        return False
    pairs = [(a, b) for (_, a), (_, b) in zip(actual, expected, strict=True)]
    if CALLS[case.call] == "random":
        return all(abs(a.mean() - b.mean()) < 9 * b.std() / len(b) ** 0.5 for a, b in pairs)
    epsilons = PEER_EPSILONS if is_peer else ITERATIVE if CALLS[case.call] == "linalg" else LONG_SUM
    normwise = CALLS[case.call] in ("linalg", "fft", "products")
    return all(agrees(overflowed(a), overflowed(b), epsilons, normwise=normwise) for a, b in pairs)


def agrees_with_numpy(case: Case, results: list[Any], expected: list[Any] | None) -> bool:
    """In the case's own precision, whose samples may be given, or in double precision."""
    expected = expected or numpys_samples(case)
    return are_alike(case, results, expected) or (
        case.dtype == "float32"
        and are_alike(case, results, compute_precise_samples(case, expected))
    )


def measure(case: Case, library: Library) -> tuple[list[Any], float]:
    function, inputs = prepared(case, library)
    results = samples(library, function(*inputs))
    return results, seconds_per_call(library, function, *inputs, batch_seconds=0.003)


def measure_natively(case: Case, library: Library, language: str) -> tuple[list[Any], float]:
    inputs = [operand(name, case, library) for name in "xyijq"]
    repeats = 1 if case.size > 10**5 else 20
    repeat = functools.partial(sweep_native.repeat, language, case.call, inputs, repeats)
    seconds = seconds_per_call(library, repeat, batch_seconds=0.003) / repeats
    return samples(library, repeat()), seconds


def attempt(case: Case, peer: Library) -> tuple[list[Any], float] | None:
    """None if the peer lacks the function, or refuses the dtype."""
    try:
        return measure(case, open_library(peer.name))
    except Exception:
        return None


def run(case: Case, ours: Library, peers: list[Library], wrong: list[str]) -> list[Row]:
    """A peer counts if its results are the same. Ours that are not are added to `wrong`."""
    small = Case(case.call, 100, 9, 11, case.layout, case.dtype)
    reference = NUMPY if case.size <= MOST_FOR_NUMPY else peers[0]
    try:
        numpys_samples(small)
    except (TypeError, AttributeError):  # It refuses the dtype, or is too old.
        return []
    timed = {peer.name: it for peer in peers if (it := attempt(case, peer))}
    if reference.name in timed:
        expected = timed[reference.name][0]
    elif reference is NUMPY:
        expected = numpys_samples(case)
    else:
        return []
    times = {
        name: it[1] for name, it in timed.items() if are_alike(case, it[0], expected, is_peer=True)
    }
    library, rows = open_library(ours.name), []
    for interface in ["Python", "C++", "C"] if case.call in sweep_native.calls() else ["Python"]:
        if interface == "Python":
            results, seconds = measure(case, library)
        else:
            results, seconds = measure_natively(case, library, interface)
        if not are_alike(case, results, expected) and not agrees_with_numpy(
            case, results, expected if reference is NUMPY else None
        ):
            wrong.append(f"{case} from {interface} differs from NumPy's")
        elif times and are_alike(case, results, expected, is_peer=True):
            best = min(times, key=times.__getitem__)
            rows.append(Row(case, interface, seconds, best, times[best]))
    return rows


def report(rows: list[Row], limit: float, allowance: float, worst: int) -> None:
    def excess(row: Row) -> float:
        return (row.seconds - allowance * (row.case.size <= 100)) / row.peer_seconds

    print_header("The worst cases", "From", "Microseconds", "Best peer", "Its time", "Ratio")
    for it in sorted(rows, key=excess, reverse=True)[:worst]:
        print_row(it.case, it.interface, 1e6 * it.seconds, it.peer, 1e6 * it.peer_seconds, it.ratio)
    groups = defaultdict(list)
    for key in (
        lambda it: CALLS[it.case.call],
        lambda it: f"{it.case.size:,} elements",
        lambda it: it.case.layout,
        lambda it: it.case.dtype,
        lambda it: f"from {it.interface}",
        lambda it: "all",
    ):
        for row in sorted(rows, key=key):
            groups[key(row)].append(row)
    print_header("", "Cases", "Times as fast", f"Above {limit} times")
    for title, group in groups.items():
        mean = statistics.geometric_mean(1 / it.ratio for it in group)
        print_row(title, len(group), f"{mean:.2f}", sum(excess(it) > limit for it in group))


def save(rows: list[Row], path: str) -> None:
    with open(path, "w", newline="") as file:
        writer = csv.writer(file, dialect="excel-tab")
        writer.writerow(["family", *vars(rows[0].case), "from", "seconds", "peer", "peer_seconds"])
        for it in rows:
            case, *figures = vars(it).values()
            writer.writerow([CALLS[case.call], *vars(case).values(), *figures])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default=nd.default_device().name)
    parser.add_argument("--peers", nargs="+", help="numpy, numexpr, cupy, torch, jax.jit, a device")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--sizes", nargs="+", type=float)
    parser.add_argument("--only", default="", help="a pattern for the calls or their families")
    parser.add_argument("--worst", type=int, default=25, help="how many cases to list")
    parser.add_argument("--save", metavar="FILE", help="writes every case, separated by tabs")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    ours = open_library(options.device)
    is_gpu = nd.default_device().is_gpu
    usual = ["cupy", "torch"] if is_gpu else ["numpy", "numexpr", "jax.jit"]
    names = options.peers or [it for it in usual_libraries(usual) if it in usual] or ["numpy"]
    peers = [open_library(name) for name in names]
    sizes = [int(it) for it in options.sizes or [1e2, 1e5, 1e8 if is_gpu else 1e7]]
    calls = [it for it in CALLS if re.search(options.only, f"{CALLS[it]} {it}")]
    if not calls:
        parser.error(f"no call or family matches {options.only!r}")
    print(f"\n{ours.name} beside {', '.join(names)}, with seed {options.seed}")
    rows: list[Row] = []
    wrong: list[str] = []
    end = time.monotonic() + options.seconds
    for case in cases(calls, sizes, options.seed):
        try:
            rows += run(case, ours, peers, wrong)
        except Exception as error:
            wrong.append(f"{case} raises {error!r}")
        if case.size > MOST_FOR_NUMPY:
            for it in peers:
                it.free_memory()
        if time.monotonic() > end:
            break
    report(rows, *((1.15, 0.0) if is_gpu else (1.25, 1e-6)), options.worst)
    if options.save and rows:
        save(rows, options.save)
    if wrong:
        raise SystemExit("\n".join(wrong))


if __name__ == "__main__":
    main()
