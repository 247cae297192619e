"""Fourier transforms, as in `numpy.fft`."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ndgpu import _core
from ndgpu._core import Array

fft = _core._fft_fft
fftfreq = _core._fft_fftfreq
fftn = _core._fft_fftn
fftshift = _core._fft_fftshift
hfft = _core._fft_hfft
ifft = _core._fft_ifft
ifftn = _core._fft_ifftn
ifftshift = _core._fft_ifftshift
ihfft = _core._fft_ihfft
irfft = _core._fft_irfft
irfftn = _core._fft_irfftn
rfft = _core._fft_rfft
rfftfreq = _core._fft_rfftfreq
rfftn = _core._fft_rfftn


def _by_numpy(name: str, *arguments: object) -> None:
    """The library calls this for arrays on the CPU."""
    with np.errstate(all="ignore"):
        getattr(np.fft, name)(*arguments)


def _on_last_two_axes(transform: Callable[..., Array]) -> Callable[..., Array]:
    def function(
        a: ArrayLike,
        s: Sequence[int] | None = None,
        axes: Sequence[int] | None = (-2, -1),
        norm: str | None = None,
        out: Array | None = None,
    ) -> Array:
        return transform(a, s, axes, norm, out=out)

    return function


fft2 = _on_last_two_axes(fftn)
ifft2 = _on_last_two_axes(ifftn)
irfft2 = _on_last_two_axes(irfftn)
rfft2 = _on_last_two_axes(rfftn)
