"""Takes a captured function's arguments and results apart, by pickle's `__reduce_ex__` protocol."""

import dataclasses
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import Callable
from enum import Enum
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_CONTAINER_TYPES = (
    dict, list, tuple, set, frozenset, deque, SimpleNamespace, ChainMap, UserDict, UserList,
)  # fmt: skip
_CONSTANT_TYPES = (type, FunctionType, ModuleType, Enum, np.dtype, np.generic)


def _reduce_object(value: object) -> tuple[Any, ...] | None:
    """The arguments for `join_object`, or None for a global constant."""
    reduced = value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return None
    create, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
    return create, arguments, state or None, tuple(items or ()), tuple(pairs or ())


def split_argument(value: object) -> tuple[Any, ...] | None:
    """Containers and dataclasses count by their contents. None for what counts by its identity."""
    is_record = dataclasses.is_dataclass(value) and not isinstance(value, type)
    return _reduce_object(value) if is_record or isinstance(value, _CONTAINER_TYPES) else None


def split_result(value: object) -> tuple[Any, ...] | None:
    """Each replay returns a new object like `value`. None for a constant."""
    if isinstance(value, _CONSTANT_TYPES):
        return None
    try:
        return _reduce_object(value)
    except TypeError as error:
        raise TypeError(
            f"capture: a replay cannot rebuild the function's result, a {type(value).__name__}; "
            "return arrays in containers or objects that can be copied"
        ) from error


def join_object(
    create: Callable[..., Any],
    arguments: tuple[Any, ...],
    state: Any,
    items: tuple[Any, ...],
    pairs: tuple[tuple[Any, Any], ...],
) -> Any:
    """A new object from the parts that `__reduce_ex__` gave."""
    value = create(*arguments)
    if state is not None and hasattr(type(value), "__setstate__"):
        value.__setstate__(state)
    elif state is not None:
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        if attributes:
            vars(value).update(attributes)
        for name, item in slots.items():
            object.__setattr__(value, name, item)
    for item in items:
        value.append(item)
    for key, item in pairs:
        value[key] = item
    return value
