"""Counts and lists of names, as messages spell them."""

from __future__ import annotations

from collections.abc import Sequence

_PLURALS = {"class": "classes", "library": "libraries"}


def plural(noun: str, count: int = 2) -> str:
    return noun if count == 1 else _PLURALS.get(noun, f"{noun}s")


def counted(count: int, noun: str) -> str:
    return f"{count} {plural(noun, count)}"


def some_of(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)
