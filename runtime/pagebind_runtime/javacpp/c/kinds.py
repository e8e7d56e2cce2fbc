"""C's types at run time, for fields, variables and function pointers. Functions have their conversions spelled out.

`read` and `write` take the address of a value within `block`. `to_c` gives what cffi takes, and what keeps it valid.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from functools import partial
from typing import Any, Protocol, TypeVar

from ..memory import WORD, Block
from ..overloads import describe
from ..pointer import Pointer
from ..primitives import BytePointer
from .addresses import PointerPointer, array_address, fill, load, pinned, pointers, store
from .arguments import by_value, handle, member
from .buffers import buffer, copy_back
from .callbacks import Afterwards, FunctionPointer, as_function_pointer, callback
from .foreign import address_of, ffi, held_in, memory_at, pointer, root_of, string, text
from .handles import Handle, checked_location, copy_holds, location, new

P = TypeVar("P", bound=Pointer)


class Kind(Protocol):
    size: int

    def read(self, block: Block, place: int) -> Any: ...
    def write(self, block: Block, place: int, value: Any, where: str) -> None: ...


class Number:
    """`shown` is the page's type, where that is a flag or an enum."""

    def __init__(self, c_type: str, shown: type[bool] | type[IntEnum] | None = None) -> None:
        self.size: int = ffi.sizeof(c_type)
        self.cell_type = ffi.typeof(f"{c_type} *")
        self.from_c: Callable[[Any], Any] = float if c_type == "long double" else lambda raw: raw
        if shown is not None:
            self.from_c = partial(member, shown) if issubclass(shown, IntEnum) else bool

    def to_c(self, value: Any, where: str) -> tuple[Any, None]:
        try:
            return ffi.new(self.cell_type, _not_none(value))[0], None
        except (TypeError, OverflowError) as error:
            raise type(error)(f"{where}: {error}") from None

    def read(self, block: Block, place: int) -> Any:
        return self.from_c(ffi.cast(self.cell_type, place)[0])

    def write(self, block: Block, place: int, value: Any, where: str) -> None:
        ffi.cast(self.cell_type, place)[0] = self.to_c(value, where)[0]


def _not_none(value: object) -> object:
    if value is None:
        raise TypeError("expected a number, got None")
    return value


class Bits:
    """A bit field: `width` bits, from bit `shift` of the byte at its place on."""

    def __init__(self, number: Number, shift: int, width: int, *, signed: bool) -> None:
        self.size = -(-(shift + width) // 8)
        self.number, self.shift, self.width = number, shift, width
        self.lowest = -(1 << (width - 1)) if signed else 0

    def read(self, block: Block, place: int) -> Any:
        bits = int.from_bytes(memory_at(place, self.size), "little") >> self.shift
        return self.number.from_c((bits - self.lowest) % (1 << self.width) + self.lowest)

    def write(self, block: Block, place: int, value: Any, where: str) -> None:
        number, memory = int(self.number.to_c(value, where)[0]), memory_at(place, self.size)
        if not 0 <= number - self.lowest < 1 << self.width:
            raise OverflowError(f"{where}: {number} does not fit in {self.width} bits")
        mask = ((1 << self.width) - 1) << self.shift
        bits = int.from_bytes(memory, "little") & ~mask | (number << self.shift) & mask
        memory[:] = bits.to_bytes(self.size, "little")


class _Address:
    size = WORD

    def __init__(self, cls: type[Pointer]) -> None:
        self.cls = cls

    def from_c(self, raw: int) -> Any:
        return pointer(self.cls, raw)

    def stored(self, value: Any, where: str) -> tuple[int, object]:
        raise NotImplementedError

    def to_c(self, value: Any, where: str) -> tuple[int, object]:
        return self.stored(value, where)

    def read(self, block: Block, place: int) -> Any:
        return load(block, place, self.cls)

    def write(self, block: Block, place: int, value: Any, where: str) -> None:
        store(block, place, *self.stored(value, where))


class Data(_Address):
    """A pointer to numbers or to anything, which is read as a `cls`."""

    def __init__(self, cls: type[Pointer], element: str, *, writes: bool, takes_text: bool = False) -> None:
        super().__init__(cls)
        self.convert, self.writes = buffer(element, writes=writes, takes_text=takes_text), writes

    def from_c(self, raw: int) -> Any:
        return text(raw) if self.cls is BytePointer and not self.writes else pointer(self.cls, raw)

    def stored(self, value: Any, where: str) -> tuple[int, object]:
        if self.writes and isinstance(value, list):
            raise TypeError(
                f"{where}: C may write to it, which a list would not show; give a buffer or a pointer"
            )
        return pinned(self.convert(value, where), value)

    def to_c(self, value: Any, where: str) -> tuple[int, object]:
        if not (self.writes and isinstance(value, list)):
            return self.stored(value, where)
        copy = self.convert(value, where)
        return address_of(copy), Afterwards(partial(copy_back, value, copy))


class String(Data):
    """A `char *` that the page has only as a `String`."""

    def __init__(self, *, writes: bool) -> None:
        super().__init__(BytePointer, "int8", writes=writes, takes_text=True)

    def from_c(self, raw: int) -> Any:
        return string(raw)

    def read(self, block: Block, place: int) -> Any:
        return string(ffi.cast("uintptr_t *", place)[0])


class Ref(_Address):
    """A pointer to a struct."""

    cls: type[Handle]

    def stored(self, value: Any, where: str) -> tuple[int, object]:
        return handle(value, self.cls, where), value


class Refs(_Address):
    """A pointer to pointers to `item`. See `addresses.pointers`."""

    def __init__(self, item: type[Pointer], element: str = "", writes: bool = False) -> None:
        super().__init__(PointerPointer)
        self.convert = partial(pointers, cls=item, element=element, writes=writes)

    def stored(self, value: Any, where: str) -> tuple[int, object]:
        array = self.convert(value, where)
        return array_address(array, where), array

    def to_c(self, value: Any, where: str) -> tuple[int, object]:
        array = self.convert(value, where)
        return array_address(array, where), Afterwards(partial(fill, value, array))


class Function(_Address):
    cls: type[FunctionPointer]

    def stored(self, value: Any, where: str) -> tuple[int, object]:
        if value is None:
            return 0, None
        given = as_function_pointer(value, self.cls, where)
        return checked_location(given, where), given

    def to_c(self, value: Any, where: str) -> tuple[int, object]:
        return callback(value, self.cls, where), None


class Value:
    """A struct itself. To pass it to or from a function pointer, `api` must know its shape as `c_type`."""

    def __init__(self, cls: type[Handle], c_type: str = "", api: Any = ffi) -> None:
        self.cls, self.size, self.c_type, self.api = cls, cls._size, c_type, api

    def from_c(self, raw: Any) -> Handle:
        value = new(self.cls)
        ffi.memmove(value.asByteBuffer(), self.api.addressof(raw), self.size)
        return value

    def to_c(self, value: Any, where: str) -> tuple[Any, None]:
        return self.api.cast(f"{self.c_type} *", by_value(value, self.cls, where))[0], None

    def read(self, block: Block, place: int) -> Handle:
        return part(self.cls, block, place, self.size)

    def write(self, block: Block, place: int, value: Any, where: str) -> None:
        if not isinstance(value, self.cls):
            raise TypeError(f"{where}: expected a {self.cls.__name__}, got {describe(value)}")
        address = checked_location(value, where, self.size)
        ffi.memmove(memory_at(place, self.size), memory_at(address, self.size), self.size)
        copy_holds(value._block, location(value), block, place, self.size)
        if sources := (root_of(value._block).held or {}).get(None):
            held_in(block)[place, "copied"] = sources


def part(cls: type[P], block: Block, place: int, size: int | None) -> P:
    """A pointer to `size` bytes within `block`, or to all the rest."""
    assert block.raw is not None
    return cls._at(cls._over(block.raw[place - block.address :][:size], place, block))
