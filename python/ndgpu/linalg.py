"""Linear algebra on stacks of matrices, as in `numpy.linalg` and the array API's extension."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.linalg import LinAlgError as LinAlgError
from numpy.typing import ArrayLike, DTypeLike

from ndgpu import _arguments, _core
from ndgpu._core import Array, asarray
from ndgpu._inquiry import ndim
from ndgpu._missing import missing

cholesky = _core._linalg_cholesky
det = _core._linalg_det
eigvals = _core._linalg_eigvals
eigvalsh = _core._linalg_eigvalsh
inv = _core._linalg_inv
lstsq = _core._linalg_lstsq
matmul = _core.matmul
matrix_power = _core._linalg_matrix_power
matrix_transpose = _core.matrix_transpose
multi_dot = _core._linalg_multi_dot
solve = _core._linalg_solve
svdvals = _core._linalg_svdvals
tensordot = _arguments.tensordot
vecdot = _core.vecdot
vector_norm = _core._linalg_vector_norm

_UNSET: Any = object()


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def eig(a: ArrayLike) -> EigResult:
    return EigResult(*_core._linalg_eig(a))


def eigh(a: ArrayLike, UPLO: str = "L") -> EigResult:
    return EigResult(*_core._linalg_eigh(a, UPLO))


def qr(a: ArrayLike, mode: str = "reduced") -> Any:
    parts = _core._linalg_qr(a, mode)
    return parts[0] if mode == "r" else QRResult(*parts)


def slogdet(a: ArrayLike) -> SlogdetResult:
    return SlogdetResult(*_core._linalg_slogdet(a))


def svd(a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    return SVDResult(*_core._linalg_svd(a, full_matrices)) if compute_uv else svdvals(a)


def matrix_rank(
    A: ArrayLike, tol: ArrayLike | None = None, *, rtol: ArrayLike | None = None
) -> Array:
    """The number of singular values above `tol`, or above `rtol` times the largest."""
    return _core._linalg_matrix_rank(A, tol, rtol)


def pinv(a: ArrayLike, rcond: ArrayLike | None = None, *, rtol: ArrayLike | None = _UNSET) -> Array:
    if rtol is _UNSET:
        return _core._linalg_pinv(a, 1e-15 if rcond is None else rcond)
    if rcond is not None:
        raise ValueError("pinv: takes rcond or rtol, not both")
    return _core._linalg_pinv(a, rtol)


def _as_text(ord: float | str) -> str:
    return {"f": "fro"}.get(ord, ord) if isinstance(ord, str) else f"{ord:g}"


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: float | str = "fro") -> Array:
    return _core._linalg_matrix_norm(x, keepdims, _as_text(ord))


def cond(x: ArrayLike, p: float | str | None = None) -> Array:
    return _core._linalg_cond(x, _as_text(2 if p is None else p))


def norm(
    x: ArrayLike,
    ord: float | str | None = None,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
) -> Array:
    if ord is None and axis is None:
        return vector_norm(x, None, keepdims)
    array = asarray(x)
    axes = normalize_axis_tuple(range(array.ndim) if axis is None else axis, array.ndim)
    if len(axes) == 1 and not isinstance(ord, str):
        return vector_norm(array, axes, keepdims, 2 if ord is None else ord)
    if len(axes) != 2:
        raise ValueError(f"norm: ord={ord!r} is not a norm over {len(axes)} axes")
    result = matrix_norm(_core.moveaxis(array, axes, (-2, -1)), ord="fro" if ord is None else ord)
    return _core.expand_dims(result, axes) if keepdims else result


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross products of the vectors of size 3 along `axis`."""
    return _core._cross(x1, x2, axis)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    return _core.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    return _core.trace(x, offset, -2, -1, dtype)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    if (ndim(x1), ndim(x2)) != (1, 1):
        raise ValueError(f"outer: needs two vectors, not arrays of {ndim(x1)} and {ndim(x2)} axes")
    return _core.outer(x1, x2)


def __getattr__(name: str) -> Any:
    raise missing(__name__, np.linalg, name)
