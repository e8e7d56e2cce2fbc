"""The details of a text page: full declarations, among prose that may quote others."""

from __future__ import annotations

import re
from dataclasses import replace

from pagebind.model.declarations import Class, Field, Method
from pagebind.model.diagnostics import InputError
from pagebind.read.page import as_element, is_constructor
from pagebind.read.syntax import Parser
from pagebind.read.text.sections import Found, Section, Text, is_unclosed, read_notes
from pagebind.read.tokens import DOTTED, DeclarationError

_NAME_LINE = re.compile(rf"^[ \t#]*+({DOTTED})(?: ?Link icon)?[ \t]*+(?:\n\s*+|\Z)", re.MULTILINE)
_START = re.compile(r"@[A-Za-z]|(?:public|protected)(?:\s|\Z)")
_DEFAULT = re.compile(r"^[ \t]*+Default:\s++", re.MULTILINE)
_CELL_BREAK = re.compile(r"protected [^\n]*?(?:\t|\n|  )")  # a summary prints `protected` too


def read_details(text: Text, section: Section, header: Class) -> list[Found]:
    """In a section with headings, a member is a line with its name and then its declaration."""
    if section.kind not in ("constant", "field", "constructor", "method", "element"):
        return []
    content = text.content
    found: list[tuple[int, Field | Method, int]] = []
    offset = section.start
    while heading := _NAME_LINE.search(content, offset, section.end):
        name, start = heading[1].rpartition(".")[2], heading.end()
        parser = Parser(content, text.scope, start)
        declares = _START.match(content, start)
        try:
            member = parser.member(text.position(start))
            # Two lines of a list of links, as under "See Also", would parse as a field.
            is_list = not member.modifiers and "\n" in content[parser.type_end : parser.name_start]
            if (
                member.name == name
                and not (is_list and isinstance(member, Field))
                and _fits(member, section.kind, header)
                and text.ends_line(parser.consumed)
            ):
                found.append((heading.start(), as_element(member, header), parser.consumed))
                offset = parser.consumed
                continue
            if declares and parser.kind == "end":
                raise parser.unexpected(f"the rest of {name}")
            offset = text.resume(start - 1, parser.name_start) if declares else start
        except DeclarationError as error:
            named = content.startswith(name, parser.name_start) and parser.name_start >= start
            if declares and (error.at_end or named):
                raise text.fault(error) from None
            offset = start
    if not found:  # the names were lost, or the page ends here
        members = _scan(text, header, section.start, section.end, fields=True)[0]
        if not members and section.end == len(content):
            raise InputError.at(
                text.position(section.heading), "the page is cut short: this section is empty"
            )
        return [
            (
                section.kind if kind == "field" and section.kind in ("constant", "element") else kind,
                as_element(member, header),
            )
            for kind, member in members
        ]
    ends = [start for start, _, _ in found[1:]] + [section.end]
    return [
        (section.kind, _with_default(text, read_notes(member, content[start:end]), section, start, end))
        for (_, member, start), end in zip(found, ends, strict=True)
    ]


def read_unheaded_details(
    text: Text, sections: list[Section], header: Class, offset: int
) -> tuple[list[Found], int]:
    """Declarations glued to the prose before them, and the offset of the first."""
    start = sections[-1].start if sections else offset
    return _scan(text, header, start, len(text.content), fields=False)


def _scan(text: Text, header: Class, offset: int, end: int, *, fields: bool) -> tuple[list[Found], int]:
    content = text.content
    found: list[Found] = []
    seen: set[Field | Method] = set()
    first = end
    while candidate := _START.search(content, offset, end):
        start = candidate.start()
        parser = Parser(content, text.scope, start)
        try:
            member = parser.member(text.position(start))
        except DeclarationError as error:
            if error.at_end or (parser.name_start > start and is_unclosed(content, parser.name_start, error)):
                raise text.fault(error) from None
            offset = max(start + 1, error.offset)
            continue
        offset = parser.consumed
        if isinstance(member, Field) and not fields:
            if parser.kind == "end":
                raise text.fault(parser.unexpected("'('"))
            if content[start - 1] == " ":  # prose, as in "part of the public Java API"
                continue
        kind = "field" if isinstance(member, Field) else "method" if member.returns else "constructor"
        is_row = (
            not fields
            and "public" not in member.modifiers
            and _CELL_BREAK.search(content, start, parser.name_start)
        )
        if member.modifiers and text.ends_line(offset) and _fits(member, kind, header) and not is_row:
            first = min(first, start)
            if member not in seen:
                seen.add(member)
                found.append((kind, member))
    return found, first


def _fits(member: Field | Method, kind: str, header: Class) -> bool:
    if kind == "constructor":
        return is_constructor(member, header)
    if isinstance(member, Method):
        return kind in ("method", "element") and member.returns is not None
    return kind != "method"


def _with_default(
    text: Text, member: Field | Method, section: Section, start: int, end: int
) -> Field | Method:
    label = _DEFAULT.search(text.content, start, end) if section.kind == "element" else None
    if not label or not isinstance(member, Method):
        return member
    try:
        return replace(member, default=Parser(text.content, text.scope, label.end()).value())
    except DeclarationError as error:
        raise text.fault(error) from None
