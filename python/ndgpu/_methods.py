"""Methods of arrays and ufuncs that pass their arguments on, or serve Python's protocols."""

import sys
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ndgpu import _arguments, _core, _dispatch, _pickles, _sharing
from ndgpu._core import Array, ufunc

_PRINT_DEFAULTS = np.get_printoptions() | {
    "edgeitems": 3, "threshold": 1000, "floatmode": "maxprec", "precision": 8, "suppress": False,
    "linewidth": 75, "nanstr": "nan", "infstr": "inf", "sign": "-",
    "formatter": None, "legacy": False,
}  # fmt: skip


def _members_of(target: type) -> Callable[[type], None]:
    def add(source: type) -> None:
        for name, member in vars(source).items():
            if not callable(member) and not isinstance(member, property):
                continue
            # The stub generator declares only what is its module's, and cannot spell aliases.
            for function in filter(
                None, [member] if callable(member) else [member.fget, member.fset]
            ):
                function.__module__, function.__name__ = target.__module__, name
                function.__annotations__ = dict.fromkeys(function.__annotations__, Any)
            setattr(target, name, member)

    return add


def _passing_to(function: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        return function(self, *args, **kwargs)

    return method


def _in_place(function: Callable[..., Any]) -> Callable[..., None]:
    def method(self: Any, *args: Any, **kwargs: Any) -> None:
        self[...] = function(self, *args, **kwargs)

    return method


def _following_print_options(
    usual: Callable[[Array], str], printer: Callable[[Any], str]
) -> Callable[[Array], str]:
    """The library prints by NumPy's default options. Under any others, NumPy prints a copy."""

    def method(self: Array) -> str:
        return usual(self) if np.get_printoptions() == _PRINT_DEFAULTS else printer(self.to_numpy())

    return method


class FlatView:
    """An array's elements in C order, as `ndarray.flat`."""

    def __init__(self, base: Array) -> None:
        self.base = base

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return (self.base[index] for index in np.ndindex(self.base.shape))

    def _index(self, position: int | np.integer[Any]) -> tuple[Any, ...]:
        return np.unravel_index(range(len(self))[position], self.base.shape)

    def __getitem__(self, key: Any) -> Array:
        if isinstance(key, int | np.integer):
            return self.base[self._index(key)]
        return self.base.ravel()[key].copy()

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        if isinstance(key, int | np.integer):
            self.base[self._index(key)] = value
        elif isinstance(key, slice):
            positions = _core.arange(*key.indices(len(self)), device=self.base.device)
            _core.put(self.base, positions, value)
        else:
            _core.put(self.base, _core.arange(len(self), device=self.base.device)[key], value)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.base.ravel(), dtype, copy=copy)

    def __eq__(self, other: object) -> Any:
        return self.base.ravel() == other

    def __ne__(self, other: object) -> Any:
        return self.base.ravel() != other


class Flags(SimpleNamespace):
    def __getitem__(self, name: str) -> Any:
        return getattr(
            self,
            {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable"}.get(name, name.lower()),
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("flags: changing them is not supported")


class _Unsupported:
    """Stands for an attribute that NumPy's arrays have and these lack."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, array: Array | None, owner: type) -> "_Unsupported":
        if array is None:
            return self
        raise AttributeError(f"ndarray.{self.name} is not supported")


@_members_of(Array)
class ArrayMembers:
    __str__ = _following_print_options(Array.__str__, str)
    __repr__ = _following_print_options(Array.__repr__, repr)
    __array_function__ = _dispatch.array_function
    __array_ufunc__ = _dispatch.array_ufunc
    __cuda_array_interface__ = property(_sharing.cuda_array_interface)
    argpartition = _passing_to(_core.argpartition)
    argsort = _passing_to(_core.argsort)
    choose = _passing_to(_core.choose)
    clip = _passing_to(_arguments.clip)
    cumprod = _passing_to(_core.cumprod)
    cumsum = _passing_to(_core.cumsum)
    diagonal = _passing_to(_core.diagonal)
    dot = _passing_to(_core.dot)
    nonzero = _passing_to(_core.nonzero)
    partition = _in_place(_core.partition)
    put = _passing_to(_core.put)
    repeat = _passing_to(_core.repeat)
    round = _passing_to(_arguments.round)
    searchsorted = _passing_to(_core.searchsorted)
    sort = _in_place(_core.sort)
    take = _passing_to(_core.take)
    trace = _passing_to(_core.trace)

    def compress(self: Any, condition: ArrayLike, axis: int | None = None) -> Array:
        return _core.compress(condition, self, axis)

    def conj(self: Any) -> Array:
        """The complex conjugate. Any other array is returned as it is."""
        array: Array = self
        return _core.conj(array) if array.dtype.kind == "c" else array

    def conjugate(self: Any) -> Array:
        """As `conj`."""
        array: Array = self.conj()
        return array

    def view(self: Any, dtype: DTypeLike | None = None) -> Array:
        return _core._view_as(self, dtype)

    def tobytes(self: Any, order: str = "C") -> bytes:
        is_fortran = order == "F" or (
            order == "A" and not self._is_contiguous and self.T._is_contiguous
        )
        return bytes(self.to_numpy().tobytes("F" if is_fortran else order))

    def __bytes__(self: Any) -> bytes:
        # As for NumPy's, `bytes` takes a 0-d integer for a length.
        is_length = self.ndim == 0 and self.dtype.kind in "iu"
        return bytes(int(self) if is_length else self.tobytes())

    def tofile(self: Any, *args: Any, **kwargs: Any) -> None:
        self.to_numpy().tofile(*args, **kwargs)

    @property
    def flat(self: Any) -> Any:
        return FlatView(self)

    @flat.setter
    def flat(self: Any, value: ArrayLike) -> None:
        FlatView(self)[:] = value

    @property
    def flags(self: Any) -> Any:
        return Flags(
            c_contiguous=self._is_contiguous or self.size == 0,
            f_contiguous=self.T._is_contiguous or self.size == 0,
            writeable=self._is_writable,
        )

    def __matmul__(self: Any, other: ArrayLike) -> Array:
        return _core.matmul(self, other)

    def __rmatmul__(self: Any, other: ArrayLike) -> Array:
        return _core.matmul(other, self)

    def __imatmul__(self: Any, other: ArrayLike) -> Array:
        return _core.matmul(self, other, out=self)

    def __rdivmod__(self: Any, other: ArrayLike) -> tuple[Array, Array]:
        return _arguments.divmod(other, self)

    def __contains__(self: Any, value: object) -> bool:
        return bool(_core.any(self == value))

    def __round__(self: Any, ndigits: int | None = None) -> Any:
        return int(self.round()) if ndigits is None else self.round(ndigits)

    def __trunc__(self: Any) -> int:
        return int(self)

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return _pickles.array, (self.to_numpy(), self._is_value)

    def __array_namespace__(self: Any, *, api_version: str | None = None) -> Any:
        if api_version not in (None, "2021.12", "2022.12", "2023.12", "2024.12", "2025.12"):
            raise ValueError(f"__array_namespace__: version {api_version!r} is not supported")
        return sys.modules["ndgpu"]


for _name in dir(np.ndarray):
    if not _name.startswith("_") and not hasattr(Array, _name):
        setattr(Array, _name, _Unsupported(_name))


@_members_of(ufunc)
class UfuncMembers:
    def __getattr__(self: Any, name: str) -> str:
        if name != "__name__":
            raise AttributeError(f"ufunc.{name} is not supported")
        return str(self.name)

    def reduce(
        self: Any,
        array: ArrayLike,
        axis: Any = 0,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> Array:
        mask = None if where is True else where
        return _core._ufunc_reduce(self.name, array, axis, dtype, keepdims, initial, mask, out=out)

    def accumulate(
        self: Any,
        array: ArrayLike,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        return _core._ufunc_accumulate(self.name, array, axis, dtype, out=out)

    def outer(self: Any, a: ArrayLike, b: ArrayLike, /, *, out: Array | None = None) -> Array:
        return _core._ufunc_outer(self.name, a, b, out=out)
