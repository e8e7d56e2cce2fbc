"""The layouts of pages. A new one is a module that fits `Layout`, and a line in `LAYOUTS`."""

from __future__ import annotations

import logging
from typing import Protocol

from bs4.dammit import UnicodeDammit

from pagebind.read import declaration_page
from pagebind.read.html import dokka, jdk6, jdk7, other, web_archive
from pagebind.read.page import Page
from pagebind.read.text import copied

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # its remark on bad bytes names no file


class Layout(Protocol):
    def recognises(self, text: str, /) -> bool:
        """By content, whatever the file is called."""

    def read_page(self, text: str, file: str, /) -> Page | None: ...


# The first that recognises a page reads it.
LAYOUTS: tuple[Layout, ...] = (
    declaration_page,
    dokka,
    jdk7,
    jdk6,
    other,
    copied,
)


def read_page(data: bytes, file: str) -> Page | None:
    """The class that a file declares, or None for an index, a tree or another of Javadoc's own pages."""
    text = page_text(web_archive.unpacked(data))
    return next(layout for layout in LAYOUTS if layout.recognises(text)).read_page(text, file)


def page_text(data: bytes) -> str:
    text = UnicodeDammit(data, user_encodings=["utf-8"], is_html=True).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")
