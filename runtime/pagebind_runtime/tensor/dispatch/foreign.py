"""Calls as the pages spell them: with JavaCPP's optionals and vectors, and with every argument by position."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..boundary import map_nested
from ..core import Tensor

_PLAIN = {
    "boolean": bool,
    "long": int,
    "double": int | float,
    "Tensor": Tensor,
    "Scalar": int | float | complex,
}


class Keywords(dict[str, Any]):
    """What an argument stands for that holds several, such as a TensorOptions."""


def is_foreign(kind: type) -> bool:
    """Such a class has `_as_argument`, which gives the Python value that an instance stands for."""
    return hasattr(kind, "_as_argument")


def _plain(value: Any) -> Any:
    return value._as_argument() if is_foreign(type(value)) else value


def _fits(java_type: str, value: Any) -> bool:
    if is_foreign(type(value)):
        return (
            any(base.__name__ == java_type for base in type(value).__mro__)
            or "Optional" not in type(value).__name__ + java_type
        )
    return isinstance(value, _PLAIN.get(java_type, object))


def respelled(
    overloads: Sequence[str], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The call in Python's terms. Where it fits one of `overloads`, what follows the first argument goes by name."""

    def plain(value: Any) -> Any:
        return _plain(value) if is_foreign(type(value)) else map_nested(_plain, value)

    values, named = list(map(plain, args)), {name: plain(value) for name, value in kwargs.items()}
    for overload in overloads:
        parameters = [parameter.split() for parameter in overload.split(", ")]
        if len(parameters) == len(args) - 1 and all(map(_fits, (kind for kind, _ in parameters), args[1:])):
            # An empty optional stands for the default.
            named |= {
                name: value
                for (_, name), value in zip(parameters, values[1:], strict=True)
                if value is not None
            }
            del values[1:]
            break
    for value in (*values, *named.values()):
        named |= value if isinstance(value, Keywords) else {}
    single = [value for value in values if not isinstance(value, Keywords)]
    return tuple(single), {name: value for name, value in named.items() if not isinstance(value, Keywords)}
