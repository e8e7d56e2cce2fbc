"""A comment's HTML, which may be anything that its author typed, as plain text and as Markdown."""

from __future__ import annotations

import re
from functools import lru_cache
from html import unescape
from textwrap import dedent
from typing import Any, TypeAlias

from lxml import etree

from pagebind.read.page import CONTROL_CHARACTERS, tidy
from pagebind.read.spaces import plain_spaces

_Element: TypeAlias = Any  # lxml has no types

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_STARTS_LINE = _HEADINGS | {"p", "pre", "div", "li", "br", "tr", "dt", "dd"}
_PARAGRAPHS = _HEADINGS | {"p", "div", "blockquote", "ul", "ol", "dl", "table"}
_CELLS = ("td", "th")
# Marks in running text, each of which absorbs the space around it.
_LINE, _ITEM, _CELL = "\x01", "\x02", "\x03"
_MARKS = re.compile(rf"(?<!\s)\s*+[{_LINE}{_ITEM}{_CELL}][\s{_LINE}{_ITEM}{_CELL}]*+")
_MARK_OF = {"li": _ITEM, "br": _LINE, "tr": _LINE, "dt": _LINE, "dd": _LINE, "td": _CELL, "th": _CELL}
_SPACES = re.compile(r"[ \t]{2,}|\t")
_LINKS = re.compile(r"<a\s[^<>]*+>|</a>|<wbr>", re.IGNORECASE)
# What would hide the text after it. Its author meant the words: "the <title> element".
_HIDING = re.compile(
    r"<(?:/?(html|head|body|frameset|title|plaintext)\b|(style|script|textarea|xmp|iframe|noembed|noframes)\b|(!--))",
    re.IGNORECASE,
)
_PARSER = etree.HTMLParser(remove_comments=True, remove_pis=True, huge_tree=True, encoding="utf-8")


@lru_cache(maxsize=256)  # generated libraries repeat their comments
def plain_and_markdown(markup: str) -> tuple[str, str]:
    if not markup:
        return "", ""
    root = _parsed(markup)
    formatted = _Markdown(root).text()
    etree.strip_tags(root, "code")
    return _plain(root), formatted


def markdown(markup: str) -> str:
    if "<" not in markup:
        return _paragraph(CONTROL_CHARACTERS.sub("", unescape(markup)))
    return _Markdown(_parsed(markup)).text()


def _parsed(markup: str) -> _Element:
    markup = _LINKS.sub("", CONTROL_CHARACTERS.sub("", markup))
    if _HIDING.search(markup):
        markup = _shown(markup)
    root = etree.fromstring(f"<body><div>{markup}".encode(errors="replace"), _PARSER)
    etree.strip_elements(root, "style", "script", with_tail=False)
    return root


def _shown(markup: str) -> str:
    last_closing = {each[0].lower(): each.start() for each in re.finditer(r"</\w+|-->", markup)}

    def shown(tag: re.Match[str]) -> str:
        closing = "-->" if tag[3] else f"</{tag[2]}".lower()
        is_closed = not tag[1] and last_closing.get(closing, -1) > tag.start()
        return tag[0] if is_closed else f"&lt;{tag[0][1:]}"

    return _HIDING.sub(shown, markup)


def _plain(root: _Element) -> str:
    pieces = []
    for event, element in etree.iterwalk(root, ("start", "end")):
        if event == "start" and element.tag in _STARTS_LINE:
            pieces.append("\n")
        text = (element.text if event == "start" else element.tail) or ""
        pieces.append(text if text.strip(" \t\n") else "\n" if "\n" in text else text[:1])
    return tidy(plain_spaces("".join(pieces)))


class _Markdown:
    """Paragraphs keep the line breaks of the source comment, and code its indentation."""

    def __init__(self, root: _Element) -> None:
        self._blocks: list[str] = []
        self._running: list[str] = []
        walk = etree.iterwalk(root, ("start", "end"))
        for event, element in walk:
            if element.tag in _PARAGRAPHS and element.getparent().tag not in ("li", *_CELLS):
                self._end_paragraph()
            if event == "end":
                self._running.append(element.tail or "")
            elif not self._open(element):
                walk.skip_subtree()
        self._end_paragraph()

    def text(self) -> str:
        return "\n\n".join(filter(None, self._blocks))

    def _open(self, element: _Element) -> bool:
        """Whether its children are still to be read."""
        if element.tag == "pre":
            self._end_paragraph()
            self._blocks.append(_fenced("".join(element.itertext())))
        elif element.tag in ("code", "tt") and next(element.iter("pre", "p"), None) is None:
            self._running.append(_inline("".join(element.itertext())))
        elif element.tag != "button":  # a snippet's "Copy"
            self._running += (_MARK_OF.get(element.tag, ""), element.text or "")
            return True
        return False

    def _end_paragraph(self) -> None:
        if (text := "".join(self._running)).strip():
            self._blocks.append(_paragraph(_MARKS.sub(_marked, text)))
        self._running.clear()


def _marked(marks: re.Match[str]) -> str:
    return "\n- " if _ITEM in marks[0] else "\n" if _LINE in marks[0] else " | "


def _paragraph(text: str) -> str:
    return tidy(_SPACES.sub(" ", plain_spaces(text)))


def _inline(code: str) -> str:
    words = " ".join(code.split())
    if not words or "`" in words:
        return code
    return f"{' ' * code[0].isspace()}`{words}`{' ' * code[-1].isspace()}"


def _fenced(code: str) -> str:
    code = CONTROL_CHARACTERS.sub("", plain_spaces(code)).expandtabs(4)
    code = dedent("\n".join(line.rstrip() for line in code.split("\n"))).strip("\n")
    return code and f"```\n{code}\n```"
