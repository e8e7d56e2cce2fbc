"""JavaCPP's `Pointer`, with every access checked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, TypeVar, overload

from .memory import NULL, Block, check_size
from .overloads import CAST, CastError, Overload, OwnType, convert, describe, expected, resolve
from .scalars import LONG, PlainType
from .scope import OPEN, adopt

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

    # `_position`, `_limit` and `_capacity` are what JavaCPP calls a C struct's fields of those names.
    __slots__ = ("__weakref__", "_block", "_cursor", "_room", "_start", "_stop")

    # A class's own constructors, without the pointer cast that all have. They are not inherited, as in Java.
    _constructors: ClassVar[Sequence[Overload]] = (Overload("null"),)
    # Whether its elements are nothing but their bytes, so that `_over` can view any memory as such elements.
    _is_raw: ClassVar[bool] = False
    # Whether, as with C's `void *`, a pointer of any raw class may be constructed from it.
    _is_untyped: ClassVar[bool] = False

    _block: Block
    _start: int  # the element that `address()` names
    _cursor: int  # the position
    _stop: int | None  # the limit; None stands for the end of the allocation
    _room: int | None  # the capacity

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = object.__new__(cls)
        self._block, self._start, self._cursor, self._stop, self._room = NULL, 0, 0, None, None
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
        if OPEN:
            self._join_scope(*values.values())

    def _join_scope(self, *arguments: object) -> None:
        """Ends a constructor. An alias of one of its `arguments` is no new allocation, and joins none."""
        given = [each._block.owner() for each in arguments if isinstance(each, Pointer)]
        if self._block.owner() not in (NULL, *given):
            adopt(self)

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
    def _over(
        cls, raw: memoryview, address: int, parent: Block | None = None, is_cast: bool = False
    ) -> Block:
        """Bytes as elements of this class."""
        return Block(raw, cls, address, cls._stride(), raw=raw, parent=parent, is_cast=is_cast)

    @classmethod
    def _stride(cls) -> int:
        return 1

    @classmethod
    def _at(cls, block: Block, start: int = 0) -> Self:
        self = Pointer.__new__(cls)
        self._point(block, start)
        return self

    def _point(self, block: Block, start: int = 0) -> None:
        self._block, self._start, self._stop, self._room = block, start, None, None
        self._move(0)

    def _move(self, position: int) -> None:
        self._cursor = position

    def _alias(self, other: Pointer | None) -> None:
        if other is None or other._block is NULL:
            self._point(NULL)
            return
        block = other._live()
        if block.raw is None or not self._recasts(block):
            self._point(block, other._start)
            self._stop, self._room = other._stop, other._room
            self._move(other._cursor)
        elif type(self) is Pointer or block.kind is Pointer:
            self._view(other, 1, 1)  # to and from `void *`, JavaCPP copies the numbers as they are
        elif block.is_endless():
            self._view(other, block.stride, self._stride())
        else:
            address = other.address() + other._cursor * block.stride
            self._point(self._over(other._bytes(), address, block, is_cast=True))

    @classmethod
    def _recasts(cls, block: Block) -> bool:
        """Whether this class sees other elements in the bytes of `block` than the block's own."""
        kind: Any = block.kind
        return bool(kind._is_raw) if cls is Pointer else cls._is_raw and not issubclass(kind, cls)

    def _view(self, other: Pointer, times: int, over: int) -> None:
        """Points at the bytes of `other`, with its position, limit and capacity multiplied by a fraction."""
        block = other._live()
        assert block.raw is not None
        start, skipped = divmod(other._start * block.stride, self._stride())
        self._point(self._over(block.raw[skipped:], block.address + skipped, block, is_cast=True), start)
        if other._stop is not None:
            self._stop = other._stop * times // over
        if other._room is not None or not block.is_endless():
            self._room = other.capacity() * times // over
        self._move(other._cursor * times // over)

    # Checked access.

    def _live(self) -> Block:
        block = self._block
        if not block.is_alive():
            state = "is a null pointer" if block is NULL else "was closed"
            raise RuntimeError(f"this {type(self).__name__} {state}")
        return block

    def _index(self, offset: int = 0, count: int = 1) -> int:
        """Where in the block `count` elements start, `offset` after the position."""
        first, capacity = self._cursor + offset, self._bound(self._live())
        if first < 0 or first + count > capacity:
            wanted = first if first < 0 else first + count - 1
            raise IndexError(
                f"{type(self).__name__}: element {wanted} is out of range for capacity {capacity}"
            )
        return self._start + first

    def _allocated(self, block: Block) -> int:
        return max(block.length() - self._start, 0)

    def _bound(self, block: Block) -> int:
        """The capacity; where that is not known, more than any index."""
        allocated = self._allocated(block)
        return allocated if self._room is None else min(self._room, allocated)

    def _as_argument(self) -> Any:
        """The Python value that it stands for in a call."""
        return self

    def _cell(self) -> Any:
        return self._block.cells[self._index()]

    def _span(self) -> range:
        """The block's elements from the position to the limit."""
        count = max(self.limit() - self._cursor, 0)
        first = self._index(0, count)
        return range(first, first + count)

    def _bulk(self) -> range:
        """What an operation on memory covers: the span, or with a limit of 0 the current element."""
        if self.limit() or not self._bound(self._live()):
            return self._span()
        first = self._index()
        return range(first, first + 1)

    def _assign(self, index: int, plain: Any) -> None:
        self._block.cells[index] = plain

    def _has_bytes(self) -> bool:
        """Whether its bytes are all that there is to its elements, so that C can use them."""
        block = self._live()
        kind: Any = block.kind
        return block.raw is not None and (kind is Pointer or kind._is_raw)

    def _bytes(self) -> memoryview:
        span, block = self._bulk(), self._block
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
            return self._cursor
        self._move(self._within("position", position, self._bound(self._live())))
        return self

    @overload
    def limit(self) -> int: ...
    @overload
    def limit(self, limit: int) -> Self: ...
    def limit(self, limit: int | None = None) -> int | Self:
        """Where operations on many elements stop."""
        if limit is None:
            if self._stop is None or not self._block.is_alive():
                return self.capacity()
            return min(self._stop, self._bound(self._block))
        self._stop = self._within("limit", limit, self._bound(self._live()))
        return self

    @overload
    def capacity(self) -> int: ...
    @overload
    def capacity(self, capacity: int) -> Self: ...
    def capacity(self, capacity: int | None = None) -> int | Self:
        """The number of elements, or 0 if only C knows it. It cannot be widened past the allocation."""
        block = self._block
        if capacity is None:
            is_known = block.is_alive() and not (self._room is None and block.is_endless())
            return self._bound(block) if is_known else 0
        self._room = self._stop = self._within("capacity", capacity, self._allocated(self._live()))
        return self

    def _within(self, name: str, value: object, bound: int) -> int:
        number: int = convert(LONG, value, name)
        if not 0 <= number <= bound:
            raise IndexError(f"{type(self).__name__}: {name} must be from 0 to {bound}, got {number}")
        return number

    def sizeof(self) -> int:
        """The size of one element in bytes."""
        return 1 if type(self) is Pointer else self._block.stride

    @overload
    def getPointer(self, i: int = 0) -> Self: ...
    @overload
    def getPointer(self, i: type[P], index: int = 0, /) -> P: ...
    def getPointer(self, i: int | type[Pointer] = 0, index: int = 0) -> Pointer:
        """An alias whose address is moved by `i` elements.

        `getPointer(cls, i)` casts first, and counts the position, limit and capacity in the new elements.
        """
        if isinstance(i, type) and issubclass(i, Pointer):
            cast, block = i._at(NULL), self._live()
            if not (self._has_bytes() and (i is Pointer or i._is_raw)):
                convert(CastFrom(i), self, "getPointer")
            if block.raw is not None and i._recasts(block):
                cast._view(self, block.stride, i._stride())
            else:
                cast._alias(self)
            return cast.getPointer(index)
        offset = convert(LONG, i, "getPointer: i")
        alias = self._at(self._live(), self._start)
        alias._alias(self)
        return alias.offsetAddress(offset)

    def offsetAddress(self, i: int) -> Self:
        """Moves the address by `i` elements, within the allocation."""
        offset, block = convert(LONG, i, "offsetAddress: i"), self._live()
        if not -self._start <= offset <= self._allocated(block):
            bounds = f"{-self._start} to {self._allocated(block)}"
            raise IndexError(f"{type(self).__name__}: the offset must be from {bounds}, got {offset}")
        self._start += offset
        self._stop = None if self._stop is None else max(self._stop - offset, 0)
        self._room = None if self._room is None else max(self._room - offset, 0)
        self._move(self._cursor)
        return self

    def put(self, p: Any) -> Self:
        """Copies the elements of `p`, from its position to its limit, to this pointer's position."""
        target = self._live()
        if isinstance(p, Pointer) and self._has_bytes() and p._has_bytes():
            return self._put_bytes(p)
        if not isinstance(p, Pointer) or p._live().kind is not target.kind:
            raise TypeError(
                f"{type(self).__name__}.put: expected a {target.kind.__name__}, got {describe(p)}"
            )
        p._index()
        source, typed = p._bulk(), self._at_kind()
        first = self._index(0, len(source))
        pairs = list(enumerate([p._block.cells[index] for index in source], first))
        # Overlapping ranges copy as memmove does.
        for index, plain in reversed(pairs) if first > source.start else pairs:
            typed._assign(index, plain)
        return self

    def _put_bytes(self, p: Pointer) -> Self:
        data, block = p._bytes(), self._block
        assert block.raw is not None
        first = self._index(0, -(-len(data) // block.stride)) * block.stride
        block.raw[first : first + len(data)] = data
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
        return self.address() == obj.address() and self._cursor == obj._cursor

    def hashCode(self) -> int:
        return (self.address() + 2**31) % 2**32 - 2**31

    def isNull(self: Pointer | None) -> bool:
        """Whether this is null or closed. `Pointer.isNull(None)` is true, as in Java."""
        return self is None or not self._block.is_alive()

    def setNull(self) -> None:
        """Makes this pointer null. Its aliases stay as they are."""
        self._point(NULL)

    def close(self) -> None:
        """Frees the allocation, for all its aliases, unless it was retained more often than released.

        A field ignores it, and a parent keeps its child.
        """
        self._block.release()

    def deallocate(self, deallocate: bool = True) -> None:
        """Frees the allocation, whoever has retained it."""
        if deallocate:
            self._block.close()

    def retainReference(self) -> Self:
        """Adds a reference, so that the allocation outlives one more `close` or `PointerScope`."""
        self._block.retain()
        return self

    def releaseReference(self) -> bool:
        """As `close`, and says whether that freed the allocation."""
        return self._block.release()

    def referenceCount(self) -> int:
        return self._block.owner().references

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
        if self._cursor < self.capacity():
            return self._show()
        return self._locate()

    def _show(self) -> str:
        return self._locate()

    def _locate(self) -> str:
        place = f"position={self._cursor},limit={self.limit()},capacity={self.capacity()}"
        return f"{type(self).__name__}[address={self.address():#x},{place}]"

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy owns all the elements from the address on, and keeps the position."""
        if self._block is NULL:
            return _null, (type(self),)
        cells = self._live().cells
        plain = [cells[self._start + index] for index in range(self.capacity())]
        return _restore, (type(self), self._block.kind, plain, self._cursor)


def _null(cls: type[P]) -> P:
    return cls._at(NULL)


def _restore(cls: type[P], kind: type[Pointer], cells: list[Any], position: int) -> P:
    owner = kind._at(NULL)
    owner._allocate(len(cells))
    for index, plain in enumerate(cells):
        owner._assign(index, plain)
    return cls._at(owner._block).position(position)
