"""Loads a package's modules and extensions when one of their names is first used."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from types import ModuleType
from typing import Any

_LIBRARY = "_calls.abi3.so"
_PREFIX = "pagebind_"


def exports(
    namespace: dict[str, Any], homes: Mapping[str, str], computed: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__` for the package whose globals are `namespace`.

    `homes` has, for each module, the names that it defines, separated by spaces. `computed` has in the same way
    the constants that C works out at run time: each is a function there, called whenever the name is read.
    """
    package = namespace["__name__"]
    home_of, getter_of = (
        {name: module for module, names in table.items() for name in names.split()}
        for table in (homes, computed)
    )

    def find(name: str) -> Any:
        if name in getter_of:
            return getattr(import_module(getter_of[name], package), name)()
        if name in home_of:
            namespace[name] = value = getattr(import_module(home_of[name], package), name)
            return value
        if name == "__all__":
            return names()
        raise AttributeError(
            f"module {package!r} has no attribute {name!r}; its REPORT.md lists what is left out"
        )

    def names() -> list[str]:
        return sorted([*home_of, *getter_of])

    return find, names


@cache
def functions(subpackage: str, part: str) -> Any:
    """The functions of one part of the library, in a module, where Python finds them faster than in cffi's `lib`."""
    module = ModuleType(part)
    named = vars(_extension(subpackage.rpartition(".")[0], part).lib).items()
    vars(module).update({name.removeprefix(_PREFIX): function for name, function in named})
    return module


def shapes(module: str) -> Any:
    """The FFI that knows the structs which function pointers pass by value, for the package's `_types`."""
    return _extension(module.rpartition(".")[0], "_shapes").ffi


def _extension(package: str, part: str) -> ModuleType:
    """One library holds all of a package's extension modules."""
    name, path = f"{package}.{part}", os.path.join(sys.modules[package].__path__[0], _LIBRARY)
    if not os.path.exists(path):
        raise ImportError(f"{package} is not built: run `pagebind generate` without --no-build")
    loader = ExtensionFileLoader(name, path)
    return loader.create_module(ModuleSpec(name, loader, origin=path))
