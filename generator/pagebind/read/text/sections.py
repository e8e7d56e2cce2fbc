"""Finds the way around a text page: its lines, its sections, and the notes under a declaration."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import TypeVar

from pagebind.model.declarations import Declaration, Doc, Field, Method
from pagebind.model.diagnostics import InputError, Position
from pagebind.read.page import tidy
from pagebind.read.syntax import Scope
from pagebind.read.tokens import DOTTED, IDENTIFIER, DeclarationError

Found = tuple[str, Field | Method]  # a member, with the kind of section that it belongs to
_Declared = TypeVar("_Declared", bound=Declaration)

_KINDS = {
    "Nested Class": "class",
    "Enum Constant": "constant",
    "Field": "field",
    "Property": "property",
    "Constructor": "constructor",
    "Method": "method",
    "Element": "element",
}
HEADING = re.compile(
    rf"^[ \t#]*+(?:Required |Optional )?({'|'.join(_KINDS)}) ++(Summary|Details?)(?: ?Link icon)?[ \t]*$",
    re.MULTILINE,
)
# A table's first row, which is all that marks a summary once the headings are lost.
COLUMNS = re.compile(
    rf"^[ \t|]*+(?:Modifier(?: and Type)?[ \t|]++)?(?:Required |Optional )?({'|'.join(_KINDS)}|Class)"
    r"(?: and |[ \t|]++)Description[ \t|]*$",
    re.MULTILINE,
)
FOOTER = re.compile(
    r"^[ \t]*+(?:Copyright\b|Skip navigation links|Report a bug)", re.MULTILINE | re.IGNORECASE
)
# Inherited names that have lost their heading.
BARE_LIST = re.compile(rf"^[ \t]*+{DOTTED}(?:, {DOTTED})++[ \t]*+$", re.MULTILINE)
_NOTE = re.compile(
    r"^[ \t]*+(?:Overrides|Specified by|Parameters|Type Parameters|Returns|Throws|Since|See Also|Default"
    r"|Author|Version):[ \t]*$",
    re.MULTILINE,
)
_COPIED = re.compile(r"^[ \t]*+Description copied from .*\n?", re.MULTILINE)
_DEPRECATED = re.compile(r"\s*+Deprecated(?:\.|, for removal)")
_CALL = re.compile(rf"{IDENTIFIER}\(")
_REST_OF_LINE = re.compile(r"[ \t]*+(?:\n|\Z)")


class Text:
    """A page's text, with the means to turn an offset into a position."""

    def __init__(self, content: str, file: str) -> None:
        self.content = content
        self.scope = Scope()
        self._file = file
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", content))]

    def position(self, offset: int) -> Position:
        return Position(self._file, bisect_right(self._line_starts, offset))

    def fault(self, error: DeclarationError) -> InputError:
        return InputError.at(self.position(error.offset), str(error))

    def ends_line(self, offset: int) -> bool:
        return bool(_REST_OF_LINE.match(self.content, offset))

    def resume(self, start: int, reached: int) -> int:
        """Where to look after a false start. Never parsing the lines between again keeps the time linear."""
        return max(start + 1, self._line_starts[bisect_right(self._line_starts, reached) - 1])


@dataclass(frozen=True, slots=True)
class Section:
    kind: str
    details: bool
    heading: int  # offsets of the heading, of the text under it, and of the next section
    start: int
    end: int


def find_sections(text: Text, offset: int) -> list[Section]:
    content = text.content
    marks = [(match, _KINDS[match[1]], match[2] != "Summary") for match in HEADING.finditer(content, offset)]
    # Summaries come first: a heading of details above one is a line of the class's description.
    first = next((index for index, (_, _, details) in enumerate(marks) if not details), None)
    if first is None:
        limit = marks[0][0].start() if marks else len(content)
        tables = COLUMNS.finditer(content, offset, limit)
        marks = [(match, _KINDS.get(match[1], "class"), False) for match in tables] + marks
    else:
        del marks[:first]
    ends = [match.start() for match, _, _ in marks[1:]] + [len(content)]
    return [
        Section(kind, details, match.start(), match.end(), end)
        for (match, kind, details), end in zip(marks, ends, strict=False)
    ]


def is_unclosed(content: str, name_start: int, error: DeclarationError) -> bool:
    """Whether a failed parse was of a member whose parameters open and never close, and not of prose."""
    if not _CALL.match(content, name_start):
        return False
    written = (
        content[name_start : error.offset] + content[error.offset : error.offset + 1000].partition("\n")[0]
    )
    # The failure shows on the line after a cut, where the next member's brackets are in balance.
    return error.at_end or written.count("(") > written.count(")")


def read_notes(declared: _Declared, prose: str) -> _Declared:
    """Adds the description and deprecation that follow a declaration."""
    for ending in (_NOTE, FOOTER):
        if match := ending.search(prose):
            prose = prose[: match.start()]
    deprecated = declared.deprecated or bool(_DEPRECATED.match(prose))
    description = tidy(_COPIED.sub("", prose))
    return replace(declared, deprecated=deprecated, description=description, doc=Doc(description))
