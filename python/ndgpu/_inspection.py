"""Checking mode, profiles, and the plan that is pending."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

from ndgpu import _core
from ndgpu._core import Array, Device, Profile

__all__ = ["checking", "explain", "profile", "replay"]

_Path = str | PathLike[str]


@contextmanager
def checking(
    *,
    nans: bool = True,
    cross_check: bool = True,
    repeat: bool = True,
    loop_limit: int = 1 << 24,
    log: _Path | None = None,
    save: _Path | None = None,
    save_all: bool = False,
) -> Iterator[None]:
    """Checks every thread's work, and raises `CheckError` at a finding."""
    options = _core._CheckOptions(nans, cross_check, repeat, loop_limit, log, save, save_all)
    previous = _core._set_checking(options)
    try:
        yield
    finally:
        try:
            _core._set_checking(options)  # It launches what is pending.
        finally:
            _core._set_checking(previous)


def replay(
    folder: _Path, device: Device | str | None = None, *, compares: bool = True
) -> tuple[Array, ...]:
    """Launches a saved kernel from its saved source, with checks, and returns its arrays.

    Unless it `compares`, it is run once, and on no second device.
    """
    return _core._replay(folder, device, compares)


@contextmanager
def profile(*, quiet: bool = False) -> Iterator[Profile]:
    """Times every thread's kernels, compiles, transfers and waits, then prints them as a table."""
    it = Profile()
    try:
        yield it
    finally:
        it.stop()
    if not quiet:
        print(it, end="")


class _Text(str):
    """It shows as it is at a prompt."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self).rstrip()


def explain(x: Array, *, code: bool = True) -> str:
    """The kernels that reading `x` would launch, why each ends there, and their source and PTX."""
    return _Text(_core._explain(x, code))
