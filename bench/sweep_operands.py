"""The operands of the sweep's calls, which have the same values in every library."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from libraries import Library


@dataclass(frozen=True)
class Case:
    call: str
    size: int
    """The power of ten that `rows` times `columns` is near."""
    rows: int
    columns: int
    layout: str
    dtype: str

    def __str__(self) -> str:
        return f"`{self.call}`, {self.rows} by {self.columns} {self.layout} {self.dtype}"


@functools.cache
def host_numbers(dtype: str, count: int) -> Any:
    """Floats are between 0 and 1, and integers positive."""
    random = np.random.default_rng(0)
    if dtype.startswith("int"):
        return random.integers(1, 2**15 if dtype == "int32" else 2**40, count, np.dtype(dtype))
    return random.random(count, np.dtype(dtype)) * 0.98 + 0.01


@functools.cache
def numbers(library: Library, dtype: str, count: int) -> Any:
    return library.upload(host_numbers(dtype, count))


def operand(name: str, case: Case, library: Library) -> Any:
    rows, columns, dtype = case.rows, case.columns, case.dtype
    n = rows * columns

    def array(*shape: int, dtype: str = dtype, second: bool = False, then: Any = None) -> Any:
        """A view, in the case's layout, of memory that is its own."""
        count = int(np.prod(shape))
        step = 2 if case.layout == "strided" else 1
        taken = numbers(library, dtype, 4 * case.size)[second * count :][: step * count]
        own = library.prepare(then or (lambda it: it + 0))(taken)[::step]
        if case.layout == "transposed" and len(shape) > 1:
            return own.reshape(*shape[:-2], shape[-1], shape[-2]).swapaxes(-1, -2)
        return own.reshape(shape)

    def small(*shape: int) -> Any:
        return np.resize(host_numbers(dtype, 4 * case.size)[: np.prod(shape)], shape)

    match name:
        case "x" | "y" | "z":
            return array(rows, columns, second=name == "y")
        case "v" | "w":
            return array(n, second=name == "w")
        case "t":  # A stack of small matrices.
            return array(n // 12, 3, 4)
        case "u":
            return array(int(n**0.5))
        case "s":  # A product of two takes 100 n multiplications at most.
            return array(*[int(min(n**0.5, (100 * n) ** (1 / 3)))] * 2)
        case "q":  # Positive definite, with a determinant that float32 can hold.
            noise = small(*[side := int(2 * n ** (1 / 3))] * 2) % 2
            return library.upload(((noise + noise.T) / side + np.eye(side)).astype(dtype))
        case "b":
            return array(rows, columns, dtype="int32", then=lambda it: it % 2 == 0)
        case "k":
            return array(rows, columns, dtype="int32", then=lambda it: it % 3)
        case "i" | "j":  # Indices of elements, and of rows.
            length = n if name == "i" else rows
            return array(length, dtype="int64", then=lambda it: it % length)
        case "f":  # A filter.
            return library.upload(small(9))
        case "g":  # A grid.
            return library.upload(np.unique(small(101)))
        case "dtype":
            return getattr(library.xp, dtype)
        case "rng":
            return library.xp.random.default_rng(0)
        case "special" | "signal":
            return library.scipy(name)
    return {"n": n, "rows": rows, "columns": columns}[name]


ARRAYS = set("xyzvwtusqbkijfg")
OTHERS = {"dtype", "rng", "special", "signal", "n", "rows", "columns"}
