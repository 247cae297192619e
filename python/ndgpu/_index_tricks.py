"""Arrays that are built by indexing an object, or by calling a function of indices."""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ndgpu import _core
from ndgpu._arguments import atleast_1d, indices, linspace, meshgrid
from ndgpu._core import Array, asarray

__all__ = [
    "apply_along_axis", "c_", "diag_indices", "diag_indices_from", "fromfunction", "ix_", "mgrid",
    "ndenumerate", "ogrid", "r_", "tril_indices_from", "triu_indices_from",
]  # fmt: skip


def _spanned(part: slice, dtype: DTypeLike | None = None) -> Array:
    """An imaginary step is a number of points, both ends included."""
    if isinstance(part.step, complex):
        points: Array = linspace(part.start or 0, part.stop, int(abs(part.step)))
        return points
    return _core.arange(part.start or 0, part.stop, 1 if part.step is None else part.step, dtype)


class Grid:
    def __init__(self, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _spanned(key)
        lines = [_spanned(it) for it in key]
        dtype = _core.result_type(*lines)
        grids = meshgrid(*(it.astype(dtype) for it in lines), sparse=self._sparse, indexing="ij")
        return grids if self._sparse else _core.stack(grids)


class Joiner:
    def __init__(self, join: Callable[[list[Array]], Array]) -> None:
        self._join = join

    def __getitem__(self, key: Any) -> Array:
        given = key if isinstance(key, tuple) else (key,)
        if any(isinstance(it, str) for it in given):
            raise TypeError("r_ and c_: directives in strings are not supported")
        parts: list[Any] = [
            _spanned(it) if isinstance(it, slice) else it if np.isscalar(it) else asarray(it)
            for it in given
        ]
        dtype = _core.result_type(*parts)
        return self._join([atleast_1d(asarray(it, dtype)) for it in parts])


def _join_columns(parts: list[Array]) -> Array:
    return _core.concat([it[:, None] if it.ndim == 1 else it for it in parts], -1)


mgrid = Grid(sparse=False)
ogrid = Grid(sparse=True)
r_ = Joiner(_core.concat)
c_ = Joiner(_join_columns)


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    lines = [asarray(it, None if hasattr(it, "dtype") or np.size(it) else int) for it in args]
    if any(it.ndim != 1 for it in lines):
        raise ValueError("ix_: each index must have one axis")
    picks = [_core.flatnonzero(it) if it.dtype == bool else it for it in lines]
    return meshgrid(*picks, copy=False, sparse=True, indexing="ij")


def diag_indices(n: int, ndim: int = 2) -> tuple[Array, ...]:
    return (_core.arange(n),) * operator.index(ndim)


def diag_indices_from(arr: Array) -> tuple[Array, ...]:
    if arr.ndim < 2 or len(set(arr.shape)) > 1:
        raise ValueError(f"diag_indices_from: shape {arr.shape} is not square")
    return (_core.arange(len(arr), device=arr.device),) * arr.ndim


def tril_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    rows, columns = arr.shape
    return _core.tril_indices(rows, k, columns, arr.device)


def triu_indices_from(arr: Array, k: int = 0) -> tuple[Array, ...]:
    rows, columns = arr.shape
    return _core.triu_indices(rows, k, columns, arr.device)


def fromfunction(
    function: Callable[..., Any],
    shape: Sequence[int],
    *,
    dtype: DTypeLike | None = float,
    **kwargs: Any,
) -> Any:
    # Unlike the rows of one array, these fuse with the function.
    grids = (_core.broadcast_to(it, shape).copy() for it in indices(shape, dtype, sparse=True))
    return function(*grids, **kwargs)


def ndenumerate(arr: ArrayLike) -> Iterator[tuple[tuple[int, ...], Array]]:
    array = asarray(arr)
    return ((index, array[index]) for index in np.ndindex(array.shape))


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> Array:
    lines = _core.moveaxis(arr, axis, -1)
    others = lines.shape[:-1]
    results = _core.stack([func1d(lines[index], *args, **kwargs) for index in np.ndindex(others)])
    own = range(results.ndim - 1)
    return _core.moveaxis(
        results.reshape(*others, *results.shape[1:]) if others else results[0],
        [len(others) + it for it in own],
        [axis % lines.ndim + it for it in own],
    )
