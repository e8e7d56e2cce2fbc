"""Every member of a stub must be in the loaded class, with the types that the JVM reports."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pagebind.backends.jpype.java.bridge import PYTHON_VALUES, python_name
from pagebind.backends.jpype.java.types import OBJECT, path_of
from pagebind.backends.jpype.stubs.protocols import marker
from pagebind.backends.jpype.verify.stubs import Annotation, Signature, Stub

_STATIC = 0x8
_ABSENT = object()


@dataclass(frozen=True)
class Comparison:
    differences: list[str]
    matched: int


def compare(name: str, loaded: Any, stub: Stub) -> Comparison:
    """`loaded` is JPype's class."""
    cls = loaded.class_
    if cls.getName() != name:
        return Comparison([f"the package gives {cls.getName()} for it"], 0)
    callables: dict[str | None, list[Any]] = {"__init__": list(cls.getConstructors())}
    for method in (*cls.getMethods(), *_objects_methods(cls)):
        callables.setdefault(python_name(str(method.getName())), []).append(method)
    if hasattr(loaded, "remove_"):
        callables["remove_"] = callables.pop("remove", [])
    outcomes = [*_of_functions(loaded, stub, callables), *_of_fields(loaded, stub)]
    return Comparison(list(filter(None, outcomes)), outcomes.count(""))


def _objects_methods(cls: Any) -> Sequence[Any]:
    """An interface has them too, though reflection does not list them."""
    return list(cls.forName(OBJECT).getMethods()) if cls.isInterface() else []


def _of_functions(loaded: Any, stub: Stub, callables: dict[str | None, list[Any]]) -> Iterator[str]:
    for name, signatures in stub.functions.items():
        if name not in callables:
            if not inspect.isfunction(inspect.getattr_static(loaded, name, None)):  # one that JPype adds
                yield f"{name} is in the stub, but not in the jar"
            continue
        is_static = name != "__init__" and any(each.getModifiers() & _STATIC for each in callables[name])
        for signature in signatures:
            subject = f"{name}({', '.join(signature.names)}), on line {signature.line} of the stub,"
            if not any(_is_signature_of(each, signature, name == "__init__") for each in callables[name]):
                yield f"{subject} has the types of no overload in the jar"
            elif "staticmethod" in signature.decorators and not is_static:
                yield f"{subject} is not static in the jar"
            else:
                yield ""


def _of_fields(loaded: Any, stub: Stub) -> Iterator[str]:
    fields: dict[str | None, list[Any]] = {}
    for field in loaded.class_.getFields():
        fields.setdefault(python_name(str(field.getName())), []).append(field)
    for name, annotation in stub.fields.items():
        if name in (marker(str(loaded.class_.getName())), "class_"):
            continue
        if inspect.getattr_static(loaded, name, _ABSENT) is _ABSENT:
            yield f"{name} is in the stub, but not in the jar"
        elif name in fields and not any(_is(each.getGenericType(), annotation) for each in fields[name]):
            yield f"{name} has another type in the jar"
        else:
            yield ""


def _is_signature_of(member: Any, signature: Signature, is_constructor: bool) -> bool:
    types = list(member.getParameterTypes())
    if len(types) != len(signature.params) or (signature.starred and not member.isVarArgs()):
        return False
    member = member if is_constructor else _as_written(member)
    generic = list(member.getGenericParameterTypes())
    types[len(types) - len(generic) :] = generic  # which lack an inner class's outer object
    if signature.starred:
        types[-1] = _element(types[-1])
    returns = is_constructor or _is(member.getGenericReturnType(), signature.returns)
    return returns and all(map(_is, types, signature.params))


def _as_written(method: Any) -> Any:
    """The compiler repeats a hidden base's method in each public subclass, without its generic types."""
    base = method.getDeclaringClass().getSuperclass()
    if method.isBridge() and base is not None:
        for other in base.getMethods():
            if other.getName() == method.getName() and list(other.getParameterTypes()) == list(
                method.getParameterTypes()
            ):
                return _as_written(other)
    return method


def _element(type_: Any) -> Any:
    if hasattr(type_, "getGenericComponentType"):
        return type_.getGenericComponentType()
    return type_.getComponentType() if hasattr(type_, "getComponentType") else None


def _is(type_: Any, annotation: Annotation) -> bool:
    """Whether a `java.lang.reflect.Type` is among the annotation's choices, type arguments aside."""
    choices = annotation.choices
    if (element := _element(type_)) is not None:
        inner = choices.get("Array") or choices.get("ArrayLike")
        return inner is not None and _is(element, inner)
    if hasattr(type_, "getBounds"):
        return True  # a subclass may have given the variable any value
    name = str((type_.getRawType() if hasattr(type_, "getRawType") else type_).getName())
    if name == OBJECT:
        return "Any" in choices or "Value" in choices
    return not choices.keys().isdisjoint([PYTHON_VALUES.get(name), "_".join(path_of(name)), marker(name)[1:]])
