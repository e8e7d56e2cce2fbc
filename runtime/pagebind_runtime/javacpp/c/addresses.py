"""Addresses stored in memory: `PointerPointer`, and the cells through which C fills in a pointer."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, Self, TypeVar, overload

from ..memory import NULL, WORD, Block, allocate_bytes, check_size
from ..overloads import convert, describe
from ..pointer import Pointer
from ..primitives import BytePointer
from ..scalars import LONG, is_integer
from ..scope import OPEN
from .buffers import Converter, buffer, encoded
from .foreign import Foreign, address_of, ffi, held_in, hold, hold_all, pointer, root_of
from .handles import Handle, checked_location, location

P = TypeVar("P", bound=Pointer)

_ANY_MEMORY = buffer("void", writes=False)


def store(block: Block, place: int, address: int, owner: object) -> None:
    """Writes an address at `place` in `block`, which from then on keeps `owner` alive."""
    ffi.cast("uintptr_t *", place)[0] = address
    held = held_in(block)
    if owner is None:
        held.pop(place, None)
    else:
        held[place] = (address, owner._block if isinstance(owner, Pointer) else None, hold(owner))


def load(block: Block, place: int, cls: type[P]) -> P | Any:
    """The pointer stored at `place`. If it is still one that Python stored, it has that one's bounds."""
    address = ffi.cast("uintptr_t *", place)[0]
    _, target, kept = held_in(block).get(place, (0, None, None))
    if target is not None and target.is_alive() and not target.is_endless():
        offset = address - target.address
        if 0 <= offset < len(target.raw):
            if target.kind is cls and not offset % target.stride:
                return cls._at(target, offset // target.stride)
            return cls._at(cls._over(target.raw[offset:], address, target, is_cast=True))
    root = root_of(block)
    return pointer(cls, address, kept, root.storage if isinstance(root, Foreign) else root)


def pinned(converted: Any, value: object) -> tuple[int, object]:
    """The address of an argument that a `buffers.buffer` has converted, and what keeps it valid."""
    if isinstance(converted, bytes):
        converted = ffi.from_buffer(converted)
    return address_of(converted), value if value is None or isinstance(value, Pointer) else converted


class PointerPointer(Handle):
    """An array of pointers. One integer allocates that many null ones; anything else lists the elements.

    An element is a pointer, a buffer, a string or None. `PointerPointer(p)` casts; write `[p]` to list one.
    """

    __slots__ = ()

    def __init__(self, *array: Any, size: int | None = None, p: Pointer | None = None) -> None:
        if bool(array) + (size is not None) + (p is not None) > 1:
            raise TypeError("PointerPointer takes elements, a size or a pointer, and only one of them")
        only = array[0] if len(array) == 1 else p
        if size is not None or is_integer(only):
            self._allocate(convert(LONG, only if size is None else size, "PointerPointer: size"))
        elif len(array) < 2 and (only is None or isinstance(only, Pointer)):
            super().__init__(only)
        else:
            self._own(only if isinstance(only, (list, tuple)) else array, "PointerPointer")
        if OPEN:
            self._join_scope(only)

    @classmethod
    def _stride(cls) -> int:
        return WORD

    def _allocate(self, size: int) -> None:
        # A null pointer follows the elements, as C expects of such arrays as `argv`.
        raw, address = allocate_bytes((check_size(size, None) + 1) * WORD)
        self._point(self._over(raw[:-WORD], address))

    def _own(self, items: Sequence[Any], where: str, to_c: Converter = _ANY_MEMORY) -> Self:
        self._allocate(len(items))
        for i, item in enumerate(items):
            self._set(i, item, where, to_c)
        return self

    def _place(self, i: int) -> int:
        return self._index(convert(LONG, i, "PointerPointer: i")) * WORD + self._block.address

    def _set(self, i: int, item: Any, where: str, to_c: Converter = _ANY_MEMORY) -> None:
        if isinstance(item, (str, os.PathLike)):
            converted = ffi.new("char[]", encoded(item, where))  # `getopt` and its like write to theirs
        else:
            converted = to_c(item, where)
        store(self._block, self._place(i), *pinned(converted, item))

    @overload
    def get(self, i: int = 0, /) -> Pointer | Any: ...
    @overload
    def get(self, cls: type[P], i: int = 0, /) -> P | Any: ...
    def get(self, first: Any = 0, i: int = 0, /) -> Any:
        """The pointer `i` after the position, as a `cls` if one is given; None if it is null."""
        cls, i = (first, i) if isinstance(first, type) else (Pointer, first)
        return load(self._block, self._place(i), cls)

    def getString(self, i: int) -> str | Any:
        found = self.get(BytePointer, i)
        return None if found is None else found.getString()

    def put(self, *array: Any) -> Self:
        """`put(p)`, `put(i, p)`, or several elements from the position on."""
        if len(array) == 2 and is_integer(array[0]):
            self._set(array[0], array[1], "PointerPointer.put")
            return self
        items = array[0] if len(array) == 1 and isinstance(array[0], (list, tuple)) else array
        self._index(0, len(items))
        for i, item in enumerate(items):
            self._set(i, item, "PointerPointer.put")
        return self

    putString = put


def pointers(
    value: Any, where: str, cls: type[Pointer], element: str = "", writes: bool = False
) -> PointerPointer | None:
    """An argument for `T **`: an array of pointers as it is, or else a new one with `value` or its items.

    An item is a `cls`. Where `T` is a number or `void`, it may be a buffer of `element` too.
    """
    if value is None or isinstance(value, PointerPointer):
        return value
    if isinstance(value, (list, tuple)):
        for item in value:
            if isinstance(item, (str, os.PathLike)):
                fits = element in ("int8", "void")
            else:  # what C wrote to the copy of a list would be lost
                fits = (
                    item is None
                    or isinstance(item, cls)
                    or bool(element and not (writes and isinstance(item, list)))
                )
            if not fits:
                raise TypeError(f"{where}: expected items of {cls.__name__}, got {describe(item)}")
        return PointerPointer._at(NULL)._own(value, where, buffer(element or "void", writes=writes))
    if not isinstance(value, cls):
        raise TypeError(
            f"{where}: expected a {cls.__name__} to fill in or a PointerPointer, got {describe(value)}"
        )
    return PointerPointer._at(NULL)._own([None if value._block is NULL else value], where)


def array_address(array: PointerPointer | None, where: str) -> int:
    return 0 if array is None else checked_location(array, where)


def fill(value: object, array: PointerPointer | None, *sources: object) -> None:
    """Makes a pointer that was passed by its address point where C has set it to."""
    if array is not None and array is not value and isinstance(value, Pointer):
        address = ffi.cast("uintptr_t *", location(array))[0]
        if not address:
            value._point(NULL)
        elif value.isNull() or address != location(value, 0):
            value._point(Foreign(type(value), address, hold_all((value, *sources))))
