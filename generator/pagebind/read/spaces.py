"""The spaces that Javadoc and browsers put where Java has plain ones, or none."""

from __future__ import annotations

import re

_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u3000\f\v]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")


def plain_spaces(text: str) -> str:
    """Non-breaking spaces as spaces, and zero-width ones gone."""
    return text if text.isascii() else _INVISIBLE.sub("", _SPACES.sub(" ", text))
