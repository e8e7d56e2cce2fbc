"""Plans the C++ files of the shim, and the module that loads it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pagebind.backends.libtorch.surface import Bound, Call, Surface
from pagebind.model.api import Api, Value
from pagebind.model.plan import PlannedFile

FOLDER = "_shim"
_COPIED = Path(__file__).with_name("copied")
# Each unit spends half a minute on libtorch's headers, so a second one pays only for this many classes.
_CLASSES_FOR_TWO_UNITS = 80

_SCALARS = {"bool": "bool", "string": "std::string", "tensor": "torch::Tensor", "enum": "torch::ScalarType"}


@dataclass(frozen=True)
class Argument:
    owned: str
    view: str
    """The type to pass, if it only refers to the `owned` value."""


@dataclass(frozen=True)
class Function:
    name: str
    callee: str
    """Empty for a constructor."""
    arguments: tuple[Argument, ...]
    takes_self: bool
    is_void: bool


@dataclass(frozen=True)
class ShimClass:
    name: str
    cpp: str
    fields: tuple[str, ...]
    is_options: bool = False
    functions: tuple[Function, ...] = ()


def shim_files(api: Api, surface: Surface) -> Iterator[PlannedFile]:
    options, modules = ([_class(bound, api) for bound in kind] for kind in (surface.options, surface.modules))
    returned = {
        call.member.returns.cls for bound in surface.modules for call in bound.methods if call.member.returns
    }
    structs = [
        ShimClass(cls.identifier, cls.cpp_name, tuple(field.name for field in cls.fields))
        for cls in api.of_kind("struct")
        if cls.key in returned
    ]
    yield PlannedFile("_library.py", source=_COPIED / "_library.py")
    for header in ("interface.h", "values.h", "core.h"):
        yield PlannedFile(f"{FOLDER}/{header}", source=_COPIED / header)
    yield PlannedFile(
        f"{FOLDER}/classes.h", "libtorch/classes.h.j2", {"options": options, "structs": structs}
    )
    units = [[*options, *modules]]
    if len(units[0]) >= _CLASSES_FOR_TWO_UNITS:
        share = len(modules) // 4  # the first unit also has the core and the options
        units = [[*options, *modules[:share]], modules[share:]]
    for number, classes in enumerate(units):
        context = {"classes": classes, "has_core": number == 0}
        yield PlannedFile(f"{FOLDER}/unit{number}.cpp", "libtorch/unit.cpp.j2", context)


def _class(bound: Bound, api: Api) -> ShimClass:
    cls = bound.cls
    functions = tuple(_function(call, api) for call in (*bound.constructors, *bound.methods))
    fields = tuple(field.name for field in bound.fields)
    return ShimClass(cls.identifier, cls.cpp_name, fields, cls.kind == "options", functions)


def _function(call: Call, api: Api) -> Function:
    member = call.member
    return Function(
        name=call.name,
        callee=api.normalise(member.cpp_name) if member.returns else "",
        arguments=tuple(_argument(param.value) for param in call.params),
        takes_self=bool(member.returns) and not member.static,
        is_void=bool(member.returns and member.returns.form == "void"),
    )


def _argument(value: Value) -> Argument:
    return Argument(_owned(value), str(value.cpp) if "torch::ArrayRef<" in str(value.cpp) else "")


def _owned(value: Value) -> str:
    """A type that holds the value. It is spelled from the value's shape, as a cast may name a private alias."""
    items = ", ".join(map(_owned, value.items))
    if value.form == "array":
        (item,) = value.items
        if item.form == "optional":
            return f"torch::ExpandingArrayWithOptionalElem<{value.length}, {_owned(item.items[0])}>"
        return f"torch::ExpandingArray<{value.length}, {items}>"
    if value.form == "tuple" and value.cpp and value.cpp.name == "std::pair":
        return f"std::pair<{items}>"
    if value.form in ("vector", "optional", "tuple", "variant"):
        return f"std::{value.form}<{items}>"
    return _SCALARS.get(value.form) or str(value.cpp)
