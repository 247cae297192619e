"""Finds the Python state that a captured function can read, and makes a guard for each part.

The search starts at the function and its arguments, and follows the names in their bytecode: an
object's attribute is followed if any reachable code has its name. The bindings test the guards
before each replay, and after each recording to see whether the function changed anything.
"""

import array
import datetime
import functools
import inspect
import io
import os
import pickle
import random
import sys
import threading
import time
import weakref
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from types import (
    BuiltinFunctionType,
    CellType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

import numpy as np

from ndgpu._capture_bytecode import Uses, find_names
from ndgpu._core import Array

MAX_GUARDED_BYTES = 4 << 20
"""A larger host array would take longer to compare than the function takes to run."""

_MISSING = object()
_HEAP_TYPE_FLAG = 1 << 9
_IMMUTABLE_TYPES = (int, float, complex, str, bytes, range, type(None), np.generic, Array)
_LIBRARY_PACKAGES = sys.stdlib_module_names | {"ndgpu", "numpy", "ml_dtypes"}
_CONSTRUCTORS = {"__init__", "__new__", "__post_init__"}
_REFLECTION_NAMES = {
    "__dict__", "vars", "getattr", "globals", "asdict", "astuple", "fields", "attrgetter",
}  # fmt: skip
_HOST_GENERATOR_TYPES = (
    random.Random, np.random.RandomState, np.random.Generator, np.random.BitGenerator,
)  # fmt: skip
_VOLATILE_FUNCTIONS = {
    time.time, time.time_ns, time.monotonic, time.monotonic_ns, time.perf_counter,
    time.perf_counter_ns, time.process_time, os.urandom,
}  # fmt: skip


class Guard(NamedTuple):
    """It holds while `read(*arguments)` gives `expected`."""

    read: Callable[..., Any]
    arguments: tuple[Any, ...]
    expected: Any
    name: str


def _get_package(module_name: object) -> str:
    return str(module_name).partition(".")[0]


def _is_library(module_name: object) -> bool:
    """Whether a module's code is taken to depend on nothing but its arguments."""
    if _get_package(module_name) not in _LIBRARY_PACKAGES:
        return False
    # A user's module may have the name of one in the standard library.
    path = getattr(sys.modules.get(str(module_name)), "__file__", None)
    return (
        _get_package(module_name) not in sys.stdlib_module_names
        or path is None
        or path.startswith(os.path.dirname(os.__file__))
    )


def _is_library_class(kind: type) -> bool:
    """A class that `exec` or a factory makes can have a library's module as its own."""
    if not _is_library(kind.__module__):
        return False
    is_exported = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
    return is_exported or not kind.__flags__ & _HEAP_TYPE_FLAG


def _read_cell(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _MISSING


def _read_items(mapping: Mapping[Any, Any]) -> tuple[Any, ...]:
    return (*mapping, *mapping.values())


def _is_host_array(value: object) -> bool:
    is_table = _get_package(type(value).__module__) == "pandas" and hasattr(value, "__array__")
    return is_table or isinstance(value, np.ndarray | bytearray | memoryview | array.array)


def _read_host_array(value: Any) -> tuple[Any, ...]:
    host = np.asarray(value)
    return host.shape, host.dtype.str, host.tobytes()


def _is_write_only(uses: set[str], value: object) -> bool:
    """Whether code only counts or logs in `value`, which then cannot affect its results."""
    if type(value) is int:
        return uses - {"store"} == {"increment"}
    if uses == {"increment item"} and isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return all(type(item) is int for item in items)
    return uses == {"append"} and type(value) is list


class ReachableState:
    """The guards for one call of `function`. Make it before the call."""

    def __init__(self, function: object, arguments: Iterable[object]) -> None:
        self.guards: list[Guard] = []
        self.generator_guards: list[Guard] = []
        """Only for after the recording: a draw by other code does not concern the function."""
        self.unguardable_cause = ""
        self._objects: dict[int, object] = {}
        self._guarded: set[tuple[int, object]] = set()
        self._attribute_names: Uses = {}
        self._uses_reflection = False
        self._attribute_owners: list[tuple[object, str]] = []
        self._own_package = ""
        self._pending = [(it, "an argument") for it in arguments]
        self._pending.append((function, "the function"))
        while self._pending:
            while self._pending:
                self._visit(*self._pending.pop())
            for owner, name in self._attribute_owners:
                self._visit_attributes(owner, name)
        self.object_ids = set(self._objects)

    def _add_guard(self, name: str, read: Callable[..., Any], *arguments: Any) -> Any:
        self.guards.append(Guard(read, arguments, read(*arguments), name))
        return self.guards[-1].expected

    def _follow(self, value: object, name: str) -> None:
        if not isinstance(value, _IMMUTABLE_TYPES) and id(value) not in self._objects:
            self._pending.append((value, name))

    def _is_new(self, owner: object, key: object) -> bool:
        is_new = (id(owner), key) not in self._guarded
        self._guarded.add((id(owner), key))
        return is_new

    def _guard_item(self, namespace: dict[str, Any], key: str, name: str) -> None:
        if self._is_new(namespace, key):
            self._follow(self._add_guard(name, namespace.get, key, _MISSING), name)

    def _visit(self, value: Any, name: str) -> None:
        if id(value) in self._objects or isinstance(value, _IMMUTABLE_TYPES):
            return
        self._objects[id(value)] = value
        if isinstance(value, FunctionType):
            self._visit_function(value)
        elif isinstance(value, _HOST_GENERATOR_TYPES):
            self._visit_generator(value, name)
        elif _is_host_array(value):
            self._visit_host_array(value, name)
        elif isinstance(value, Iterator) and _is_library(type(value).__module__):
            if not isinstance(value, io.IOBase):
                self.unguardable_cause = f"it uses the iterator {name}"
        else:
            self._visit_parts(value, name)
            self._attribute_owners.append((value, name))

    def _visit_generator(self, generator: object, name: str) -> None:
        if isinstance(generator, random.SystemRandom):
            self.unguardable_cause = f"it draws from {name}"
        else:
            state, name = pickle.dumps(generator), f"the state of the host's generator {name}"
            self.generator_guards.append(Guard(pickle.dumps, (generator,), state, name))

    def _visit_host_array(self, value: Any, name: str) -> None:
        if (byte_count := np.asarray(value).nbytes) > MAX_GUARDED_BYTES:
            self.unguardable_cause = (
                f"it uses {name}, a host array of {byte_count} bytes; convert that with asarray"
            )
        else:
            self._add_guard(name, _read_host_array, value)

    def _visit_parts(self, value: Any, name: str) -> None:
        """Those that are reached other than as attributes."""
        parts: Iterable[object] = ()
        if isinstance(value, dict | MappingProxyType):
            parts = self._add_guard(f"an item of {name}", _read_items, value)
        elif isinstance(value, list | set | deque):
            parts = self._add_guard(f"an item of {name}", tuple, value)
        elif isinstance(value, tuple | frozenset):
            parts = value
        elif isinstance(value, ContextVar):
            parts = [self._add_guard(name, value.get, _MISSING)]
        elif isinstance(value, weakref.ref):
            parts = [value()]
        elif isinstance(value, MethodType):
            self._follow(value.__self__, "self")
            parts = [value.__func__]
        elif isinstance(value, BuiltinFunctionType):
            if isinstance(value.__self__, ModuleType) and value in _VOLATILE_FUNCTIONS:
                self.unguardable_cause = f"it calls {name}"
            parts = [] if isinstance(value.__self__, ModuleType) else [value.__self__]
        elif isinstance(value, functools.partial | functools.partialmethod):
            parts = [value.func, *value.args, *value.keywords.values()]
        elif isinstance(value, functools.cached_property):
            parts = [value.func]
        elif isinstance(value, property):
            parts = [value.fget, value.fset]
        elif isinstance(value, staticmethod | classmethod):
            parts = [value.__func__]
        for part in parts:
            self._follow(part, name)

    def _visit_function(self, function: FunctionType) -> None:
        module_name = function.__globals__.get("__name__")
        names = find_names(function.__code__)
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            value = _read_cell(cell)
            if _is_library(module_name):  # It may be a decorator's wrapper.
                self._follow(value if callable(value) else None, name)
            elif not _is_write_only(names.closure_variables.get(name, set()), value):
                if value is _MISSING:
                    self._add_guard(name, _read_cell, cell)
                else:
                    self._follow(self._add_guard(name, getattr, cell, "cell_contents"), name)
        if _is_library(module_name):
            return
        self._own_package = self._own_package or _get_package(module_name)
        for name, uses in names.attributes.items():
            self._attribute_names.setdefault(name, set()).update(uses)
        self._uses_reflection |= not _REFLECTION_NAMES.isdisjoint(names.globals | names.attributes)
        self._attribute_owners.append((function, function.__name__))
        for default in [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]:
            self._follow(default, f"a default of {function.__name__}")
        is_installed = "-packages" in os.path.dirname(function.__code__.co_filename)
        if is_installed and _get_package(module_name) != self._own_package:
            return  # Its globals would lead through the whole of another package.
        for name, uses in names.globals.items():
            if not _is_write_only(uses, function.__globals__.get(name)):
                self._guard_item(function.__globals__, name, name)
        if "globals" in names.globals:
            for name in names.attributes:
                self._guard_item(function.__globals__, name, name)
        for name in names.modules:
            self._follow(sys.modules.get(name), name)
            self._follow(sys.modules.get(_get_package(name)), name)

    def _visit_attributes(self, owner: Any, name: str) -> None:
        """It is called again whenever there may be more attribute names."""
        if isinstance(owner, type):
            self._visit_class(owner, owner, name)
            return
        self._visit_class(type(owner), owner, name)
        try:
            namespace = object.__getattribute__(owner, "__dict__")
        except AttributeError:
            namespace = {}
        keys = self._attribute_names.keys() & namespace.keys()
        if isinstance(owner, ModuleType):
            for key in keys:
                if not _is_library(owner.__name__):
                    self._guard_item(namespace, key, f"{name}.{key}")
                elif namespace[key] is not sys.modules:
                    self._follow(namespace[key], f"{name}.{key}")
        elif isinstance(owner, threading.local):
            for key in self._attribute_names:
                if self._is_new(owner, key) and not key.startswith("__"):
                    self._follow(self._add_guard(f"{name}.{key}", getattr, owner, key, None), name)
        elif isinstance(owner, FunctionType):
            for key in keys:
                if not _is_write_only(self._attribute_names[key], namespace[key]):
                    self._guard_item(namespace, key, f"{name}.{key}")
        else:
            is_namespace = isinstance(owner, SimpleNamespace | Namespace)
            is_data = is_namespace or not _is_library_class(type(owner))
            if (self._uses_reflection and is_data) or isinstance(owner, Mapping | Sequence):
                keys = set(namespace)
            for key in keys | ({"__wrapped__"} & namespace.keys()):
                self._guard_item(namespace, key, f"{name}.{key}")
            if is_data and hasattr(owner, "__dict__") and self._is_new(namespace, len):
                self._add_guard(f"the set of attributes of {name}", len, namespace)

    def _visit_class(self, kind: type, owner: object, name: str) -> None:
        """`owner` is the class or an instance of it."""
        for base in kind.__mro__:
            if _is_library_class(base):
                if base is datetime.datetime and owner is kind and "now" in self._attribute_names:
                    self.unguardable_cause = f"it calls {name}.now"
                continue
            for key, member in vars(base).items():
                is_operator = key.startswith("__") and isinstance(member, FunctionType)
                if isinstance(member, MemberDescriptorType):
                    is_used = self._uses_reflection or key in self._attribute_names
                    if is_used and owner is not kind and self._is_new(owner, key):
                        value = self._add_guard(f"{name}.{key}", getattr, owner, key, _MISSING)
                        self._follow(value, f"{name}.{key}")
                elif is_operator:
                    if owner is kind or key not in _CONSTRUCTORS:
                        self._follow(member, key)
                elif key in self._attribute_names and not key.startswith("__"):
                    self._guard_class_member(kind, base, key)

    def _guard_class_member(self, kind: type, base: type, key: str) -> None:
        member, name = vars(base)[key], f"{base.__name__}.{key}"
        self._follow(member, name)
        # `getattr` also sees a later override, but would run the code of an unknown descriptor.
        is_plain = isinstance(member, FunctionType | property) or not hasattr(member, "__get__")
        if is_plain and inspect.getattr_static(kind, key) is member:
            if self._is_new(kind, key):
                self._add_guard(name, getattr, kind, key)
        elif self._is_new(base, key):
            self._add_guard(name, vars(base).get, key)
