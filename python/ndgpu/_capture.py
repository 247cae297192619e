"""Functions that are recorded once, and then replayed."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from ndgpu._core import _Recordings

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def capture(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Calls `function` once for each layout of its arrays and each value of its other arguments.

    Later calls launch the same work on their own arrays, without running it, for as long as the
    variables, attributes and NumPy arrays that it reads stay as they were.
    """
    call = _Recordings().call

    @functools.wraps(function)
    def captured(*positional: _Parameters.args, **named: _Parameters.kwargs) -> _Result:
        result: _Result = call(function, positional, named)
        return result

    return captured
