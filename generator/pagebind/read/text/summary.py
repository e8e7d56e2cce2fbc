"""The summary tables of a text page, whose cells are parted by bars, tabs, line ends or spaces."""

from __future__ import annotations

import re
from dataclasses import replace

from pagebind.model.declarations import Class, Field, Method, Type
from pagebind.read.page import INHERITED_HEADING, as_element, is_constructor
from pagebind.read.syntax import PRIMITIVES, Parser
from pagebind.read.text.sections import BARE_LIST, FOOTER, Found, Section, Text, is_unclosed, read_notes
from pagebind.read.tokens import IDENTIFIER, DeclarationError

_LINE = re.compile(r"^[ \t]*+(?=[\w<@$])", re.MULTILINE)
_TABLE_END = re.compile(rf"^[ \t#]*+{INHERITED_HEADING}", re.MULTILINE)
_CELL_BREAK = re.compile(r"[ ]?[\t\n]|  | ?\Z")
_SENTENCE = re.compile(r" [A-Z]")
_CONSTANT = re.compile(rf"^[ \t]*+({IDENTIFIER})(?=[ ]?[\t\n]|  | ?\Z)", re.MULTILINE)
_COLUMN_NAMES = {"Description", "Modifier", "Field", "Fields", "Element", "Elements"}


def read_summary(text: Text, section: Section, header: Class) -> list[Found]:
    end = section.end
    for ending in (_TABLE_END, FOOTER):
        if match := ending.search(text.content, section.start, end):
            end = match.start()
    if section.kind in ("class", "property") or end <= section.start:
        return []
    table = text.content[section.start : end]
    cells = table.replace("|", "\t")
    if section.kind == "constant":
        return [
            (
                "constant",
                Field(
                    name=row[1], type=Type(header.name), position=text.position(section.start + row.start())
                ),
            )
            for row in _CONSTANT.finditer(cells)
            if row[1] not in _COLUMN_NAMES
        ]
    rows = _rows(text, section, cells, header)
    # A description such as "Calls reset()" parses too, but its words are not in separate cells.
    for separator in (r"\|", r"\t", r"\n", "  "):
        parted = [row for row in rows if re.search(separator, table[row[1].type_end : row[1].name_start])]
        if section.kind != "constructor" and 2 * len(parted) >= len(rows):
            rows = parted
            break
    ends = [start for start, _, _ in rows[1:]] + [len(table)]
    return [
        (section.kind, as_element(_described(member, table[parser.consumed : stop]), header))
        for (_, parser, member), stop in zip(rows, ends, strict=False)
    ]


def _rows(
    text: Text, section: Section, cells: str, header: Class
) -> list[tuple[int, Parser, Field | Method]]:
    rows: list[tuple[int, Parser, Field | Method]] = []
    offset = 0
    while line := _LINE.search(cells, offset):
        start = line.end()
        parser = Parser(cells, text.scope, start)
        try:
            member = parser.member(text.position(section.start + start))
        except DeclarationError as error:
            if section.kind in ("constructor", "method") and is_unclosed(cells, parser.name_start, error):
                raise text.fault(DeclarationError(section.start + parser.name_start, str(error))) from None
            reached = error.offset
        else:
            if _is_row(member, section.kind, header, cells, parser.consumed):
                rows.append((start, parser, member))
                offset = parser.consumed
                continue
            reached = parser.name_start
        offset = text.resume(section.start + start, section.start + reached) - section.start
    return rows


def _is_row(member: Field | Method, kind: str, header: Class, cells: str, end: int) -> bool:
    if kind == "constructor":
        return is_constructor(member, header)
    if isinstance(member, Field):
        named = member.name not in _COLUMN_NAMES and member.type.name not in _COLUMN_NAMES
        return kind != "method" and named and bool(_CELL_BREAK.match(cells, end))
    if kind != "method" or not member.returns:
        return False
    is_code = member.returns.name in PRIMITIVES or bool(member.params or member.modifiers)
    return is_code or bool(_CELL_BREAK.match(cells, end) or _SENTENCE.match(cells, end))


def _described(member: Field | Method, cell: str) -> Field | Method:
    if inherited := BARE_LIST.search(cell, 1):  # not on the row's own line
        cell = cell[: inherited.start()]
    described = read_notes(member, cell.strip().strip("|").partition("|")[0])
    return replace(described, description=" ".join(described.description.split()))
