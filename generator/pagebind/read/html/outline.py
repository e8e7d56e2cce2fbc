"""A class page's sections and inherited lists, from its anchors, which are the same in every language."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from pagebind.model.declarations import Inherited, MemberKind
from pagebind.read.html.markup import plain
from pagebind.read.page import inherited_list
from pagebind.read.syntax import Scope

# Releases part an anchor's words with `_`, `.` or `-`.
_ANCHOR = re.compile(
    r"""=(?:(?<=\sid=)|(?<=\s(?i:name)=))["']?(?:annotation.(?:type|interface).(?:required.|optional.)?)?(?:
        (?P<kind>nested|enum|field|property|constructor|method|element)(?:.class|.constant)?
        [_.-](?P<part>summary|detail)["'\s>]
      | (?P<inherited>nested|field|propertie|method)(?:.classe)?s.inherited.from.class.(?P<base>[^"'\s<>]++)
    )""",
    re.VERBOSE,
)
_CODE = re.compile(r"<code>", re.IGNORECASE)
_CODE_END = re.compile(r"</code>|\Z", re.IGNORECASE)
_LINK_TEXT = re.compile(r"<a\s[^<>]*+>([^<\s]++)</a>", re.IGNORECASE)
_INHERITED_KINDS: dict[str, MemberKind] = {"nested": "class", "field": "field", "method": "method"}


@dataclass(frozen=True, slots=True)
class Section:
    part: str  # summary, inherited or detail
    kind: str  # nested, enum, field, property, constructor, method or element
    start: int
    end: int
    base: str  # of an inherited list


class Outline:
    """The sections of `text` from `start` to `end`."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self._text = text
        self._end = end
        anchors = list(_ANCHOR.finditer(text, start, end))
        self._starts = [text.rfind("<", 0, anchor.start()) for anchor in anchors]
        self._sections = [
            Section(
                each["part"] or "inherited",
                each["kind"] or each["inherited"],
                first,
                last,
                each["base"] or "",
            )
            for each, first, last in zip(anchors, self._starts, [*self._starts[1:], end], strict=False)
        ]

    def kind_at(self, offset: int) -> str | None:
        """What the details at an offset are of, if an anchor says."""
        index = bisect_right(self._starts, offset)
        section = self._sections[index - 1] if index else None
        return section.kind if section and section.part == "detail" else None

    def next_start(self, offset: int) -> int:
        index = bisect_right(self._starts, offset)
        return self._starts[index] if index < len(self._starts) else self._end

    def summaries(self) -> Iterator[Section]:
        return (each for each in self._sections if each.part == "summary" and each.kind != "nested")

    def inherited(self, scope: Scope) -> Iterator[Inherited]:
        for section in self._sections:
            kind = _INHERITED_KINDS.get(section.kind) if section.part == "inherited" else None
            if kind and (code := _CODE.search(self._text, section.start, section.end)):
                end = _CODE_END.search(self._text, code.end(), section.end)
                names = _names(self._text[code.end() : end.start() if end else section.end])
                link = _LINK_TEXT.search(self._text, section.start, code.start())
                base = link[1] if link else section.base.replace(":D", "$")  # JDK 8's escape
                yield inherited_list(kind, base, names, scope)


_names = lru_cache(maxsize=32)(plain)  # most pages of a site inherit the same few lists
