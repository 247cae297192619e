"""Dask's `sizeof` entry point. It lies outside the package, so that Dask does not import that."""

from importlib import import_module
from typing import Any


def register(sizeof: Any) -> None:
    sizeof.register_lazy("ndgpu", lambda: import_module("ndgpu.dask"))
