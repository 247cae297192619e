"""Times users' kernels, streams, copies that overlap, unified memory and captured functions."""

import argparse
import importlib.util
from collections.abc import Callable
from functools import partial
from typing import Any

import ndgpu as nd
import numpy as np
from libraries import Library, open_library, print_header, print_row, seconds_per_call
from programs import PROGRAMS

ADD = "add(const GLOBAL float* a, const GLOBAL float* b, GLOBAL float* c, int n)"
ADD_BODY = "{ const int i = GLOBAL_ID; if (i < n) c[i] = a[i] + b[i]; }"
SPIN = nd.Kernel("""KERNEL spin(GLOBAL float* x, int turns) {
  float it = x[GLOBAL_ID];
  for (int turn = 0; turn < turns; ++turn) it = it * 0.999f + 1;
  x[GLOBAL_ID] = it;
}""")
CAPTURED = {"mandelbrot_32": 55, "mlp_step": 45, "small_lorenz_20": 10}


def microseconds(library: Library, call: Callable[..., Any], *inputs: Any) -> float:
    return 1e6 * seconds_per_call(library, library.prepare(call) if inputs else call, *inputs)


def launch(library: Library) -> float:
    a, b, c = (library.upload(np.ones(1024, "float32")) for _ in range(3))
    if library.xp is nd:
        ours = nd.Kernel(f"KERNEL {ADD} {ADD_BODY}")
        return microseconds(library, lambda: ours(a, b, c, 1024, grid=4, block=256))
    source = f"{ADD} {ADD_BODY}".replace("GLOBAL_ID", "blockIdx.x * 256 + threadIdx.x")
    theirs = library.xp.RawKernel(
        'extern "C" __global__ void ' + source.replace("GLOBAL", ""), "add"
    )
    count = np.int32(1024)
    return microseconds(library, lambda: theirs((4,), (256,), (a, b, c, count)))


def snippets(library: Library, size: int, reduces: bool) -> float:
    xp = library.xp
    gap = xp.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)", "gap")
    zero = 0 if xp is nd else "0"
    norm = xp.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", zero, "norm")
    inputs = map(library.upload, np.random.default_rng(0).random((2, size), np.float32))
    return microseconds(library, (lambda x, y: norm(gap(x, y))) if reduces else gap, *inputs)


def scan(library: Library) -> float:
    fill = nd.ScanKernel("T x", "T y", "x", "b > 0.5f ? b : a", 0)
    return microseconds(library, fill, nd.random.default_rng(0).random(1 << 26, nd.float32).copy())


def four_kernels(library: Library, count: int) -> float:
    streams = [nd.Stream() for _ in range(count)] * (4 // count)
    arrays = [nd.zeros(1024, "float32") for _ in streams]

    def launch_all() -> None:
        for stream, x in zip(streams, arrays, strict=True):
            with stream:
                SPIN(x, 50_000)

    return microseconds(library, launch_all)


def pipeline(library: Library, count: int) -> float:
    """256 MiB goes up in pieces, is worked on, and comes down."""
    streams = [nd.Stream() for _ in range(count)]
    host = nd.empty_pinned((8, 1 << 23), "float32")
    pieces = [nd.empty(host.shape[1], "float32") for _ in host]

    def run() -> None:
        for number, x in enumerate(pieces):
            with streams[number % count]:
                nd.copy_async(x, host[number])
                SPIN(x, 1000 if x.device.is_gpu else 1)
                nd.copy_async(host[number], x)
        nd.synchronize()

    return microseconds(library, run)


def unified(library: Library, prefetches: bool) -> float:
    """The host writes to each page of 256 MiB, and the device adds them up."""
    x = nd.empty_unified(1 << 26, "float32")
    view = np.asarray(x, copy=False)

    def run() -> None:
        if prefetches:
            nd.prefetch(x, "cpu")
            nd.synchronize()
        view[::1024] += 1
        if prefetches:
            nd.prefetch(x)
        x.sum()

    return microseconds(library, run)


def captured(library: Library, name: str) -> float:
    program = PROGRAMS[name]
    hosts = program.inputs()
    inputs, call = list(map(library.upload, hosts)), nd.capture(partial(program.function, nd))
    taken = 1e6 * seconds_per_call(library, call, *inputs)
    if not program.is_right(hosts, call(*inputs), program.expected(hosts)):
        raise SystemExit(f"{name} differs from NumPy's result")
    return taken


def chain(library: Library, captures: bool) -> float:
    x = nd.zeros(1024, "float32")

    def run() -> None:
        for _ in range(50):
            SPIN(x, 1)

    return microseconds(library, nd.capture(run) if captures else run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libraries", nargs="+", help="ndgpu devices that compile, or cupy")
    names = parser.parse_args().libraries or [
        *(it.name for it in nd.devices()[:-1] if it.is_gpu or it == nd.devices()[0]),
        *(["cupy"] if importlib.util.find_spec("cupy") else []),
    ]
    rows: list[tuple[str, Callable[[Library], float], object]] = [
        ("launch a kernel", launch, 4.5),
        ("map, 10^3", partial(snippets, size=1000, reduces=False), ""),
        ("map, 2^26", partial(snippets, size=1 << 26, reduces=False), ""),
        ("map and reduce, 10^3", partial(snippets, size=1000, reduces=True), ""),
        ("map and reduce, 2^26", partial(snippets, size=1 << 26, reduces=True), ""),
    ]
    with_peer = len(rows)
    rows += [
        ("scan, 2^26", scan, ""),
        ("4 kernels, 1 stream", partial(four_kernels, count=1), ""),
        ("4 kernels, 4 streams", partial(four_kernels, count=4), "a third"),
        ("copies, 1 stream", partial(pipeline, count=1), ""),
        ("copies, 4 streams", partial(pipeline, count=4), ""),
        ("unified, on demand", partial(unified, prefetches=False), ""),
        ("unified, prefetched", partial(unified, prefetches=True), ""),
        ("50 launches", partial(chain, captures=False), ""),
        ("the same, captured", partial(chain, captures=True), ""),
        *((f"captured {it}", partial(captured, name=it), CAPTURED[it]) for it in CAPTURED),
    ]
    print_header("microseconds a call", *names, "H100 target")
    for number, (title, measure, target) in enumerate(rows):
        times = [
            measure(open_library(it)) if it != "cupy" or number < with_peer else "" for it in names
        ]
        print_row(title, *times, target)


if __name__ == "__main__":
    main()
