"""Memory that C owns, and what keeps Python's memory alive while C refers to it."""

from __future__ import annotations

from typing import Any, TypeVar

import _cffi_backend

from ..memory import ENDLESS, Block
from ..pointer import Pointer
from ..primitives import BytePointer

P = TypeVar("P", bound=Pointer)

ffi: Any = _cffi_backend.FFI()

# What addresses stored in C's memory refer to, by where they are stored. No Python object marks the end of
# that memory, so an entry stays until its place is written again.
_HELD_BY_C: dict[object, Any] = {}


def memory_at(address: int, size: int) -> memoryview:
    return memoryview(ffi.buffer(ffi.cast("char *", address), size))


def address_of(cdata: Any) -> int:
    return int(ffi.cast("uintptr_t", cdata))


class Foreign(Block):
    """C's memory, of unknown length. Its `storage` is Python's memory that it may refer to, if any.

    Most are only handed back to C, so all else is worked out when it is asked for.
    """

    __slots__ = ()
    closed = is_cast = False
    parent = None
    references = 0

    def __init__(self, kind: type[Pointer], address: int, storage: object) -> None:
        self.kind = kind
        self.address = address
        self.storage = storage
        self.held = None

    @property
    def stride(self) -> int:  # type: ignore[override]
        return self._kind()._stride()

    @property
    def raw(self) -> memoryview:  # type: ignore[override]
        return memory_at(self.address, ENDLESS)

    @property
    def cells(self) -> Any:
        return self._kind()._over(self.raw, self.address).cells

    def _kind(self) -> type[Pointer]:
        return self.kind

    def is_endless(self) -> bool:
        return True

    def length(self) -> int:
        return ENDLESS // self.stride

    def retain(self) -> None:
        """Only the library can free it."""

    def release(self) -> bool:
        return False

    def close(self) -> None:
        """Only the library can free it."""


class _ReadOnly(Foreign):
    __slots__ = ()

    @property
    def raw(self) -> memoryview:  # type: ignore[override]
        return super().raw.toreadonly()


def root_of(block: Block) -> Block:
    while block.parent is not None:
        block = block.parent
    return block


def held_in(block: Block) -> dict[object, Any]:
    """What the addresses stored in `block` refer to."""
    root = root_of(block)
    if isinstance(root, Foreign):
        return _HELD_BY_C
    if root.held is None:
        root.held = {}
    return root.held


def hold(value: object) -> object:
    """Something that keeps the memory of `value` alive, even past its `close`; None if nothing need."""
    if not isinstance(value, Pointer):
        return value
    root = root_of(value._block)
    if isinstance(root, Foreign):
        return root if root.held else root.storage
    return root, root.raw, root.held


def hold_all(values: tuple[object, ...]) -> object:
    holds = [each for each in map(hold, values) if each is not None]
    # A walk along a linked list must not build a chain as long.
    return holds[0] if len(holds) == 1 else holds or None


def pointer(cls: type[P], address: int, *sources: object) -> P | Any:
    """A pointer from C, or None for NULL. It keeps alive the arguments of the call, which it may refer to."""
    if not address:
        return None
    return cls._at(Foreign(cls, address, hold_all(sources) if sources else None))


def text(address: int, *sources: object) -> BytePointer | Any:
    """A `const char *` from C. Writing to a string literal would crash."""
    return BytePointer._at(_ReadOnly(BytePointer, address, hold_all(sources))) if address else None


def string(address: int) -> str | Any:
    return text(address).getString() if address else None


def keep(holder: Pointer | None, function: str, *values: object) -> None:
    """Lets a handle keep what the latest call of `function` gave C along with it."""
    if holder is not None:
        root = root_of(holder._block)
        if root.held is None:
            root.held = {}
        root.held[function] = values
