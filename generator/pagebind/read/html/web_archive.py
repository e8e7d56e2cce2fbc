"""What a browser saves as a "single file" (MHTML)."""

from __future__ import annotations

import re

_WEB_ARCHIVE = re.compile(rb"^Content-Type: multipart/related", re.MULTILINE | re.IGNORECASE)


def unpacked(data: bytes) -> bytes:
    """The page in an archive. Any other file is returned as it is."""
    if not _WEB_ARCHIVE.search(data, 0, 2048):
        return data
    from email import message_from_bytes

    parts = (part for part in message_from_bytes(data).walk() if part.get_content_type() == "text/html")
    page = next((part.get_payload(decode=True) for part in parts), None)
    return page if isinstance(page, bytes) else data
