"""NumPy's functions, called on these arrays, become ndgpu's of the same name."""

import functools
import inspect
import sys
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from ndgpu._core import Array, may_share_memory
from ndgpu._scopes import device

_MODULES = {"numpy": "ndgpu", "scipy.special._ufuncs": "ndgpu.special"} | {
    f"numpy.{it}": f"ndgpu.{it}" for it in ["fft", "linalg", "lib.stride_tricks"]
}
_Function = Callable[..., Any]


def _unsupported(name: str) -> TypeError:
    return TypeError(f"{name} is not supported on ndgpu's arrays; copy them with to_numpy()")


def _is_foreign(kind: type, protocol: str) -> bool:
    """Whether another library's array should have its turn."""
    usual = getattr(np.ndarray, protocol)
    return kind is not Array and getattr(kind, protocol, usual) is not usual


@functools.lru_cache(1024)
def _ufunc_for(ufunc: np.ufunc) -> Any:
    for theirs, ours in _MODULES.items():
        if getattr(sys.modules.get(theirs), ufunc.__name__, None) is ufunc:
            return getattr(sys.modules[ours], ufunc.__name__, None)
    return None


def array_ufunc(self: Array, ufunc: np.ufunc, method: str, *inputs: Any, **named: Any) -> Any:
    for it in inputs + named.get("out", ()):
        if type(it) is not Array and _is_foreign(type(it), "__array_ufunc__"):
            return NotImplemented
    function = _ufunc_for(ufunc)
    if method != "__call__":
        function = getattr(function, method, None)
    if function is None:
        raise _unsupported(f"{ufunc.__name__}.{method}".removesuffix(".__call__"))
    if len(named.get("out", ())) == 1:
        named["out"] = named["out"][0]
    return function(*inputs, **named)


def _parameters_of(function: _Function) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):  # Some of those written in C have no signature.
        return {}


def _broadcast_arrays(*given: Any) -> tuple[Any, ...]:
    """Each stays where it is. matplotlib passes strings and None among the numbers."""
    shape = np.broadcast_shapes(*map(np.shape, given))
    return tuple(np.broadcast_to(it, shape) for it in given)


def _may_share_memory(a: Any, b: Any) -> bool:
    """A read-only NumPy array may be `asarray` of the other.

    NumPy's `permutation` asks, to learn whether it must copy that before it shuffles.
    """
    if any(isinstance(it, np.ndarray) and not it.flags.writeable for it in (a, b)):
        return True
    return may_share_memory(a, b)


def _copy_to_host(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_copy_to_host, value))
    return value.to_numpy() if isinstance(value, Array) else value


def _wrap_file_writer(write: _Function) -> _Function:
    """NumPy truncates the file before it converts the arrays, which may raise a deferred error."""

    @functools.wraps(write)
    def write_host_copies(*arguments: Any, **named: Any) -> Any:
        return write(*_copy_to_host(arguments), **{k: _copy_to_host(v) for k, v in named.items()})

    return write_host_copies


class _Translation:
    """Passes optional arguments by name, since NumPy has some in places where ndgpu has others."""

    def __init__(self, theirs: _Function) -> None:
        module = sys.modules.get(_MODULES.get(theirs.__module__, ""))
        self.ours: Any = getattr(module, theirs.__name__, None)
        if self.ours is None:
            raise _unsupported(f"{theirs.__module__}.{theirs.__name__}")
        if theirs is np.broadcast_arrays:
            self.ours = _broadcast_arrays
        if theirs is np.may_share_memory:
            self.ours = _may_share_memory
        if self.ours is theirs:  # It looks only at the dtype.
            self.ours = inspect.unwrap(theirs)
        if theirs in (np.save, np.savez, np.savez_compressed):
            self.ours = _wrap_file_writer(inspect.unwrap(theirs))
        self.parameters = _parameters_of(theirs)
        self.known = _parameters_of(self.ours).keys()
        placed = [it for it in self.parameters.values() if it.kind < it.KEYWORD_ONLY]
        self.names = [it.name for it in placed]
        self.leading = sum(it.default is it.empty or it.kind == it.POSITIONAL_ONLY for it in placed)
        if not placed or placed[-1].kind == inspect.Parameter.VAR_POSITIONAL:
            self.leading, self.names = sys.maxsize, []

    def _says_nothing(self, name: str, value: object) -> bool:
        default = self.parameters[name].default if name in self.parameters else ...
        if value is getattr(np, "_NoValue", None):
            return True
        return name not in self.known and (
            name == "subok" or (type(value) is type(default) and value == default)
        )

    def __call__(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if not named and len(arguments) <= self.leading:
            return self.ours(*arguments)
        named = named | dict(
            zip(self.names[self.leading :], arguments[self.leading :], strict=False)
        )
        required = self.names[len(arguments) : self.leading]
        arguments = (*arguments[: self.leading], *(named.pop(it) for it in required if it in named))
        return self.ours(
            *arguments, **{k: v for k, v in named.items() if not self._says_nothing(k, v)}
        )


_translation_of = functools.lru_cache(1024)(_Translation)


def array_function(
    self: Array,
    function: _Function,
    types: Collection[type],
    arguments: tuple[Any, ...],
    named: dict[str, Any],
) -> Any:
    if len(types) > 1 and any(_is_foreign(it, "__array_function__") for it in types):
        return NotImplemented
    call = _translation_of(function)
    if arguments and arguments[0] is self:
        return call(arguments, named)
    with device(self.device):  # It may be `like=`.
        return call(arguments, named)
