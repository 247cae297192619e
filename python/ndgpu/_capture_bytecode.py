"""Finds the globals, closure variables and attributes that a function's bytecode names."""

import dis
import functools
from dataclasses import dataclass, field
from types import CodeType

_STACK_OPERATIONS = {"COPY", "SWAP", "DUP_TOP", "DUP_TOP_TWO", "EXTENDED_ARG", "PUSH_NULL"}
_ATTRIBUTE_OPERATIONS = {
    "LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "STORE_ATTR", "DELETE_ATTR", "IMPORT_FROM",
}  # fmt: skip

Uses = dict[str, set[str]]
"""For each name, how it is used: "increment", "increment item", "append", "store" or "read"."""


@dataclass
class CodeNames:
    globals: Uses = field(default_factory=dict)
    closure_variables: Uses = field(default_factory=dict)
    attributes: Uses = field(default_factory=dict)
    """With the string constants that `getattr` may be given."""
    modules: set[str] = field(default_factory=set)


def _describe_instruction(instruction: dis.Instruction) -> str:
    """A spelling that is the same in every version of Python."""
    name = instruction.opname
    if name in ("LOAD_CONST", "LOAD_SMALL_INT"):
        return "constant"
    if name == "BINARY_OP":
        return instruction.argrepr
    if name in _ATTRIBUTE_OPERATIONS:
        return f".{instruction.argval}"
    return {"INPLACE_ADD": "+=", "BINARY_SUBSCR": "[]"}.get(name, name)


def _classify_use(instruction: dis.Instruction, following: list[str]) -> str:
    if instruction.opname.startswith("STORE"):
        return "store"
    if following[:2] == ["constant", "+="]:
        return "increment"
    if following[:4] == ["constant", "[]", "constant", "+="]:
        return "increment item"
    return "append" if following[:1] == [".append"] else "read"


def _add_names(code: CodeType, names: CodeNames) -> None:
    instructions = [it for it in dis.get_instructions(code) if it.opname not in _STACK_OPERATIONS]
    spellings = list(map(_describe_instruction, instructions))
    for index, instruction in enumerate(instructions):
        operation = instruction.opname
        if operation.endswith(("_GLOBAL", "LOAD_NAME")):
            uses = names.globals
        elif operation.endswith("DEREF"):
            uses = names.closure_variables
        elif operation in _ATTRIBUTE_OPERATIONS:
            uses = names.attributes
        else:
            if operation == "IMPORT_NAME":
                names.modules.add(instruction.argval)
            continue
        use = _classify_use(instruction, spellings[index + 1 : index + 5])
        uses.setdefault(instruction.argval, set()).add(use)
    constants = list(code.co_consts)
    for constant in constants:
        if isinstance(constant, CodeType):
            _add_names(constant, names)
        elif isinstance(constant, tuple):
            constants += constant
        elif isinstance(constant, str) and constant.isidentifier():
            names.attributes.setdefault(constant, set()).add("read")


@functools.lru_cache(4096)
def find_names(code: CodeType) -> CodeNames:
    """The names in `code` and in the functions that it defines."""
    names = CodeNames()
    _add_names(code, names)
    return names
