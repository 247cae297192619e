"""Runs one attempt at a transpose, for `ndgpu check` and `ndgpu profile` to look at."""

import argparse
from pathlib import Path

import ndgpu as nd

SOURCE = (Path(__file__).parent / "transpose.cl").read_text()
ATTEMPTS = {
    "broken": ("broken", []),
    "plain": ("plain", []),
    "racy": ("tiled", ["-DPITCH=32", "-DFORGETFUL"]),
    "tiled": ("tiled", ["-DPITCH=32"]),
    "padded": ("tiled", ["-DPITCH=33"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("attempt", choices=ATTEMPTS)
    parser.add_argument("side", type=int, nargs="?", default=100)
    parser.add_argument("calls", type=int, nargs="?", default=1)
    options = parser.parse_args()
    if nd.default_device() == "cpu":
        nd.set_default_device(nd.devices()[0])
    name, defines = ATTEMPTS[options.attempt]
    kernel, side = nd.Kernel(SOURCE, name, options=defines), options.side
    x = nd.random.default_rng(0).random((side, side), nd.float32)
    y = nd.empty_like(x)
    tiles = -(-side // 32)
    for _ in range(options.calls):
        kernel(x, y, grid=(tiles, tiles if name == "tiled" else 4 * tiles), block=(32, 8))
    print("right" if nd.array_equal(y, x.T) else "wrong")


if __name__ == "__main__":
    main()
