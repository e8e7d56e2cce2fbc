"""Java's primitive types, and the base of every other type that is not a Pointer class."""

from __future__ import annotations

import struct
import sys
from typing import Any

from .memory import Block
from .overloads import CONVERTED, EXACT, expected


class PlainType:
    """A type whose values Python already has."""

    def __init__(self, label: str) -> None:
        self.label = label

    def _label(self) -> str:
        return self.label

    def _plain(self, value: Any) -> Any:
        return value

    def _cost(self, value: Any) -> int:
        return EXACT

    def _wrap(self, plain: Any) -> Any:
        return plain

    def _reference(self, cell: Block) -> Any:
        return self._wrap(cell.cells[0])


class Scalar(PlainType):
    """A number or a flag. `code` is its `struct` format."""

    def __init__(self, label: str, code: str) -> None:
        super().__init__(label)
        self.code = code
        self.size = struct.calcsize(code)


def is_numpy(value: object, name: str) -> bool:
    """Whether `value` is of NumPy's type `name`. None is, in a program that has not imported NumPy."""
    return isinstance(value, getattr(sys.modules.get("numpy"), name, ()))


def is_integer(value: object) -> bool:
    return type(value) is not bool if isinstance(value, int) else is_numpy(value, "integer")


class _Boolean(Scalar):
    def _plain(self, value: Any) -> bool:
        if not (isinstance(value, bool) or is_numpy(value, "bool_")):
            raise expected("True or False", value)
        return bool(value)


class Integer(Scalar):
    def _plain(self, value: Any) -> int:
        if not is_integer(value):
            raise expected("an integer", value)
        bound = 1 << (8 * self.size - 1)
        if not -bound <= int(value) < bound:
            raise ValueError(f"expected an integer that fits in {8 * self.size} bits, got {value}")
        return int(value)

    def _cost(self, value: Any) -> int:
        return EXACT if self.size == 8 else CONVERTED


class _Real(Scalar):
    def _plain(self, value: Any) -> float:
        if not (isinstance(value, float) or is_integer(value) or is_numpy(value, "floating")):
            raise expected("a number", value)
        try:
            return float(value)
        except OverflowError:
            raise ValueError("expected a number that fits in a double") from None

    def _wrap(self, plain: Any) -> float:
        return float(plain)

    def _cost(self, value: Any) -> int:
        return CONVERTED if is_integer(value) or self.size < 8 else EXACT


BOOLEAN: Scalar = _Boolean("boolean", "?")
BYTE: Scalar = Integer("byte", "b")
SHORT: Scalar = Integer("short", "h")
INT: Scalar = Integer("int", "i")
LONG: Scalar = Integer("long", "q")
FLOAT: Scalar = _Real("float", "f")
DOUBLE: Scalar = _Real("double", "d")
