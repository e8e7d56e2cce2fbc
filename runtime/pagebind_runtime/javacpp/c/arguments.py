"""Structs, handles and the variable part of a call, as C takes them."""

from __future__ import annotations

from enum import IntEnum
from typing import Any, Self, TypeVar

from ..overloads import describe
from ..scalars import is_integer, is_numpy
from .buffers import buffer
from .foreign import Foreign, ffi
from .handles import Handle, checked_location

E = TypeVar("E", bound=IntEnum)

_ANY_MEMORY = buffer("void", writes=False)


class Enum(IntEnum):
    """An enum that the pages have as a Java enum."""

    def intern(self) -> Self:
        return self


def handle(value: Any, cls: type[Handle], where: str) -> int:
    """The address for a pointer to a struct."""
    return 0 if value is None else by_value(value, cls, where)


def by_value(value: Any, cls: type[Handle], where: str) -> int:
    """The address of a struct, which must be there."""
    if not isinstance(value, cls):
        raise TypeError(f"{where}: expected a {cls.__name__}, got {describe(value)}")
    address = checked_location(value, where, cls._stride())
    block = value._block
    if isinstance(block, Foreign):
        value._checked = address
    elif block.parent is None:  # a part is closed along with its parent, unawares
        block.vouch_for(value)
        value._checked = address
    return address


def member(cls: type[E], value: int) -> E | Any:
    """C lets an enum hold any number, such as a union of flags."""
    try:
        return cls(value)
    except ValueError:
        return value


def call_variadic(address: int, c_type: str, fixed: list[Any], extra: tuple[Any, ...], where: str) -> Any:
    function = ffi.cast(c_type, address)
    passed = [_promoted(value, f"{where}: args[{i}]") for i, value in enumerate(extra)]
    return function(*fixed, *passed)


def _promoted(value: Any, where: str) -> Any:
    # Each takes a slot of 64 bits, so C may read an integer as any type that holds it.
    if is_integer(value) or isinstance(value, bool):
        if not -(2**63) <= value < 2**64:
            raise OverflowError(f"{where}: {value} does not fit in 64 bits")
        return ffi.cast("long long", int(value))
    if isinstance(value, float) or is_numpy(value, "floating"):
        return ffi.cast("double", float(value))
    converted = _ANY_MEMORY(value, where)
    return ffi.from_buffer(converted) if isinstance(converted, bytes) else converted
