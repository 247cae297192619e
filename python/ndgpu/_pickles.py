"""What pickles of arrays call. Stored files name it, so it keeps its name and meaning."""

from typing import Any

from ndgpu._core import Array, asarray


def array(host: Any, is_value: bool) -> Array:
    """On the default device."""
    return asarray(host)[()] if is_value else asarray(host)
