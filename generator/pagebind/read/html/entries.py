"""Makes a class of the entries into which a layout has cut a page."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from pagebind.model.declarations import Class, Field, Method
from pagebind.model.diagnostics import InputError, Position
from pagebind.read.html.comment import Comment, with_comment
from pagebind.read.html.markup import java_source
from pagebind.read.html.outline import Outline
from pagebind.read.page import Page, as_element, assemble, resembles_constant
from pagebind.read.syntax import Parser, Scope
from pagebind.read.tokens import DeclarationError


@dataclass(frozen=True, slots=True)
class Entry:
    """A declaration on a page."""

    offset: int
    source: str
    comment: Comment
    kind: str | None = None  # that of its section


class ClassBuilder:
    """Takes the class's own entry, and then those of its members in the order of the page."""

    def __init__(self, text: str, file: str, package: str | None, entry: Entry) -> None:
        self._text = text
        self._file = file
        self._counted, self._line = 0, 1
        self._scope = Scope(package, qualifies=True)
        self._members: list[Field | Method] = []
        self._constants: list[Field] = []
        self._count = 0
        position = self._position(entry.offset)
        try:
            parser = Parser(entry.source, self._scope)
            self.header: Class = with_comment(parser.class_header(position), entry.comment)
            parser.finish()
        except DeclarationError as error:
            raise InputError.at(position, str(error)) from None

    def add(self, entry: Entry) -> None:
        self._count += 1
        if entry.kind == "property":  # JavaFX's properties repeat their methods
            return
        position = self._position(entry.offset)
        try:
            member = self._member(entry, position)
        except DeclarationError as error:
            raise InputError.at(position, str(error)) from None
        is_constant = entry.kind == "enum" if entry.kind else resembles_constant(member, self.header)
        if isinstance(member, Field) and is_constant:
            self._constants.append(member)
        else:
            self._members.append(member)

    def check_count(self, outline: Outline, row: re.Pattern[str]) -> None:
        """Members are read from the details, and counted against the rows of the summary."""
        listed = sum(len(row.findall(self._text, each.start, each.end)) for each in outline.summaries())
        if self._count < listed:
            raise InputError.at(
                Position(self._file, self._line),
                f"the page is damaged: its summary lists {listed} members, and its details {self._count}",
            )

    def page(self, outline: Outline) -> Page:
        return Page(assemble(self.header, self._members, self._constants, outline.inherited(self._scope)))

    def _member(self, entry: Entry, position: Position) -> Field | Method:
        parser = Parser(entry.source, self._scope)
        member = with_comment(as_element(parser.member(position), self.header), entry.comment)
        if isinstance(member, Field) and entry.kind in ("constructor", "method"):
            raise parser.unexpected("'('")
        parser.finish()
        is_element = self.header.form == "annotation"
        if is_element and isinstance(member, Method) and (default := entry.comment.default()):
            return replace(member, default=Parser(java_source(default), self._scope).value())
        return member

    def _position(self, offset: int) -> Position:
        self._line += self._text.count("\n", self._counted, offset)
        self._counted = offset
        return Position(self._file, self._line)


def detail_entries(
    text: str,
    details: Iterable[re.Match[str]],
    outline: Outline,
    source: Callable[[str], str],
    comment: Callable[[str], Comment],
) -> Iterator[Entry]:
    """Each match is a member's heading and `signature`. Its comment runs to the next member or section."""
    found = list(details)
    for detail, following in zip(found, [*(each.start() for each in found[1:]), len(text)], strict=False):
        start = detail.start("signature")
        end = min(following, outline.next_start(start))
        yield Entry(
            start, source(detail["signature"]), comment(text[detail.end() : end]), outline.kind_at(start)
        )


def no_declaration(file: str) -> InputError:
    return InputError.at(Position(file), "the page is damaged: it has no class declaration")
