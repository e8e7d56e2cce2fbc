"""Orders overloads. A type checker takes the first that fits and JPype the closest, so narrow ones go first."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from pagebind.backends.jpype.java.hierarchy import Hierarchy
from pagebind.backends.jpype.java.types import OBJECT, Method, Ref

# Where two are one type in Python, the first is the one that JPype prefers.
_SCALARS = (
    *("boolean", "java.lang.Boolean"),
    *(
        "long",
        "int",
        "short",
        "byte",
        "java.lang.Long",
        "java.lang.Integer",
        "java.lang.Short",
        "java.lang.Byte",
    ),
    *("double", "float", "java.lang.Double", "java.lang.Float"),
    *("java.lang.String", "char", "java.lang.Character", "java.lang.Void"),
)
_SCALAR, _CLASS, _ARRAY, _ANYTHING = range(4)


def in_order(methods: Iterable[Method], hierarchy: Hierarchy) -> list[Method]:
    """A method of variable arity comes twice, since it takes an array too."""

    def width(type_: Ref) -> tuple[int, ...]:
        if type_.kind == "array":
            return _ARRAY, *width(type_.arguments[0])
        if type_.erasure in _SCALARS:
            return _SCALAR, _SCALARS.index(type_.erasure)
        if type_.erasure == OBJECT or type_.kind == "python":
            return _ANYTHING, type_.kind == "method variable"
        return _CLASS, -hierarchy.depth(type_.erasure)

    def key(method: Method) -> tuple[object, ...]:
        count = -len(method.params) if method.varargs else len(method.params)
        return method.varargs, count, [width(param.type) for param in method.params], method.deprecated

    listed = list(methods)
    return sorted([*listed, *(replace(each, varargs=False) for each in listed if each.varargs)], key=key)
