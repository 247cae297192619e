"""Convolution and correlation, as in `scipy.signal`, with strides and channels besides."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from ndgpu import _core, _inquiry
from ndgpu._core import Array


def _check_method(name: str, method: str) -> None:
    if method not in ("auto", "direct"):
        raise ValueError(f"{name}: method '{method}' is not supported; the sums are always direct")


def convolve(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    method: str = "auto",
    *,
    strides: int | Sequence[int] | None = None,
    channels: bool = False,
) -> Array:
    """With `channels`, the operands are (batch..., in, space...) and (out, in, space...)."""
    _check_method("convolve", method)
    return _core._signal_convolve(in1, in2, mode, strides, channels)


def correlate(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    method: str = "auto",
    *,
    strides: int | Sequence[int] | None = None,
    channels: bool = False,
) -> Array:
    """As `convolve`, but `in2` is conjugated rather than reversed."""
    _check_method("correlate", method)
    return _core._signal_correlate(in1, in2, mode, strides, channels)


def convolve2d(in1: ArrayLike, in2: ArrayLike, mode: str = "full") -> Array:
    """Unlike `convolve`, it pads `in1` even if that is the smaller operand, as SciPy does."""
    would_swap = (
        mode == "full"
        and _inquiry.size(in2) > _inquiry.size(in1)
        and _inquiry.ndim(in1) == _inquiry.ndim(in2) == 2
    )
    # Swapping is faster, and changes only which non-finite values meet the padding.
    if would_swap and not (_core.isfinite(in1).all() and _core.isfinite(in2).all()):
        image, kernel = _core.expand_dims(in1, 0), _core.expand_dims(in2, (0, 1))
        return _core._signal_convolve(image, kernel, mode, None, True)[0]
    return _core._signal_convolve(in1, in2, mode, (1, 1))
