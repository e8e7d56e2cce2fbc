"""JavaCPP's `Pointer`, with every access checked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, TypeVar, overload

from .memory import NULL, Block, check_size
from .overloads import CAST, CastError, Overload, OwnType, convert, describe, expected, resolve
from .scalars import LONG, PlainType

P = TypeVar("P", bound="Pointer")


class CastFrom(PlainType):
    """The parameter of a pointer cast constructor. Any other overload that fits is preferred."""

    def __init__(self, target: type[Pointer]) -> None:
        super().__init__("Pointer")
        self.target = target

    def _plain(self, value: Any) -> Any:
        if value is None:
            return None
        if not isinstance(value, Pointer):
            raise expected("a Pointer", value)
        if value._block is not NULL and not self.target._can_view(value._block):
            raise CastError(f"cannot cast a {value._block.kind.__name__} to {self.target.__name__}")
        return value

    def _cost(self, value: Any) -> int:
        return CAST


ALLOCATOR = Overload("array", size=LONG)


class Pointer(OwnType):
    """A position in an allocation. `Pointer()` is null, and `Pointer(p)` is an alias of `p`."""

    __slots__ = ("__weakref__", "_block", "_capacity", "_limit", "_position", "_start")

    # A class's own constructors, without the pointer cast that all have. They are not inherited, as in Java.
    _constructors: ClassVar[Sequence[Overload]] = (Overload("null"),)

    _block: Block
    _start: int  # the element that `address()` names
    _position: int
    _limit: int | None  # None stands for the end of the allocation
    _capacity: int | None

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = object.__new__(cls)
        self._block, self._start, self._position, self._limit, self._capacity = NULL, 0, 0, None, None
        return self

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._construct(self._constructors, args, kwargs)

    # Construction.

    def _construct(
        self, overloads: Sequence[Overload], args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> None:
        cast = Overload("cast", p=CastFrom(type(self)))
        action, values = resolve(type(self).__name__, (*overloads, cast), args, kwargs)
        if action == "cast":
            self._alias(values["p"])
        elif action == "array":
            self._allocate(values["size"])
        elif action != "null":
            self._create(action, values)

    def _create(self, action: str, values: dict[str, Any]) -> None:
        raise TypeError(f"{type(self).__name__} is abstract")

    def _allocate(self, size: int) -> None:
        self._point(Block.of_objects([self._default() for _ in range(check_size(size))], type(self)))

    @classmethod
    def _default(cls) -> Any:
        """The plain value that the default constructor gives."""
        raise TypeError(f"{cls.__name__} has no default value")

    @classmethod
    def _can_view(cls, block: Block) -> bool:
        return issubclass(block.kind, cls)

    @classmethod
    def _at(cls, block: Block, start: int = 0) -> Self:
        self = Pointer.__new__(cls)
        self._point(block, start)
        return self

    def _point(self, block: Block, start: int = 0) -> None:
        self._block, self._start, self._limit, self._capacity = block, start, None, None
        self._move(0)

    def _move(self, position: int) -> None:
        self._position = position

    def _alias(self, other: Pointer | None) -> None:
        if other is None or other._block is NULL:
            self._point(NULL)
            return
        self._point(other._live(), other._start)
        self._limit, self._capacity = other._limit, other._capacity
        self._move(other._position)

    # Checked access.

    def _live(self) -> Block:
        block = self._block
        if not block.is_alive():
            state = "is a null pointer" if block is NULL else "was closed"
            raise RuntimeError(f"this {type(self).__name__} {state}")
        return block

    def _index(self, offset: int = 0, count: int = 1) -> int:
        """Where in the block `count` elements start, `offset` after the position."""
        self._live()
        first, capacity = self._position + offset, self.capacity()
        if first < 0 or first + count > capacity:
            wanted = first if first < 0 else first + count - 1
            raise IndexError(
                f"{type(self).__name__}: element {wanted} is out of range for capacity {capacity}"
            )
        return self._start + first

    def _cell(self) -> Any:
        return self._block.cells[self._index()]

    def _span(self) -> range:
        """The block's elements from the position to the limit."""
        count = max(self.limit() - self._position, 0)
        first = self._index(0, count)
        return range(first, first + count)

    def _assign(self, index: int, plain: Any) -> None:
        self._block.cells[index] = plain

    def _bytes(self) -> memoryview:
        span, block = self._span(), self._block
        if block.raw is None:
            raise TypeError(f"a {block.kind.__name__} holds Python objects, and has no raw bytes")
        return block.raw[span.start * block.stride : span.stop * block.stride]

    # JavaCPP's members.

    def address(self) -> int:
        """The address, whatever the position; 0 for a null or closed pointer."""
        block = self._block
        return block.address + self._start * block.stride if block.is_alive() else 0

    @overload
    def position(self) -> int: ...
    @overload
    def position(self, position: int) -> Self: ...
    def position(self, position: int | None = None) -> int | Self:
        """The current element. With an argument, moves there and returns this pointer."""
        if position is None:
            return self._position
        self._move(self._within("position", position, self.capacity()))
        return self

    @overload
    def limit(self) -> int: ...
    @overload
    def limit(self, limit: int) -> Self: ...
    def limit(self, limit: int | None = None) -> int | Self:
        """Where operations on many elements stop."""
        if limit is None:
            return self.capacity() if self._limit is None else min(self._limit, self.capacity())
        self._limit = self._within("limit", limit, self.capacity())
        return self

    @overload
    def capacity(self) -> int: ...
    @overload
    def capacity(self, capacity: int) -> Self: ...
    def capacity(self, capacity: int | None = None) -> int | Self:
        """The number of elements. It can be narrowed, but never widened past the allocation."""
        allocated = max(len(self._block.cells) - self._start, 0) if self._block.is_alive() else 0
        if capacity is None:
            return allocated if self._capacity is None else min(self._capacity, allocated)
        self._capacity = self._limit = self._within("capacity", capacity, allocated)
        return self

    def _within(self, name: str, value: object, bound: int) -> int:
        number: int = convert(LONG, value, name)
        self._live()
        if not 0 <= number <= bound:
            raise IndexError(f"{type(self).__name__}: {name} must be from 0 to {bound}, got {number}")
        return number

    def sizeof(self) -> int:
        """The size of one element in bytes."""
        return self._block.stride

    @overload
    def getPointer(self, i: int = 0) -> Self: ...
    @overload
    def getPointer(self, i: type[P], index: int = 0, /) -> P: ...
    def getPointer(self, i: int | type[Pointer] = 0, index: int = 0) -> Pointer:
        """An alias whose address is moved by `i` elements. `getPointer(cls, i)` casts first."""
        if isinstance(i, type) and issubclass(i, Pointer):
            cast = i._at(NULL)
            cast._alias(convert(CastFrom(i), self, "getPointer"))
            return cast.getPointer(index)
        offset = convert(LONG, i, "getPointer: i")
        alias = self._at(self._live(), self._start)
        alias._alias(self)
        return alias.offsetAddress(offset)

    def offsetAddress(self, i: int) -> Self:
        """Moves the address by `i` elements, within the allocation."""
        offset, block = convert(LONG, i, "offsetAddress: i"), self._live()
        if not 0 <= self._start + offset <= len(block.cells):
            bounds = f"{-self._start} to {len(block.cells) - self._start}"
            raise IndexError(f"{type(self).__name__}: the offset must be from {bounds}, got {offset}")
        self._start += offset
        self._limit = None if self._limit is None else max(self._limit - offset, 0)
        self._capacity = None if self._capacity is None else max(self._capacity - offset, 0)
        self._move(self._position)
        return self

    def put(self, p: Any) -> Self:
        """Copies the elements of `p`, from its position to its limit, to this pointer's position."""
        target = self._live()
        if not isinstance(p, Pointer) or p._live().kind is not target.kind:
            raise TypeError(
                f"{type(self).__name__}.put: expected a {target.kind.__name__}, got {describe(p)}"
            )
        p._index()
        source, typed = p._span(), self._at_kind()
        first = self._index(0, len(source))
        pairs = list(enumerate([p._block.cells[index] for index in source], first))
        # Overlapping ranges copy as memmove does.
        for index, plain in reversed(pairs) if first > source.start else pairs:
            typed._assign(index, plain)
        return self

    def _at_kind(self) -> Any:
        """An alias of the type that was allocated."""
        kind: Any = self._live().kind
        alias = kind._at(NULL)
        alias._alias(self)
        return alias

    def fill(self, b: int) -> Self:
        """Sets every byte from the position to the limit. Variants and references have no bytes to set."""
        raw = self._bytes()
        raw[:] = bytes([convert(LONG, b, "fill: b") & 0xFF]) * len(raw)
        return self

    def zero(self) -> Self:
        return self.fill(0)

    def asByteBuffer(self) -> memoryview:
        """The live bytes from the position to the limit. They outlast `close`."""
        return self._bytes()

    def asBuffer(self) -> memoryview:
        return self._bytes()

    def equals(self, obj: object) -> bool:
        """Whether both have the same address and position, and types of which one is the other or Pointer."""
        if obj is None:
            return self.isNull()
        if not isinstance(obj, Pointer) or not (isinstance(obj, type(self)) or isinstance(self, type(obj))):
            return False
        return self.address() == obj.address() and self._position == obj._position

    def hashCode(self) -> int:
        return (self.address() + 2**31) % 2**32 - 2**31

    def isNull(self: Pointer | None) -> bool:
        """Whether this is null or closed. `Pointer.isNull(None)` is true, as in Java."""
        return self is None or not self._block.is_alive()

    def setNull(self) -> None:
        """Makes this pointer null. Its aliases stay as they are."""
        self._point(NULL)

    def close(self) -> None:
        """Frees the allocation, for all its aliases. A field ignores it, and a parent keeps its child."""
        self._block.close()

    def deallocate(self, deallocate: bool = True) -> None:
        if deallocate:
            self.close()

    def toString(self) -> str:
        return str(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __eq__(self, other: object) -> bool:
        return self.equals(other) if isinstance(other, Pointer) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._block.address + self._start * self._block.stride)

    def __repr__(self) -> str:
        if self._position < self.capacity():
            return self._show()
        return self._locate()

    def _show(self) -> str:
        return self._locate()

    def _locate(self) -> str:
        place = f"position={self._position},limit={self.limit()},capacity={self.capacity()}"
        return f"{type(self).__name__}[address={self.address():#x},{place}]"

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy owns all the elements from the address on, and keeps the position."""
        if self._block is NULL:
            return _null, (type(self),)
        cells = self._live().cells
        plain = [cells[self._start + index] for index in range(self.capacity())]
        return _restore, (type(self), self._block.kind, plain, self._position)


def _null(cls: type[P]) -> P:
    return cls._at(NULL)


def _restore(cls: type[P], kind: type[Pointer], cells: list[Any], position: int) -> P:
    owner = kind._at(NULL)
    owner._allocate(len(cells))
    for index, plain in enumerate(cells):
        owner._assign(index, plain)
    return cls._at(owner._block).position(position)
