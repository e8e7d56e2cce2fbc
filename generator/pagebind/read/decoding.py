"""Turns a page's bytes into plain text, however it was saved."""

from __future__ import annotations

import codecs
import re

from pagebind.model.diagnostics import InputError, Position

_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u3000\f\v]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
_WEB_ARCHIVE = re.compile(rb"^Content-Type: multipart/related", re.MULTILINE | re.IGNORECASE)


def decode(data: bytes, file: str) -> str:
    if _WEB_ARCHIVE.search(data, 0, 2048):
        data = _archived_page(data)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("windows-1252", "replace")
    if "\0" in text[:200]:
        raise InputError.at(
            Position(file), "not a page: the file is binary, or UTF-16 without a byte-order mark"
        )
    if not text or text.isspace():
        raise InputError.at(Position(file), "the file is empty")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def plain_spaces(text: str) -> str:
    """Non-breaking spaces as spaces, and zero-width ones gone."""
    return text if text.isascii() else _INVISIBLE.sub("", _SPACES.sub(" ", text))


def _archived_page(data: bytes) -> bytes:
    """The page in what a browser saves as a "single file" (MHTML)."""
    from email import message_from_bytes

    parts = (part for part in message_from_bytes(data).walk() if part.get_content_type() == "text/html")
    page = next((part.get_payload(decode=True) for part in parts), None)
    return page if isinstance(page, bytes) else data
