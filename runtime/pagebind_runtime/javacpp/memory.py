"""What pointers point at: allocations with a known length and lifetime.

A pointer never holds a bare address. It holds a `Block` and an index, so that every access can be checked.
"""

from __future__ import annotations

import ctypes
import mmap
import weakref
from collections.abc import Callable, Sequence
from typing import Any

WORD = 8
MAX_OBJECTS = 1 << 20
ENDLESS = 1 << 62  # the bytes of an allocation whose length only C knows
_ALIGNMENT = 64  # that of the widest vector type
_LARGE = 1 << 20  # from here on, pages are left untouched until they are used


class Block:
    """A run of elements of one type.

    `cells` holds the elements as plain Python values, and `raw` their bytes where they have any. A block
    with a `parent` is a part of it: it dies with the parent, and closing it does nothing unless it is the
    parent's bytes under another type (`is_cast`).
    """

    __slots__ = (
        "__weakref__",
        "address",
        "cells",
        "closed",
        "held",
        "is_cast",
        "kind",
        "parent",
        "raw",
        "references",
        "shared",
        "storage",
        "stride",
        "vouched",
    )

    def __init__(
        self,
        cells: Any,
        kind: type,
        address: int,
        stride: int = WORD,
        *,
        raw: memoryview | None = None,
        storage: object = None,
        parent: Block | None = None,
        is_cast: bool = False,
    ) -> None:
        self.cells = cells
        self.kind = kind
        self.address = address
        self.stride = stride
        self.raw = raw
        self.storage = storage
        self.parent = parent
        self.is_cast = is_cast
        self.closed = False
        self.references = 0
        self.held: dict[object, Any] | None = None  # the memory that addresses stored in it refer to
        self.shared: list[weakref.ref[Any]] = []  # the pointers to it that a parent module holds
        self.vouched: weakref.ref[Any] | None = None

    @classmethod
    def of_objects(cls, cells: list[Any], kind: type) -> Block:
        """Python objects, with one word reserved for each so that their addresses are distinct."""
        storage = (ctypes.c_int64 * (len(cells) or 1))()
        return cls(cells, kind, ctypes.addressof(storage), storage=storage)

    def is_alive(self) -> bool:
        return not self.closed and (self.parent is None or self.parent.is_alive())

    def length(self) -> int:
        """The number of elements. Those of a C struct are only its bytes."""
        return len(self.cells) // (self.stride if self.raw is not None and self.raw is self.cells else 1)

    def is_endless(self) -> bool:
        return self.raw is not None and len(self.raw) > ENDLESS // 2

    def owner(self) -> Block:
        """The allocation that this is a cast of."""
        return self.parent.owner() if self.is_cast and self.parent is not None else self

    def retain(self) -> None:
        owner = self.owner()
        if owner.parent is None and not owner.closed:
            owner.references += 1

    def release(self) -> bool:
        """Closes it unless a reference is left, and says whether that freed it."""
        owner = self.owner()
        if owner.closed:
            return False
        owner.references = max(owner.references - 1, 0)
        if not owner.references:
            owner.close()
        return owner.closed

    def vouch_for(self, handle: Any) -> None:
        """Lets one handle go to C without a check, until this closes or vouches for another."""
        if self.vouched is not None and (previous := self.vouched()) is not None:
            previous._checked = 0
        self.vouched = None if handle is None else weakref.ref(handle)

    def close(self) -> None:
        if self.parent is None:
            self.vouch_for(None)
            for reference in self.shared:
                if (module := reference()) is not None:
                    module._leave_parents()
            self.closed = True
            self.cells, self.raw, self.storage, self.held, self.references = (), None, None, None, 0
        elif self.is_cast:
            self.parent.close()

    def part(self, cells: Any, kind: type, address: int | None = None) -> Block:
        return Block(cells, kind, self.address if address is None else address, parent=self)


NULL = Block((), object, 0)
NULL.close()


def allocate_bytes(size: int) -> tuple[memoryview, int]:
    """Zeroed, aligned bytes and their address. A spare zero follows them, which ends a C string."""
    padded = size + _ALIGNMENT
    try:
        storage = bytearray(padded) if size < _LARGE else mmap.mmap(-1, padded, mmap.MAP_PRIVATE)
    except (OSError, OverflowError):
        raise MemoryError(f"cannot allocate {size} bytes") from None
    address = ctypes.addressof(ctypes.c_char.from_buffer(storage))
    skipped = -address % _ALIGNMENT
    return memoryview(storage)[skipped : skipped + size], address + skipped


def check_size(size: int, limit: int | None = MAX_OBJECTS) -> int:
    if size < 0:
        raise ValueError(f"size must not be negative, got {size}")
    if limit is not None and size > limit:
        raise MemoryError(f"size must be at most {limit}, got {size}")
    return size


class Cells:
    """Elements that live elsewhere, such as in a field, and are read and written through functions."""

    __slots__ = ("_read", "_write")

    def __init__(self, read: Callable[[], Sequence[Any]], write: Callable[[int, Any], object]) -> None:
        self._read = read
        self._write = write

    @classmethod
    def one(cls, read: Callable[[], Any], write: Callable[[Any], object]) -> Cells:
        return cls(lambda: (read(),), lambda _, value: write(value))

    @classmethod
    def inside(cls, outer: Any) -> Cells:
        """The items of the tuple that is the only cell of `outer`."""

        def write(index: int, value: Any) -> None:
            items = list(outer[0])
            items[index] = value
            outer[0] = tuple(items)

        return cls(lambda: outer[0], write)

    def __len__(self) -> int:
        return len(self._read())

    def __getitem__(self, index: int) -> Any:
        return self._read()[index]

    def __setitem__(self, index: int, value: Any) -> None:
        self._write(index, value)
