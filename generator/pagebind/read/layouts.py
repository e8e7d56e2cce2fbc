"""Recognises a page's layout by its content, whatever the file is called."""

from __future__ import annotations

import re

from pagebind.read import declaration_page, text
from pagebind.read.decoding import decode, plain_spaces
from pagebind.read.page import Page

_HTML = re.compile(r"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)
_FIRST_TAG = re.compile(r"^[ \t]*+<[!?a-zA-Z]", re.MULTILINE)


def read_page(data: bytes, file: str) -> Page | None:
    """The class that a file declares, or None for an index, a tree or another of Javadoc's own pages."""
    content = decode(data, file)
    if declaration_page.is_declaration_page(plain_spaces(content[:1000])):
        return declaration_page.read_page(plain_spaces(content), file)
    if _HTML.search(content, 0, 4096) and _FIRST_TAG.search(content, 0, 4096):
        from pagebind.read import html  # Beautiful Soup takes longer to import than the specs take to read

        return html.read_page(content, file)
    return text.read_page(plain_spaces(content), file)
