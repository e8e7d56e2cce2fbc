"""Tells a file that merely lies beside the pages, such as a licence, from a page that went wrong."""

from __future__ import annotations

import re

from pagebind.read.page import NotAPage
from pagebind.read.sources import Source
from pagebind.read.tokens import DOTTED

_DOCUMENT = re.compile(
    r"readme|licen[cs]e|copying|copyright|notice|third.?party|authors|contribut|change(?:s|log)|notes"
    r"|dependencies|robots|(?:package|element)-list",
    re.IGNORECASE,
)
_SERVER_REPLY = re.compile(
    r"\b[45]\d\d\b|error|not found|forbidden|denied|unavailable|too many|(?:log|sign).?in|just a moment",
    re.IGNORECASE,
)


def is_document(source: Source, content: NotAPage) -> bool:
    """One of those that come with any library."""
    named_so = _DOCUMENT.search(source.stem) or "/legal/" in source.name
    is_failed_page = _is_class_name(source.stem) and _is_failed_download(content)
    return source.origin != "named" and bool(named_so) and not is_failed_page


def is_stray(source: Source, content: NotAPage) -> bool:
    return source.origin != "named" and not (_is_class_name(source.stem) or _is_failed_download(content))


def _is_class_name(stem: str) -> bool:
    return bool(re.fullmatch(DOTTED, stem)) and not (stem.islower() or stem.isupper())


def _is_failed_download(content: NotAPage) -> bool:
    return content.opening is None or bool(_SERVER_REPLY.search(content.opening))
