"""Questions about arrays, dtypes and the namespace, none of which copies an array."""

import math
from importlib import import_module
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, DTypeLike

from ndgpu import _core
from ndgpu._core import Array, Device

__all__ = [
    "array_equiv", "can_cast", "finfo", "iinfo", "isdtype", "isscalar", "ndim", "shape", "size",
]  # fmt: skip

__array_api_version__ = "2025.12"


def shape(a: Any) -> tuple[int, ...]:
    if isinstance(a, list | tuple) and a and hasattr(a[0], "shape"):
        return (len(a), *a[0].shape)
    return a.shape if isinstance(a, Array) else tuple(np.shape(a))


def ndim(a: Any) -> int:
    return len(shape(a))


def size(a: Any, axis: int | tuple[int, ...] | None = None) -> int:
    extents = shape(a)
    axes = range(len(extents)) if axis is None else normalize_axis_tuple(axis, len(extents))
    return math.prod(extents[it] for it in axes)


def isscalar(element: object) -> bool:
    return element._is_value if isinstance(element, Array) else np.isscalar(element)


def _is_bfloat16(dtype: Any) -> bool:
    """By its scalar type's name: a dtype's own takes microseconds to make."""
    return str(getattr(getattr(dtype, "type", dtype), "__name__", dtype)) == "bfloat16"


def _dtype_of(x: Any) -> Any:
    if isinstance(x, Array):
        return x.dtype
    # NumPy does not know bfloat16 by name until the core has given it out.
    return _core.result_type(x) if _is_bfloat16(x) else x


def finfo(dtype: DTypeLike | Array, /) -> Any:
    dtype = _dtype_of(dtype)
    return (import_module("ml_dtypes") if _is_bfloat16(dtype) else np).finfo(dtype)


def iinfo(dtype: DTypeLike | Array, /) -> Any:
    return np.iinfo(_dtype_of(dtype))


def can_cast(from_: DTypeLike | Array, to: DTypeLike, casting: Any = "safe") -> bool:
    return np.can_cast(_dtype_of(from_), _dtype_of(to), casting)


def isdtype(dtype: Any, kind: Any) -> bool:
    if not _is_bfloat16(dtype):
        return np.isdtype(dtype, kind)
    return any(
        it in (dtype, "real floating", "numeric")
        for it in (kind if isinstance(kind, tuple) else [kind])
    )


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    try:
        np.broadcast_shapes(shape(a1), shape(a2))
    except ValueError:
        return False
    return bool(_core.equal(a1, a2).all())


class __array_namespace_info__:
    """The array API standard's inspection object."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        return _core.default_device()

    def devices(self) -> tuple[Device, ...]:
        return tuple(_core.devices())

    def default_dtypes(self, *, device: Device | str | None = None) -> dict[str, np.dtype[Any]]:
        real = _core.zeros(0, device=device).dtype
        integer = np.dtype("int64")
        return {
            "real floating": real,
            "complex floating": np.result_type(real, 1j),
            "integral": integer,
            "indexing": integer,
        }

    def dtypes(
        self, *, device: Device | str | None = None, kind: Any = None
    ) -> dict[str, np.dtype[Any]]:
        found = np.__array_namespace_info__().dtypes(kind=kind)
        missing = (
            () if _core.zeros(0, device=device).device.has_float64 else ("float64", "complex128")
        )
        return {name: it for name, it in found.items() if name not in missing}
