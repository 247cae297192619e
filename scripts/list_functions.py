"""Prints docs/functions.md, from the headers that all three interfaces are expanded from."""

import re
import subprocess
import textwrap
from pathlib import Path

INCLUDE = Path(__file__).parents[1] / "include"

INTRODUCTION = """\
# Functions

Every operation on arrays, as `python scripts/list_functions.py` prints it. Each means what NumPy's
or SciPy's function of that name does. The [reference](reference.md#operations) says how to read a
row in each language.
"""

TABLES = {
    "UNARY_OPERATIONS": "Elementwise, of one `Value`. C++ takes an `out`, and C has `_into` forms.",
    "BINARY_OPERATIONS": "The same, of two.",
    "REDUCTIONS": "Reductions, of an `Array` and `ReduceOptions` or `ndgpu_reduce_options`.",
    "FILLS": "Constants, of a shape, a dtype and a device. Each has a `_like` form.",
}


def expand(source: str, *options: str) -> str:
    command = ["cpp", "-P", "-nostdinc", f"-I{INCLUDE}", *options]
    return subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout


def print_tables() -> None:
    print("## Elementwise functions and reductions")
    for table, meaning in TABLES.items():
        source = f'#include "ndgpu/tables.h"\n#define X(name, ...) name\nNDGPU_{table}(X)'
        names = ", ".join(f"`{it}`" for it in sorted(expand(source).split()))
        print(f"\n{meaning}\n\n{textwrap.fill(names, 100)}")


def print_catalog() -> None:
    source = """
        #define NDGPU_NONE none
        #define NDGPU_REQUIRED(kind, name) kind name
        #define NDGPU_OPTIONAL(kind, name, value) kind name = value
        #define NDGPU_FUNCTION(result, name, ...) result name(NDGPU_PARAMETERS(__VA_ARGS__))
        #include "ndgpu/catalog.h"
    """
    text = (
        expand(source, "-C").rpartition("clang-format off */")[2].rpartition("/* clang-format")[0]
    )
    for comment, rows in re.findall(r"/\*(.*?)\*/(.*?)(?=/\*|$)", text, re.DOTALL):
        print(f"\n{textwrap.fill(' '.join(comment.replace(' * ', ' ').split()), 100)}\n\n```text")
        for row in filter(None, map(str.strip, rows.splitlines())):
            print(" ".join(row.replace("Maybe", "").split()).replace(" ,", ","))
        print("```")


print(INTRODUCTION)
print_tables()
print("\n## Composite functions")
print_catalog()
