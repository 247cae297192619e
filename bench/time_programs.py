"""Times whole programs on ndgpu and its peers, and checks ndgpu's results against NumPy's."""

import argparse
import re
import sys
from functools import partial
from typing import Any

import ndgpu as nd
from libraries import (
    PEERS,
    Library,
    open_library,
    print_header,
    print_row,
    seconds_per_call,
    usual_libraries,
)
from programs import PROGRAMS, Program


def check(library: Library, program: Program, inputs: list[Any], expected: Any) -> int | None:
    """The number of launches in one call, if its results are right."""
    uploaded = [library.upload(it) for it in inputs]
    before = nd.stats()["launches"]
    results = library.prepare(partial(program.function, nd))(*uploaded)
    launches = nd.stats()["launches"] - before
    return launches if program.is_right(inputs, results, expected) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libraries", nargs="+", help=f"ndgpu devices, and any of {PEERS}")
    parser.add_argument("--only", default="", help="a pattern that programs' names must match")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of elements")
    parser.add_argument("--dtype", choices=["float32", "float64"])
    options = parser.parse_args()
    names = options.libraries or usual_libraries(PEERS)
    usual = options.scale == 1 and not options.dtype

    print_header("microseconds a call", *names, "H100 target", "launches")
    wrong = []
    for title, program in PROGRAMS.items():
        if not re.search(options.only, title):
            continue
        inputs = program.inputs(options.scale, options.dtype)
        expected = program.expected(inputs)
        times, launches = [], []
        for name in names:
            library = open_library(name)
            if library.xp is nd:
                launches.append(check(library, program, inputs, expected))
            call = library.prepare(partial(program.function, library.xp))
            times.append(1e6 * seconds_per_call(library, call, *map(library.upload, inputs)))
        print_row(title, *times, program.target if usual else "", launches[0] if launches else "")
        if None in launches:
            wrong.append(title)
    if wrong:
        sys.exit(f"These results differ from NumPy's: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
