"""The other forms that NumPy's einsum takes its subscripts and its path in."""

import operator
import string
from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import DTypeLike

from ndgpu import _core
from ndgpu._core import Array, asarray
from ndgpu._inquiry import can_cast, shape

__all__ = ["einsum", "einsum_path"]

_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _letter(label: Any) -> str:
    if label is not Ellipsis and not 0 <= operator.index(label) < len(_LETTERS):
        raise ValueError(f"einsum: subscript {label} must lie from 0 to {len(_LETTERS) - 1}")
    return "..." if label is Ellipsis else _LETTERS[operator.index(label)]


def _split(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """The subscripts and the operands, also from operands that alternate with lists of labels."""
    if len(arguments) < 2:
        raise ValueError("einsum: needs subscripts and at least one operand")
    if isinstance(arguments[0], str):
        return arguments[0], arguments[1:]
    inputs = ",".join("".join(map(_letter, it)) for it in arguments[1::2])
    output = "->" + "".join(map(_letter, arguments[-1])) if len(arguments) % 2 else ""
    return inputs + output, arguments[:-1:2]


def _pairs(steps: Iterable[Sequence[int]], count: int) -> list[tuple[int, int]]:
    """A path whose steps take any number of operands, as one whose steps take two."""
    # A step of one operand moves it in NumPy's list, and not in ours.
    theirs, ours = list(range(count)), list(range(count))
    pairs = []
    for step in steps:
        if not step or len(set(step)) < len(step) or not all(0 <= it < len(theirs) for it in step):
            raise ValueError(f"einsum: the path has no use for {tuple(step)}")
        first, *others = (theirs[it] for it in step)
        theirs = [it for it in theirs if it not in (first, *others)] + [first]
        for other in others:
            pairs.append((ours.index(first), ours.index(other)))
            ours = [it for it in ours if it not in (first, other)] + [first]
    return pairs


def _given_path(optimize: Any, count: int) -> list[tuple[int, int]] | None:
    if optimize is True or (isinstance(optimize, str) and optimize in ("greedy", "optimal")):
        return None
    if optimize is False:
        return _pairs([range(count)], count)
    if isinstance(optimize, list | tuple) and optimize and optimize[0] == "einsum_path":
        return _pairs(optimize[1:], count)
    raise ValueError(f"einsum: optimize={optimize!r} is not supported")


def einsum(
    *operands: Any,
    out: Array | None = None,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    casting: str = "safe",
    optimize: Any = True,
) -> Array:
    """NumPy's, but by default in the order with the fewest multiplications."""
    subscripts, arrays = _split(operands)
    if dtype is None and out is not None:
        # The output takes part in promotion, so a wider one does not overflow.
        arrays = [
            asarray(it, device=None if isinstance(it, Array) else out.device) for it in arrays
        ]
        dtype = _core.result_type(*arrays, out)
    if dtype is not None:
        arrays = [_core.asarray(it) for it in arrays]
        if not all(can_cast(it, dtype, casting) for it in arrays):
            raise TypeError(f"einsum: cannot cast an operand to {dtype} by the '{casting}' rule")
        arrays = [asarray(it, dtype) for it in arrays]
    in_c_order = order == "C" if out is None else out._is_contiguous
    path = _given_path(optimize, len(arrays))
    result = _core._einsum(subscripts, arrays, path, "C" if in_c_order else "K")
    if out is None:
        return result if order is None or order in ("C", "K") else result.copy(order)
    if out.shape != result.shape:
        raise ValueError(
            f"einsum: the result has shape {result.shape} and the output has {out.shape}"
        )
    if not can_cast(result, out.dtype, casting):
        raise TypeError(f"einsum: cannot cast the result to {out.dtype} by the '{casting}' rule")
    out[...] = result
    return out


def einsum_path(*operands: Any, optimize: Any = True) -> tuple[list[Any], str]:
    """The path that `einsum` takes, in the form that `optimize` accepts, and a report of it."""
    subscripts, arrays = _split(operands)
    shapes = [shape(it) for it in arrays]
    stand_ins = [_core.broadcast_to(_core.zeros((), device="cpu"), it) for it in shapes]
    best = [tuple(it) for it in _core._einsum_path(subscripts, stand_ins).tolist()]
    steps = _given_path(optimize, len(arrays)) or best
    names = [f"operand {number} {it}" for number, it in enumerate(shapes)]
    lines = [f"Complete contraction: {subscripts}"]
    for number, step in enumerate(steps, 1):
        lines.append(f"Step {number}: {' with '.join(names[it] for it in step)}")
        names = [it for place, it in enumerate(names) if place not in step] + [f"step {number}"]
    return ["einsum_path", *(steps or [(0,)])], "\n".join(lines)
