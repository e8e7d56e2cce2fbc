"""The keys that only the pages' face reads. docs/specs-pages.md describes them for users."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pagebind.semantics.code import Code, Expression, Text
from pagebind.semantics.methods import Method


@dataclass(frozen=True, kw_only=True)
class PrintedIf:
    when: Expression
    text: Text


@dataclass(frozen=True, kw_only=True)
class PagesSection:
    """`[module.NAME.pages]`: where the page's module differs from the `nn` one."""

    print: Text | tuple[Text | PrintedIf, ...] | None = None
    name: str = ""
    """What `name()` returns, where it is not the C++ name of the class."""
    options: Mapping[str, Expression] = field(default_factory=dict)
    """Arguments of the `nn` signature, in terms of the page's fields."""
    fields: Mapping[str, Expression] = field(default_factory=dict)
    """Fields of the stored options that the constructor's own options do not give."""
    attributes: Mapping[str, Expression] = field(default_factory=dict)
    setup: Code | None = None
    """In place of the module's `setup`."""
    methods: Mapping[str, Method] = field(default_factory=dict)

    @property
    def pieces(self) -> tuple[Text | PrintedIf, ...]:
        return self.print if isinstance(self.print, tuple) else (self.print,) if self.print else ()

    def code(self) -> Iterator[Code]:
        for piece in self.pieces:
            yield from (piece.when, piece.text) if isinstance(piece, PrintedIf) else (piece,)
        yield from (*self.options.values(), *self.fields.values(), *self.attributes.values())
        yield from filter(None, [self.setup])
        for method in self.methods.values():
            yield from method.code()
