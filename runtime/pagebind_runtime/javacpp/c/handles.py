"""The bases of the classes that stand for C's structs, and JavaCPP's pointers that only C needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

from ..memory import WORD, Block, allocate_bytes, check_size
from ..overloads import Overload, convert, describe
from ..pointer import ALLOCATOR, Pointer
from ..primitives import BoolPointer, Primitive, ShortPointer
from ..scalars import LONG, Integer
from ..scope import OPEN, adopt
from .foreign import held_in, hold_all

S = TypeVar("S", bound="Handle")
T = TypeVar("T")


class SizeTPointer(Primitive[int]):
    """A pointer to `size_t`."""

    __slots__ = ()
    _element = Integer("size_t", "n")


class CLongPointer(Primitive[int]):
    """A pointer to C's `long`."""

    __slots__ = ()
    _element = Integer("long", "l")


class BooleanPointer(BoolPointer):
    """A pointer to flags, under JavaCPP's other name for it."""

    __slots__ = ()


class CharPointer(ShortPointer):
    """A pointer to 16-bit characters."""

    __slots__ = ()


class Handle(Pointer):
    """A pointer to a type whose layout is C's own. `Handle()` is null, ready for a function to fill in."""

    __slots__ = ("_checked",)
    _is_raw = _is_untyped = True
    _size: ClassVar[int] = 0  # where the headers define the struct

    _checked: int  # where it points, once that was found to be in range, or else 0. Generated calls read it.

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        self._checked = 0
        return self

    def __init__(self, p: Pointer | None = None) -> None:
        self._construct((), (p,), {})

    def _move(self, position: int) -> None:
        self._cursor, self._checked = position, 0

    @classmethod
    def _can_view(cls, block: Block) -> bool:
        kind: Any = block.kind
        return block.raw is not None and (kind is Pointer or kind._is_raw)

    @classmethod
    def _stride(cls) -> int:
        return cls._size or 1

    def sizeof(self) -> int:
        return self._stride()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"a {type(self).__name__} is C's data, and cannot be pickled or copied; use put")


class Struct(Handle):
    """A struct or union. `Struct()` allocates one with all bytes zero, `Struct(n)` that many, and `Struct(p)` casts."""

    __slots__ = ()
    _offsets: ClassVar[Mapping[str, int]] = {}
    _constructors: ClassVar[Sequence[Overload]] = (Overload("one"), ALLOCATOR)

    @overload
    def __init__(self, size: int = 1) -> None: ...
    @overload
    def __init__(self, p: Pointer | None) -> None: ...
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._construct(Struct._constructors, args, kwargs)

    def _create(self, action: str, values: dict[str, Any]) -> None:
        self._allocate(1)

    def _allocate(self, size: int) -> None:
        self._point(self._over(*allocate_bytes(check_size(size, None) * self._stride())))

    def _put_bytes(self, p: Pointer) -> Self:
        super()._put_bytes(p)
        copy_holds(p._block, location(p), self._block, location(self), len(p._bytes()))
        return self

    def offsetof(self, member: str) -> int:
        """Where a field starts, in bytes."""
        if member not in self._offsets:
            raise ValueError(f"{type(self).__name__} has no field {member!r} that starts at a byte")
        return self._offsets[member]


class Numbers(Struct, Generic[T]):
    """A struct whose page extends a pointer to numbers, as a complex number's does."""

    __slots__ = ()
    _numbers: ClassVar[type[Primitive[Any]]]

    def get(self, i: int = 0) -> T:
        number: T = self.getPointer(self._numbers).get(convert(LONG, i, "get: i"))
        return number

    def put(self, *array: Any) -> Self:
        if len(array) == 1 and isinstance(array[0], Struct):
            return super().put(array[0])
        self.getPointer(self._numbers).put(*array)
        return self


def location(p: Pointer, count: int = 1) -> int:
    """The address at the position, where `count` elements must be in range."""
    index, block = p._index(0, count), p._block
    return block.address + index * block.stride


def checked_location(p: Pointer, where: str, size: int = 1) -> int:
    """As `location`, for `size` bytes that C is to use, and with errors that start with `where`."""
    try:
        if not p._has_bytes():
            raise TypeError(f"a {describe(p)} holds Python objects, which C cannot use")
        # An empty array is no mistake: it comes with a length of zero.
        is_empty = size == 1 and not p._bound(p._block)
        return location(p, 0 if is_empty else -(-size // p._block.stride))
    except (TypeError, RuntimeError, IndexError) as error:
        raise type(error)(f"{where}: {error}") from None


def copy_holds(source: Block, source_address: int, target: Block, target_address: int, size: int) -> None:
    """After bytes were copied, the addresses among them keep their memory alive in the new place too."""
    if held := held_in(source):
        offsets = range(-source_address % WORD, size, WORD)
        moved = {target_address + i: held[source_address + i] for i in offsets if source_address + i in held}
        held_in(target).update(moved.items())


def new(cls: type[S], *sources: object) -> S:
    """Room for a struct that C gives by value. It keeps `sources` alive, as `foreign.pointer` does."""
    value = cls._at(cls._over(*allocate_bytes(cls._size)))
    if sources:
        value._block.held = {None: hold_all(sources)}
    if OPEN:
        adopt(value)
    return value
