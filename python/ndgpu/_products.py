"""NumPy's spelling of the cross product, which has an axis for each operand and the result."""

from numpy.typing import ArrayLike

from ndgpu import _core
from ndgpu._core import Array

__all__ = ["cross"]


def cross(
    a: ArrayLike,
    b: ArrayLike,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Array:
    """The cross products of vectors of size 3. `axis`, if given, replaces the other three."""
    if axis is not None:
        return _core._cross(a, b, axis)
    first = a if axisa == -1 else _core.moveaxis(a, axisa, -1)
    second = b if axisb == -1 else _core.moveaxis(b, axisb, -1)
    product = _core._cross(first, second)
    return product if axisc == -1 else _core.moveaxis(product, -1, axisc)
