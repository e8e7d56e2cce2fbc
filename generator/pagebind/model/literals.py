"""Text as a Python string literal."""

from __future__ import annotations


def quote(text: str, mark: str = '"') -> str:
    """A string literal that can only ever be text."""
    return mark + escape(text, mark) + mark


def escape(text: str, mark: str) -> str:
    """What stands between two `mark`s."""
    return "".join(
        f"\\{character}" if character == mark else character if character in "'\"" else repr(character)[1:-1]
        for character in text
    )
