"""Pointers to numbers and to text, and the types that are passed through them."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar, overload

from .memory import ENDLESS, Block, Cells, allocate_bytes, check_size
from .overloads import CONVERTED, EXACT, Type, convert, expected
from .pointer import CastFrom, Pointer
from .scalars import BOOLEAN, BYTE, DOUBLE, FLOAT, INT, LONG, SHORT, PlainType, Scalar, is_integer, is_numpy
from .scope import OPEN

T = TypeVar("T")


class Array(Protocol):
    """A NumPy array, to a type checker that may not have NumPy."""

    @property
    def __array_interface__(self) -> Any: ...
    @property
    def flags(self) -> Any: ...
    def __len__(self) -> int: ...


def items_of(value: Any) -> list[Any] | None:
    """The items of a list, tuple, array, vector or pointer to numbers; None for anything else."""
    if is_numpy(value, "ndarray"):
        return value.tolist() if value.ndim else None
    if isinstance(value, (str, bytes, BytePointer, dict, set, frozenset, type)):
        return None
    return list(value) if hasattr(value, "__iter__") else None


class Primitive(Pointer, Generic[T]):
    """A pointer to numbers. One integer allocates that many zeros; anything else lists the elements."""

    __slots__ = ()
    _element: ClassVar[Scalar]
    _is_raw = True

    def __init__(self, *array: Any, size: int | None = None, p: Pointer | None = None) -> None:
        name = type(self).__name__
        if bool(array) + (size is not None) + (p is not None) > 1:
            raise TypeError(f"{name} takes elements, a size or a pointer, and only one of them")
        only = array[0] if len(array) == 1 else p
        if size is not None or is_integer(only):
            self._allocate(convert(LONG, only if size is None else size, f"{name}: size"))
        elif isinstance(only, Pointer):
            self._alias(convert(CastFrom(type(self)), only, name))
        elif only is not None or len(array) > 1:
            self._own(self._elements(array, name))
        if OPEN:
            self._join_scope(only)

    def _elements(self, array: tuple[Any, ...], where: str) -> list[Any]:
        listed = items_of(array[0]) if len(array) == 1 else None
        return [convert(self._element, item, where) for item in (array if listed is None else listed)]

    def _as_argument(self) -> Any:
        return self.getString() if isinstance(self, BytePointer) else tuple(self)

    def _own(self, elements: list[Any]) -> Self:
        self._allocate(len(elements))
        self._write(elements)
        return self

    def _write(self, elements: list[Any], offset: int = 0) -> None:
        for index, element in enumerate(elements, self._index(offset, len(elements))):
            self._block.cells[index] = element

    def _allocate(self, size: int) -> None:
        raw, address = allocate_bytes(check_size(size, None) * self._element.size)
        self._point(self._over(raw, address))

    @classmethod
    def _over(
        cls, raw: memoryview, address: int, parent: Block | None = None, is_cast: bool = False
    ) -> Block:
        size = cls._element.size
        code: Any = cls._element.code
        cells = raw[: len(raw) // size * size].cast(code) if len(raw) >= size else ()
        return Block(cells, cls, address, size, raw=raw, parent=parent, is_cast=is_cast)

    @classmethod
    def _can_view(cls, block: Block) -> bool:
        kind: Any = block.kind
        through_bytes = block.raw is not None and (cls._is_untyped or kind._is_untyped or kind is Pointer)
        return issubclass(kind, cls) or through_bytes

    @classmethod
    def _stride(cls) -> int:
        return cls._element.size

    def sizeof(self) -> int:
        return self._element.size

    @overload
    def get(self, i: int = 0) -> T: ...
    @overload
    def get(self, i: list[T] | bytearray | Array) -> Self: ...
    def get(self, i: Any = 0) -> Any:
        """The element `i` after the position. Given a list or an array, fills it instead."""
        if isinstance(i, bytearray) and self._element is BYTE:
            i[:] = self.getPointer().limit(self._cursor + len(i))._bytes()[: len(i)]
            return self
        if isinstance(i, list) or is_numpy(i, "ndarray"):
            first = self._index(0, len(i))
            i[:] = [self._block.cells[index] for index in range(first, first + len(i))]
            return self
        return self._block.cells[self._index(convert(LONG, i, f"{type(self).__name__}.get: i"))]

    def put(self, *array: Any) -> Self:
        """`put(value)`, `put(i, value)`, or several elements from the position on."""
        where = f"{type(self).__name__}.put"
        if not array:
            raise TypeError(f"{where}: expected a value")
        source = array[0]
        if len(array) == 1 and isinstance(source, type(self)) and self._has_bytes() and source._has_bytes():
            return self._put_bytes(source)
        if len(array) == 2 and is_integer(array[0]):
            self._write([convert(self._element, array[1], where)], int(array[0]))
        else:
            self._write(self._elements(array, where))
        return self

    def asBuffer(self) -> memoryview:
        code: Any = self._element.code
        return self._bytes().cast(code)

    def __len__(self) -> int:
        if self._stop is None and self._room is None and self._block.is_endless():
            raise TypeError(
                f"only C knows the length of this {type(self).__name__}: state it with capacity(n)"
            )
        return max(self.limit() - self._cursor, 0)

    def __bool__(self) -> bool:
        return self._block.is_alive() and (self._block.is_endless() or len(self) > 0)

    def __iter__(self) -> Iterator[T]:
        len(self)
        return iter([self._block.cells[index] for index in self._span()])

    def __getitem__(self, i: int) -> T:
        return self.get(i + len(self) if is_integer(i) and i < 0 else i)

    def __setitem__(self, i: int, value: T) -> None:
        index = convert(LONG, i, "index")
        self.put(index + len(self) if index < 0 else index, value)

    def _show(self) -> str:
        return f"{type(self).__name__}({list(self)})" if len(self) <= 16 else self._locate()


class BoolPointer(Primitive[bool]):
    """A pointer to flags."""

    __slots__ = ()
    _element = BOOLEAN


class ShortPointer(Primitive[int]):
    """A pointer to 16-bit integers."""

    __slots__ = ()
    _element = SHORT


class IntPointer(Primitive[int]):
    """A pointer to 32-bit integers."""

    __slots__ = ()
    _element = INT


class LongPointer(Primitive[int]):
    """A pointer to 64-bit integers."""

    __slots__ = ()
    _element = LONG


class FloatPointer(Primitive[float]):
    """A pointer to 32-bit floats."""

    __slots__ = ()
    _element = FLOAT


class DoublePointer(Primitive[float]):
    """A pointer to 64-bit floats."""

    __slots__ = ()
    _element = DOUBLE


def _signed(data: bytes) -> list[int]:
    return memoryview(data).cast("b").tolist()


class BytePointer(Primitive[int]):
    """A pointer to bytes, or to UTF-8 text. It compares equal to the `str` that it holds."""

    __slots__ = ()
    _element = BYTE
    _is_untyped = True

    def _elements(self, array: tuple[Any, ...], where: str) -> list[Any]:
        only = array[0] if len(array) == 1 else None
        if isinstance(only, BytePointer):
            return list(only)
        if isinstance(only, (str, bytes)):
            return _signed(only.encode() if isinstance(only, str) else only)
        return super()._elements(array, where)

    def getStringBytes(self) -> bytes:
        """The bytes before the first zero, or else up to the limit, if there is one."""
        block = self._live()
        if block.raw is None:
            return bytes(byte & 0xFF for byte in self).partition(b"\0")[0]
        first, end = self._index(0, 0), self._start + (self.limit() or self._bound(block))
        if end > ENDLESS // 2:
            return ctypes.string_at(block.address + first)
        return bytes(block.raw[first:end]).partition(b"\0")[0]

    def getString(self) -> str:
        return self.getStringBytes().decode(errors="replace")

    def putString(self, s: str) -> Self:
        """Writes `s` at the position, and a zero if there is room, and moves the limit to its end."""
        data = _signed(convert(STRING, s, "putString: s").encode())
        self._write(data + [0] * (self._cursor + len(data) < self._bound(self._live())))
        return self.limit(self._cursor + len(data))

    def __str__(self) -> str:
        return self._locate() if self.isNull() else self.getString()

    def _show(self) -> str:
        return f"BytePointer({self.getString()!r})" if len(self) <= 256 else self._locate()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, (str, BytePointer)):
            return str(self) == str(other)
        return super().__eq__(other)

    def __hash__(self) -> int:
        return hash(str(self))


class _Text(BytePointer):
    """A `std::string`: unlike bytes, it takes text of any length. Its block's `storage` is the string's cell."""

    __slots__ = ()

    def _string(self) -> Any:
        return self._live().storage

    def get(self, i: Any = None) -> Any:
        """The text; with an index, that byte."""
        return self.getString() if i is None else super().get(i)

    def put(self, *array: Any) -> Self:
        if len(array) == 1 and isinstance(array[0], (str, BytePointer)):
            return self.putString(str(array[0]))
        return super().put(*array)

    def putString(self, s: str) -> Self:
        self._string()[0] = convert(STRING, s, "putString: s")
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return BytePointer, (self.getString(),)


class _String(PlainType):
    def _plain(self, value: Any) -> str:
        if not isinstance(value, (str, BytePointer)):
            raise expected("a string", value)
        return value if isinstance(value, str) else value.getString()

    def _wrap(self, plain: str) -> BytePointer:
        return self._pointer_to(Block.of_objects([plain], _Text), owned=True)

    def _reference(self, cell: Block) -> BytePointer:
        return self._pointer_to(cell, owned=False)

    @staticmethod
    def _pointer_to(cell: Block, owned: bool) -> BytePointer:
        string = cell.cells

        def write(index: int, byte: int) -> None:
            data = bytearray(string[0].encode())
            data[index] = byte & 0xFF
            string[0] = data.decode()

        cells = Cells(lambda: _signed(string[0].encode()), write)
        return _Text._at(Block(cells, _Text, cell.address, 1, storage=string, parent=cell, is_cast=owned))


STRING: PlainType = _String("String")

POINTER_TO: dict[Scalar, type[Primitive[Any]]] = {
    cls._element: cls
    for cls in (BoolPointer, BytePointer, ShortPointer, IntPointer, LongPointer, FloatPointer, DoublePointer)
}


class Fixed(PlainType):
    """`ExpandingArray<length>`: a tuple of that length, for which one item repeated may stand.

    Length 0 takes any: JavaCPP has one optional class for all lengths.
    """

    def __init__(self, element: Any, length: int, *, expands: bool = True) -> None:
        self.pointer: type[Pointer] = POINTER_TO.get(element, element)
        super().__init__(f"{element._label()}[{length}]")
        self.element: Type = element
        self.length = length
        self.expands = expands

    def _plain(self, value: Any) -> tuple[Any, ...]:
        items = items_of(value)
        if items is None and isinstance(value, self.pointer) and value.capacity() > 1:
            items = [value._block.cells[index] for index in value._span()]
        if items is None and not self.expands:
            raise expected(f"{self.length} values", value)
        items = [value] if items is None else items
        if len(items) == 1 and self.expands:
            items *= self.length or 1
        if self.length and len(items) != self.length:
            one = "one value or " if self.expands and self.length > 1 else ""
            raise ValueError(f"expected {one}a sequence of {self.length}, got a sequence of {len(items)}")
        return tuple(map(self.element._plain, items))

    def _cost(self, value: Any) -> int:
        return EXACT if isinstance(value, self.pointer) else CONVERTED

    def _wrap(self, plain: Any) -> Pointer:
        return self._reference(Block.of_objects([plain], tuple))

    def _reference(self, cell: Block) -> Pointer:
        return self.pointer._at(cell.part(Cells.inside(cell.cells), self.pointer))
