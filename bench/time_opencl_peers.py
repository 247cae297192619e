"""Times ndgpu, PyOpenCL's arrays and pygpu on the first OpenCL device, each in its own process."""

import argparse
import importlib
import json
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from checks import agrees, widen
from timing import median_seconds

OPERATIONS = ["x + 1", "x + y", "x * y", "x / y", "abs(x)", "x.sum()"]
CHAINS = ["2 * x + 3 * y", "x * x + y * y - 2 * x * y", "((x - y) * (x - y)).sum()"]
SIZES = [101, 100_003, 10_000_019]

# How to upload an array, launch a result, wait for it, and download it.
Ways = tuple[Callable[..., Any], Callable[..., Any], Callable[..., Any], Callable[..., Any]]


def open_ndgpu() -> Ways:
    nd = importlib.import_module("ndgpu")
    nd.set_default_device("opencl:0")
    return nd.asarray, nd.eval, lambda _: nd.synchronize(), np.asarray


def open_pyopencl() -> Ways:
    cl, arrays = map(importlib.import_module, ["pyopencl", "pyopencl.array"])
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    tools = importlib.import_module("pyopencl.tools")
    pool = tools.MemoryPool(tools.ImmediateAllocator(queue))
    arrays.Array.sum = arrays.sum
    return (
        lambda it: arrays.to_device(queue, it, pool),
        id,
        lambda _: queue.finish(),
        arrays.Array.get,
    )


def open_pygpu() -> Ways:
    pygpu = importlib.import_module("pygpu")
    options = {"context": pygpu.init("opencl0:0"), "cls": pygpu._array.ndgpuarray}
    return lambda it: pygpu.array(it, **options), id, lambda it: it.sync(), np.asarray


OPENERS = {"ndgpu": open_ndgpu, "pyopencl": open_pyopencl, "pygpu": open_pygpu}


def measure(name: str) -> dict[str, float]:
    upload, launch, wait, download = OPENERS[name]()
    times = {}
    for size in SIZES:
        hosts = np.random.default_rng(0).random((2, size), np.float32) + 1
        inputs = [upload(it) for it in hosts]
        for text in OPERATIONS + CHAINS:
            call = eval(f"lambda x, y: (launch(it := {text}), it)[1]", {"launch": launch})
            expected = eval(text, dict(zip("xy", widen(hosts), strict=True))).astype(hosts.dtype)
            if not agrees(np.asarray(download(call(*inputs))), expected):
                raise SystemExit(f"`{text}` of {size} elements on {name} differs from NumPy's")
            times[f"`{text}`, {size:,}"] = 1e6 * median_seconds(call, inputs, wait)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--measure", choices=OPENERS, help="prints one library's times, as JSON")
    parser.add_argument("--pygpu-python", default="/usr/bin/python3", help="a Python that has it")
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(options.measure)))
        return
    columns = {}
    for name in OPENERS:
        python = options.pygpu_python if name == "pygpu" else sys.executable
        done = subprocess.run([python, __file__, "--measure", name], capture_output=True, text=True)
        if done.returncode == 0:
            columns[name] = json.loads(done.stdout)
        elif name == "ndgpu":
            sys.exit(done.stderr)
        else:
            print(f"{name} is left out:", *done.stderr.splitlines()[-1:])
    libraries = importlib.import_module(
        "libraries"
    )  # It imports ndgpu, which pygpu's Python lacks.
    libraries.print_header("microseconds a call", *columns)
    for title in columns["ndgpu"]:
        libraries.print_row(title, *(it[title] for it in columns.values()))


if __name__ == "__main__":
    main()
