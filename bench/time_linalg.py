"""Times factorisations, Fourier transforms and a convolution, small and large."""

import argparse
import importlib
import re
from collections.abc import Callable, Iterator
from typing import Any

import ndgpu as nd
import numpy as np
from checks import ITERATIVE, LONG_SUM, agrees
from libraries import open_library, print_header, print_row, seconds_per_call, usual_libraries
from programs import as_tuple

Job = tuple[str, Callable[..., Any], list[Any]]


def convolve(xp: Any, image: Any, kernel: Any) -> Any:
    if xp is nd:
        return nd.signal.convolve2d(image, kernel, "same")
    # Of SciPy's and CuPy's convolutions, this is the fastest.
    ndimage = importlib.import_module("scipy.ndimage" if xp is np else "cupyx.scipy.ndimage")
    return ndimage.convolve(image, kernel, mode="constant")


def calling(module: str, name: str, *more: Any) -> Callable[..., Any]:
    def call(xp: Any, *inputs: Any) -> Any:
        results = getattr(getattr(xp, module), name)(*inputs, *more)
        return tuple(results) if isinstance(results, tuple) else results

    return call


def jobs(dtype: str) -> Iterator[Job]:
    random = np.random.default_rng(0)

    def draw(*shape: int) -> Any:
        return random.random(shape, np.dtype(dtype))

    yield "convolve 4096² by 7x7", convolve, [draw(4096, 4096), draw(7, 7)]
    for shape in [(8, 8), (64, 64), (10_000, 8, 8), (1024, 1024), (4096, 4096)]:
        size = "x".join(map(str, shape))
        a = draw(*shape)
        a = a + a.mT + np.eye(shape[-1], dtype=dtype) * 2 * shape[-1]
        yield f"solve {size}", calling("linalg", "solve"), [a, draw(*shape[:-1], 4)]
        yield f"cholesky {size}", calling("linalg", "cholesky"), [a]
        if shape[-1] <= 1024:
            yield f"eigh {size}", calling("linalg", "eigh"), [a]
            yield f"svd {size}", calling("linalg", "svd", False), [draw(*shape)]
    transforms: dict[str, list[tuple[int, ...]]] = {
        "": [(1024,), (1 << 24,), (16_384, 1000)],
        "2": [(64, 64), (4096, 4096)],
    }
    for name, shapes in transforms.items():
        for extents in shapes:
            size = "x".join(map(str, extents))
            x = draw(*extents)
            z = x + 1j * draw(*extents)
            inputs = {
                "fft": z,
                "ifft": z,
                "rfft": x,
                "irfft": z[..., : extents[-1] // 2 + 1].copy(),
            }
            for kind, it in inputs.items():
                yield f"{kind}{name} {size}", calling("fft", kind + name), [it]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libraries", nargs="+", help="ndgpu devices, cupy or numpy")
    parser.add_argument("--only", default="", help="a pattern that jobs' names must match")
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float32")
    options = parser.parse_args()
    names = options.libraries or usual_libraries(
        ["cupy" if nd.default_device().is_gpu else "numpy"]
    )
    print_header("microseconds a call", *names)
    for title, function, inputs in jobs(options.dtype):
        if not re.search(options.only, title):
            continue
        # Eigenvectors and singular vectors are not unique, so only the values are compared.
        part = int(title.startswith("svd"))
        expected = as_tuple(function(np, *inputs))[part]
        epsilons = ITERATIVE if title.startswith(("eigh", "svd")) else LONG_SUM
        times = []
        for library in map(open_library, names):
            call = library.prepare(function)
            arguments = library.xp, *map(library.upload, inputs)
            if library.xp is nd and not agrees(
                np.asarray(as_tuple(call(*arguments))[part]), expected, epsilons, normwise=True
            ):
                raise SystemExit(f"{title} on {library.name} differs from NumPy's")
            times.append(1e6 * seconds_per_call(library, call, *arguments))
        print_row(title, *times)


if __name__ == "__main__":
    main()
