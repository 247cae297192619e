"""Lets `inspect.signature` see the parameters of the functions that are written in C++."""

import ast
import inspect
import re
from typing import Any

from ndgpu import _core


def _signature(function: Any) -> inspect.Signature | None:
    if len(function.__nb_signature__) != 1:
        return None
    # nanobind writes a backslash and a number for each default value that it lists apart.
    text, _, defaults = function.__nb_signature__[0]
    definition: Any = ast.parse(re.sub(r"\\=?(\d+)", r"defaults[\1]", text) + ": ...").body[0]
    for node in ast.walk(definition.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return inspect.signature(
        eval(f"lambda {ast.unparse(definition.args)}: 0", {"defaults": defaults})
    )


def _bound_signature(method: Any) -> inspect.Signature | None:
    whole = _signature(method)
    return whole and whole.replace(parameters=list(whole.parameters.values())[1:])


# These types are the extension's own, since it has a nanobind domain to itself.
_method: Any = _core.Array.to_device
for _example, _getter in [
    (_core.asarray, _signature),
    (_method, _signature),
    (_method.__get__(object()), _bound_signature),
]:
    _core._set_signature_of_type(type(_example), property(_getter))
