"""Settings that hold for the length of a `with` block."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ndgpu._core import (
    Array,
    Device,
    _begin_exclusive,
    _end_exclusive,
    default_device,
    set_default_device,
    set_fusion,
    set_interpreting,
)


@contextmanager
def device(name: Device | str) -> Iterator[Device]:
    """Makes this thread's new arrays go to the device."""
    previous = set_default_device(name)
    try:
        yield default_device()
    finally:
        set_default_device(previous)


@contextmanager
def exclusive(*arrays: Array) -> Iterator[None]:
    """Vouches that nobody else touches these shared arrays, so that work on them fuses."""
    with ExitStack() as stack:
        for array in arrays:
            _begin_exclusive(array)
            stack.callback(_end_exclusive, array)
        yield


@contextmanager
def fusion(enabled: bool) -> Iterator[None]:
    """With `False`, every operation of every thread runs at once, as a kernel of its own."""
    previous = set_fusion(enabled)
    try:
        yield
    finally:
        set_fusion(previous)


@contextmanager
def interpreting(always: bool | None) -> Iterator[None]:
    """With `True`, GPUs interpret all the small operations that they can; with `False`, none."""
    previous = set_interpreting(always)
    try:
        yield
    finally:
        set_interpreting(previous)
