"""C's types, as the compiler has laid them out."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["void", "bool", "int", "float", "complex", "pointer", "array", "record", "function", "other"]


@dataclass(frozen=True)
class RecordMember:
    name: str
    """Empty for a struct or union whose members count as its parent's."""
    type: CType
    offset: int
    bits: tuple[int, int] | None = None
    """Of a bit field: its first bit within the byte at `offset`, and its width."""


@dataclass(eq=False)
class Record:
    """A struct or union. There is one object for each, whatever it is called."""

    size: int | None
    """None if the headers do not define it."""
    is_union: bool
    members: list[RecordMember] = field(default_factory=list, repr=False)

    def member(self, name: str) -> RecordMember | None:
        for each in self.members:
            if each.name == name:
                return each
            if not each.name and each.type.record and (inner := each.type.record.member(name)):
                return RecordMember(name, inner.type, each.offset + inner.offset, inner.bits)
        return None


@dataclass(frozen=True)
class CType:
    """Typedefs are resolved, and survive only in `spelling`."""

    kind: Kind
    spelling: str
    """The headers' declaration of something of this type, with `@` for its name."""
    size: int = 0
    signed: bool = False
    const: bool = False
    target: CType | None = None
    """What a pointer points to, an array's item, or a function's result."""
    length: int = 0
    """Of an array; 0 if it is not declared."""
    params: tuple[CType, ...] = ()
    variadic: bool = False
    record: Record | None = None
    is_unsigned_enum: bool = False
    """It is `signed` as its constants are, but the compiler stores it without a sign."""

    @property
    def stores_sign(self) -> bool:
        return self.signed and not self.is_unsigned_enum

    def declare(self, name: str = "") -> str:
        return self.spelling.replace("@", name).strip()

    @property
    def inner(self) -> CType:
        assert self.target is not None
        return self.target

    @property
    def item(self) -> CType:
        """What an array of any number of dimensions holds; any other type itself."""
        return self.inner.item if self.kind == "array" else self

    @property
    def lengths(self) -> tuple[int, ...]:
        return (self.length, *self.inner.lengths) if self.kind == "array" else ()

    @property
    def holds_addresses(self) -> bool:
        record = self.item.record
        return self.item.kind == "pointer" or any(
            each.type.holds_addresses for each in (record.members if record else ())
        )

    def decayed(self) -> CType:
        """The type of the value that a name of this type gives."""
        if self.kind not in ("array", "function"):
            return self
        return CType("pointer", self.spelling, WORD, target=self.inner if self.kind == "array" else self)


WORD = 8
VOID = CType("void", "void @")
