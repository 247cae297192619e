"""Functions whose NumPy arguments take more forms than the library's own do."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import ArrayLike, DTypeLike

from ndgpu import _core
from ndgpu._core import Array, Device, asarray
from ndgpu._inquiry import can_cast, ndim, size

__all__ = [
    "array_split", "atleast_1d", "atleast_2d", "atleast_3d", "average", "block",
    "broadcast_arrays", "clip", "copyto", "delete", "divmod", "dsplit", "gradient", "histogram2d",
    "hsplit", "indices", "insert", "linspace", "meshgrid", "nan_to_num", "pad", "round", "select",
    "split", "tensordot", "unique", "unique_all", "unique_counts", "unique_inverse",
    "unique_values", "unwrap", "vsplit",
]  # fmt: skip

Axes = int | Sequence[int] | None


def _each(function: Any, arrays: tuple[ArrayLike, ...]) -> Any:
    results = tuple(map(function, arrays))
    return results[0] if len(results) == 1 else results


def atleast_1d(*arys: ArrayLike) -> Any:
    return _each(_core._atleast_1d, arys)


def atleast_2d(*arys: ArrayLike) -> Any:
    return _each(_core._atleast_2d, arys)


def atleast_3d(*arys: ArrayLike) -> Any:
    return _each(_core._atleast_3d, arys)


def broadcast_arrays(*args: ArrayLike) -> tuple[Array, ...]:
    return _core._broadcast_arrays(args)


def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[Array, ...]:
    return _core._meshgrid(xi, indexing, sparse, copy)


def indices(
    dimensions: Sequence[int],
    dtype: DTypeLike | None = None,
    sparse: bool = False,
    *,
    device: Device | str | None = None,
) -> Any:
    if not sparse:
        return _core._indices(dimensions, dtype, device)
    return meshgrid(
        *(_core.arange(it, dtype=dtype, device=device) for it in dimensions),
        sparse=True,
        indexing="ij",
    )


def _split(by_count: Any, ary: ArrayLike, cuts: Any, axis: int) -> list[Array]:
    if not isinstance(cuts, list) and ndim(cuts) == 0:
        return list(by_count(ary, cuts, axis))
    array = asarray(ary)
    leading = (slice(None),) * normalize_axis_index(axis, array.ndim)
    ends = pairwise([None, *np.asarray(cuts, int).tolist(), None])
    return [array[(*leading, slice(*it))] for it in ends]


def split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    return _split(_core._split, ary, indices_or_sections, axis)


def array_split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    return _split(_core._array_split, ary, indices_or_sections, axis)


def hsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    return split(ary, indices_or_sections, int(ndim(ary) > 1))


def vsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    return split(ary, indices_or_sections, 0)


def dsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    return split(ary, indices_or_sections, 2)


def block(arrays: Any) -> Array:
    def depth(item: Any) -> int:
        return 1 + depth(item[0]) if isinstance(item, list) else 0

    def rank(item: Any) -> int:
        return max(map(rank, item)) if isinstance(item, list) else ndim(item)

    def joined(item: Any, left: int) -> Array:
        if depth(item) != left:
            raise ValueError("block: the lists must all be nested to the same depth")
        if left == 0:
            return _core.array(item, ndmin=least)
        return _core.concat([joined(it, left - 1) for it in item], -left)

    least = max(depth(arrays), rank(arrays))
    return joined(arrays, depth(arrays))


def _expand_slice(obj: Any, arr: ArrayLike, axis: int | None) -> Any:
    return np.arange(*obj.indices(size(arr, axis))) if isinstance(obj, slice) else obj


def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Array:
    return _core._erase(arr, _expand_slice(obj, arr, axis), axis)


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy of `arr` with `values` before the indices, the slice or the mask `obj`."""
    return _core._insert(arr, _expand_slice(obj, arr, axis), values, axis)


def select(
    condlist: Iterable[ArrayLike], choicelist: Iterable[ArrayLike], default: ArrayLike = 0
) -> Array:
    if type(default) in (int, float, complex):
        return _core._select(condlist, choicelist, default)
    # As the last choice, the default gives its dtype to the Python scalars among the others.
    return _core._select([*condlist, True], [*choicelist, default], False)


def nan_to_num(
    x: ArrayLike,
    copy: bool | None = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> Array:
    """Replaces NaNs and infinities, in `x` itself unless `copy` is true."""
    if not copy and isinstance(x, np.ndarray):
        raise TypeError("nan_to_num: with copy=False, x must be an ndgpu array, not ndarray")
    return _core._nan_to_num(x, bool(copy), nan, posinf, neginf)


def unwrap(
    p: ArrayLike, discont: ArrayLike | None = None, axis: int = -1, period: float = 2 * np.pi
) -> Array:
    """Removes jumps larger than `discont` by adding multiples of `period`."""
    if isinstance(period, int | np.integer):
        return _core._unwrap_integers(p, period, discont, axis)
    return _core._unwrap(p, discont, axis, period)


def pad(
    array: ArrayLike,
    pad_width: ArrayLike,
    mode: str = "constant",
    *,
    constant_values: ArrayLike | None = None,
    end_values: ArrayLike | None = None,
) -> Array:
    if (end_values if mode == "constant" else constant_values) is not None:
        raise ValueError(f"pad: mode '{mode}' does not take those values")
    before, after = np.broadcast_to(pad_width, (ndim(array), 2)).T.tolist()
    return _core._pad(
        array, before, after, mode, constant_values if mode == "constant" else end_values
    )


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: Device | str | None = None,
) -> Any:
    samples = _core._linspace_between(start, stop, num, endpoint, dtype, device)
    if axis != 0:
        samples = _core.moveaxis(samples, 0, axis)
    if not retstep:
        return samples
    interval_count = int(num) - bool(endpoint)
    if interval_count <= 0:
        return samples, np.nan
    if isinstance(start, int | float | complex) and isinstance(stop, int | float | complex):
        return samples, (stop - start) / interval_count
    ends = _core._linspace_between(start, stop, 2, device=device)
    first = _core.asarray(start, ends.dtype, device=ends.device)
    return samples, (ends[1] - first) / interval_count


def gradient(f: ArrayLike, *varargs: ArrayLike, axis: Axes = None, edge_order: int = 1) -> Any:
    array = asarray(f)
    axes = range(array.ndim) if axis is None else normalize_axis_tuple(axis, array.ndim)
    spacings = varargs or (1,)
    if len(spacings) == 1 and ndim(spacings[0]) == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: {len(spacings)} spacings do not match {len(axes)} axes")
    results = tuple(
        _core._gradient(array, *it, edge_order) for it in zip(spacings, axes, strict=True)
    )
    return results[0] if len(results) == 1 else results


def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    results = _core._average(a, axis, weights, keepdims)
    return results if returned else results[0]


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: ArrayLike | None = None,
    density: bool = False,
    weights: ArrayLike | None = None,
) -> tuple[Array, ...]:
    is_sequence = isinstance(bins, list | tuple) or ndim(bins) > 0
    x_bins, y_bins = bins if is_sequence and len(bins) == 2 else (bins, bins)
    return _core._histogram2d(x, y, x_bins, y_bins, range, density, weights)


def tensordot(a: ArrayLike, b: ArrayLike, axes: Any = 2) -> Array:
    a_axes, b_axes = axes if isinstance(axes, Iterable) else (range(-axes, 0), range(axes))
    return _core._tensordot(a, b, a_axes, b_axes)


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
) -> Any:
    results = _core._unique(ar, return_index, return_inverse, return_counts, axis, equal_nan)
    return results[0] if len(results) == 1 else results


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def unique_values(x: ArrayLike, /) -> Array:
    return _core._unique(x, equal_nan=False)[0]


def round(a: ArrayLike, decimals: int = 0, out: Array | None = None) -> Array:
    return _core.around(a, decimals, out=out)


def clip(
    a: ArrayLike,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    out: Array | None = None,
    *,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
) -> Array:
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise TypeError("clip: a bound is given under both of its names")
    return _core._clip(a, min if a_min is None else a_min, max if a_max is None else a_max, out)


def divmod(x1: ArrayLike, x2: ArrayLike, /) -> tuple[Array, Array]:
    return _core.floor_divide(x1, x2), _core.remainder(x1, x2)


def copyto(dst: Array, src: ArrayLike, casting: str = "same_kind", where: ArrayLike = True) -> None:
    if not isinstance(dst, Array):
        raise TypeError(f"copyto: dst must be an ndgpu array, not {type(dst).__name__}")
    is_weak = type(src) in (int, float, complex)
    source = asarray(src, _core.result_type(dst, src) if is_weak else None, device=dst.device)
    if source.dtype != dst.dtype:
        if not can_cast(source, dst.dtype, casting):
            raise TypeError(
                f"copyto: cannot cast {source.dtype} to {dst.dtype} by the '{casting}' rule"
            )
        source = source.astype(dst.dtype)
    while source.ndim > dst.ndim and len(source) == 1:
        source = source.squeeze(0)
    _core.positive(source, out=dst, where=where)
