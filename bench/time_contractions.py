"""Times the contractions of contractions.tsv, beside an H100's roofline.

The cases are from the TCCG benchmark (Springer and Bientinesi), with their axes in C order.
"""

import argparse
import csv
import math
import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ndgpu as nd
import numpy as np
from checks import agrees, widen
from libraries import open_library, print_header, print_row, seconds_per_call, usual_libraries
from programs import einsum

BYTES_A_SECOND = 3.0e12
FLOPS = {"float32": 51e12, "float64": 57e12}


@dataclass(frozen=True)
class Case:
    subscripts: str
    dtype: str
    extents: dict[str, int]

    @property
    def terms(self) -> list[str]:
        return re.split(",|->", self.subscripts)

    @property
    def shapes(self) -> list[list[int]]:
        return [[self.extents[it] for it in term] for term in self.terms]

    def roofline(self) -> float:
        moved = sum(map(math.prod, self.shapes)) * np.dtype(self.dtype).itemsize
        return max(moved / BYTES_A_SECOND, 2 * math.prod(self.extents.values()) / FLOPS[self.dtype])

    def is_right(self, inputs: list[Any], result: Any) -> bool:
        expected = einsum(np, self.subscripts, *map(widen, inputs)).astype(self.dtype)
        return agrees(np.asarray(result), expected)


def read_cases(dtypes: list[str]) -> Iterator[Case]:
    with Path(__file__).with_name("contractions.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for dtype in dtypes:
        for row in rows:
            extents = re.findall(r"(\w)=(\d+)", row[f"{dtype}_extents"])
            yield Case(row["subscripts"], dtype, {label: int(it) for label, it in extents})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libraries", nargs="+", help="ndgpu devices, cupy, torch, jax.jit, numpy")
    parser.add_argument("--only", default="", help="a pattern that subscripts must match")
    parser.add_argument("--dtypes", nargs="+", default=list(FLOPS))
    options = parser.parse_args()
    peers = ["cupy", "torch", "jax.jit"] if nd.default_device().is_gpu else ["numpy"]
    names = options.libraries or usual_libraries(peers)
    cases = [it for it in read_cases(options.dtypes) if re.search(options.only, it.subscripts)]
    most = 1024 + max(math.prod(shape) for it in cases for shape in it.shapes)
    pools = {it: np.random.default_rng(0).random(most, np.dtype(it)) for it in options.dtypes}

    print_header("microseconds a call", "dtype", *names, "roofline")
    ratios = []
    for case in cases:
        inputs = [
            pools[case.dtype][start : start + math.prod(shape)].reshape(shape)
            for start, shape in zip((0, 1024), case.shapes, strict=False)
        ]
        times = []
        for library in map(open_library, names):
            call = library.prepare(partial(einsum, library.xp, case.subscripts))
            uploaded = [library.upload(it) for it in inputs]
            if library.xp is nd and not case.is_right(inputs, call(*uploaded)):
                raise SystemExit(f"{case.subscripts} on {library.name} differs from NumPy's")
            times.append(seconds_per_call(library, call, *uploaded))
        print_row(case.subscripts, case.dtype, *(1e6 * it for it in [*times, case.roofline()]))
        ratios.append([it / case.roofline() for it in times])
    means = [f"{statistics.geometric_mean(it):.2f}" for it in zip(*ratios, strict=True)]
    print_row("times the roofline", "", *means, "1.00")


if __name__ == "__main__":
    main()
