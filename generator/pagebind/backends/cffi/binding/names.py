"""Names in Python: the pages' own, with a trailing underscore where that one is taken."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable
from enum import IntEnum
from importlib import import_module

from pagebind.classify.presets import NUMBER_POINTERS

RUNTIME_CLASSES = tuple(
    sorted(("FunctionPointer", "Pointer", "PointerPointer", "PointerScope", *NUMBER_POINTERS))
)

# What the generated modules themselves refer to.
_ALIASES = ("_c", "_t", "_lib", "_failures", "_result", "_shapes")
_IN_ANNOTATIONS = (
    "Any",
    "Callable",
    "Final",
    "TypeAlias",
    "object",
    "bool",
    "complex",
    "float",
    "int",
    "str",
)
_IN_BODIES = ("bytes", "list", "type")
_MODULES = ("_calls", "_constants", "_functions", "_types", "annotations", "require_abi")


class Scope:
    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {*keyword.kwlist, *_ALIASES, *taken}

    def claim(self, wanted: str) -> str:
        name = re.sub(r"\W|^(?=\d)", "_", wanted, flags=re.ASCII)
        if re.fullmatch(r"__\w*[^_]__", name):
            name += "_"  # Python has a meaning of its own for some of these
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def package_scope() -> Scope:
    return Scope((*RUNTIME_CLASSES, *_IN_ANNOTATIONS, *_IN_BODIES, *_MODULES))


def parameter_scope() -> Scope:
    return Scope(("self",))


def struct_scope(holds_numbers: bool) -> Scope:
    runtime = import_module("pagebind_runtime.javacpp.c")
    base = runtime.Numbers if holds_numbers else runtime.Struct
    return Scope((*dir(base), "_numbers", "Any", "Callable", "bool", "float", "int"))


def enum_scope() -> Scope:
    return Scope(
        (
            "intern",
            "mro",
            "name",
            "value",
            *(name for name in dir(IntEnum) if not name.startswith("_")),
            "bit_length",
            "conjugate",
        )
    )
