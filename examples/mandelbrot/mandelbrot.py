"""Draws the Mandelbrot set on CUDA, flat and by kernels that launch kernels, and times both."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import ndgpu as nd

SOURCE = (Path(__file__).parent / "kernels.cu").read_text()


def milliseconds(draw: Callable[[], None]) -> float:
    draw()
    start = nd.Event()
    for _ in range(10):
        draw()
    return 100 * nd.Event().seconds_since(start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=8192, choices=[2**it for it in range(6, 15)])
    size = parser.parse_args().size
    flat, adaptive = (
        nd.Kernel(SOURCE, name, language="cuda", options=["--fmad=false"])
        for name in ("flat", "adaptive")
    )
    first, second = nd.full((size, size), -1, nd.int32), nd.full((size, size), -2, nd.int32)
    lists, counts = nd.empty((3, (size // 4) ** 2, 3), nd.int32), nd.zeros(2, nd.int32)
    try:
        print(f"flat: {milliseconds(lambda: flat(first, size, size=(size, size))):.2f} ms")
    except RuntimeError as error:
        sys.exit(str(error))
    taken = milliseconds(lambda: adaptive(second, size, lists, counts, grid=1, block=1))
    print(f"adaptive: {taken:.2f} ms")
    print(f"{int((first != second).sum())} of {first.size} pixels differ")


if __name__ == "__main__":
    main()
