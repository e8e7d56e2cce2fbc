"""Every member on a page must be in the stubs as the page has it, or be listed in `REPORT.md`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from pagebind.backends.jpype.java.bridge import PYTHON_VALUES, python_name
from pagebind.backends.jpype.java.resolve import NULLABLE
from pagebind.backends.jpype.java.selection import label_of
from pagebind.backends.jpype.java.types import PRIMITIVES
from pagebind.backends.jpype.layout import identifier
from pagebind.backends.jpype.verify.stubs import Annotation, Signature, Stub
from pagebind.model.declarations import Annotated, Class, Field, Method, Type


def left_out(folder: Path) -> dict[str, set[str]]:
    """By class, the members that the report lists. A class with none is left out whole."""
    listed: dict[str, set[str]] = {}
    for section in (folder / "REPORT.md").read_text(encoding="utf-8").split("\n## Left out")[1:]:
        for line in re.findall(r"^- (`.*)", section, re.MULTILINE):
            cls, *members = re.findall(r"`([^`]+)`", line)
            listed.setdefault(cls, set()).update(members)
    return listed


def members_of(cls: Class) -> tuple[Field | Method, ...]:
    return (*cls.constants, *cls.fields, *cls.constructors, *cls.methods)


def differences(cls: Class, stub: Stub, omitted: set[str]) -> Iterator[str]:
    if cls.deprecated != stub.deprecated:
        yield "the page and the stub differ on whether it is deprecated"
    for member in members_of(cls):
        if label_of(member) not in omitted:
            fault = _of_field(member, stub) if isinstance(member, Field) else _of_method(member, stub)
            if fault:
                yield f"{label_of(member)} {fault}"


def _of_field(field: Field, stub: Stub) -> str | None:
    annotation = stub.fields.get(python_name(field.name) or "")
    if annotation is None:
        return "is on the page, but neither in the stub nor in REPORT.md"
    return None if _keeps_null(field, field.type, annotation) else "may be null, and the stub does not say so"


def _of_method(method: Method, stub: Stub) -> str | None:
    key = (python_name(method.name) or "") if method.returns else "__init__"
    # On a list, JPype keeps `remove` for Python's.
    overloads = stub.functions.get("remove_" if key == "remove" and "remove_" in stub.functions else key, [])
    named = [each for each in overloads if _has_parameters(method, each) and _has_types(method, each)]
    if not named:
        return "is on the page, but neither in the stub with these parameters nor in REPORT.md"
    if not any(_agrees(method, each) for each in named):
        return "is static, deprecated or nullable on the page, and the stub differs"
    return None


def _has_parameters(method: Method, signature: Signature) -> bool:
    names = signature.names
    if method.returns is None and names[:1] == ("outer",) and len(names) > len(method.params):
        names = names[1:]
    return len(names) == len(method.params) and all(
        re.fullmatch(rf"{identifier(param.name)}_?\d*", name) and (param.type.varargs or not starred)
        for param, name, starred in zip(method.params, names, _stars(signature, len(names)), strict=True)
    )


def _has_types(method: Method, signature: Signature) -> bool:
    """Enough to tell overloads apart. Reflection checks the types in full."""
    annotations = signature.params[len(signature.params) - len(method.params) :]
    return all(
        _has_type(param.type, param.type.dimensions + (param.type.varargs and not signature.starred), each)
        for param, each in zip(method.params, annotations, strict=True)
    )


def _has_type(type_: Type, dimensions: int, annotation: Annotation) -> bool:
    if dimensions:
        element = annotation.choices.get("ArrayLike")
        return element is not None and _has_type(type_, dimensions - 1, element)
    if value := PYTHON_VALUES.get(f"{type_.package}.{type_.name}" if type_.package else type_.name):
        return value in annotation.choices
    if type_.package is None or type_.name == "Object":
        return True  # a variable, or a name that only the generator resolved
    return any(choice.endswith(identifier(type_.name.rpartition(".")[2])) for choice in annotation.choices)


def _stars(signature: Signature, count: int) -> list[bool]:
    return [signature.starred and number == count - 1 for number in range(count)]


def _agrees(method: Method, signature: Signature) -> bool:
    annotations = signature.params[len(signature.params) - len(method.params) :]
    return (
        method.deprecated == ("deprecated" in signature.decorators)
        and (not method.static or "staticmethod" in signature.decorators)
        and (method.returns is None or _keeps_null(method, method.returns, signature.returns))
        and all(
            _keeps_null(param, param.type, each)
            for param, each in zip(method.params, annotations, strict=True)
        )
    )


def _keeps_null(declared: Annotated, type_: Type, annotation: Annotation) -> bool:
    is_nullable = type_.erasure not in PRIMITIVES and any(map(declared.annotation, NULLABLE))
    return not is_nullable or not annotation.choices.keys().isdisjoint(("None", "Value"))
