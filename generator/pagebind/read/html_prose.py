"""A description's HTML as text: plain, and as Markdown."""

from __future__ import annotations

import re
from textwrap import dedent

from bs4 import Tag

from pagebind.read.decoding import plain_spaces
from pagebind.read.page import tidy

_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_STARTS_LINE = _HEADINGS | {"p", "pre", "div", "li", "br", "tr", "dt", "dd"}
_PARAGRAPHS = _HEADINGS | {"p", "div", "blockquote", "ul", "ol", "dl", "table"}
_LINES = {"li": "- ", "br": "", "tr": "", "dt": "", "dd": ""}
_BREAK = "\ue002"  # a line break that absorbs the space around it
_SPACE_AT_BREAK = re.compile(rf"(?<!\s)\s*+{_BREAK}[\s{_BREAK}]*+")
_SPACES = re.compile(r"[ \t]{2,}|\t")


def plain_text(block: Tag) -> str:
    pieces = (
        ("\n" if node.name in _STARTS_LINE else "") if isinstance(node, Tag) else node.get_text()
        for node in block.descendants
    )
    return tidy(plain_spaces("".join(pieces)))


def markdown(block: Tag) -> str:
    """Paragraphs keep the line breaks of the source comment, and code its indentation."""
    blocks: list[str] = []
    running: list[str] = []

    def end_paragraph() -> None:
        text = _SPACE_AT_BREAK.sub("\n", plain_spaces("".join(running)))
        blocks.append(tidy(_SPACES.sub(" ", text)))
        running.clear()

    pending = [*reversed(block.contents)]  # no recursion: unclosed tags nest without limit
    closings: list[int] = []  # how much is pending when each open paragraph ends
    while pending:
        node = pending.pop()
        if not isinstance(node, Tag):
            text = node.get_text()
            running.append(text.lstrip() if running and running[-1].endswith(f"{_BREAK}- ") else text)
        elif node.name == "pre":
            end_paragraph()
            blocks.append(_fenced(node.get_text()))
        elif node.name in ("code", "tt") and not node.find(("pre", "p")):
            running.append(_inline(node.get_text()))
        else:
            if node.name in _PARAGRAPHS and not (node.parent and node.parent.name in ("li", "td", "th")):
                end_paragraph()
                closings.append(len(pending))
            elif node.name in _LINES:
                running.append(_BREAK + _LINES[node.name])
            elif node.name in ("td", "th") and node.find_previous_sibling(("td", "th")):
                running[:] = ["".join(running).rstrip(), " | "]
            pending += reversed(node.contents)
        while closings and closings[-1] == len(pending):
            closings.pop()
            end_paragraph()
    end_paragraph()
    return "\n\n".join(filter(None, blocks))


def _inline(code: str) -> str:
    words = " ".join(code.split())
    if not words or "`" in words:
        return code
    return f"{' ' * code[0].isspace()}`{words}`{' ' * code[-1].isspace()}"


def _fenced(code: str) -> str:
    lines = (line.rstrip() for line in plain_spaces(code).expandtabs(4).split("\n"))
    code = dedent("\n".join(lines)).strip("\n")
    return code and f"```\n{code}\n```"
