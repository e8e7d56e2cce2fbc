"""One difference between two releases of an API, and how a list of them is printed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, TypeAlias

FORMAT = 1

Subject: TypeAlias = Literal["class", "base", "constructor", "method", "option", "alternative", "field"]
Verb: TypeAlias = Literal["added", "removed", "changed", "renamed"]


@dataclass(frozen=True, slots=True)
class Difference:
    """What happened to a class or to one of its members."""

    verb: Verb
    subject: Subject
    name: str
    breaking: bool
    old: str | None = None
    new: str | None = None
    reason: str = ""

    def __str__(self) -> str:
        what = " -> ".join(dict.fromkeys(filter(None, (self.old, self.new)))) or self.name
        return f"{self.verb} {self.subject} {what}" + (f" ({self.reason})" if self.reason else "")


@dataclass(frozen=True, slots=True)
class Change:
    """A difference in a class, which has its new name unless it was removed."""

    cls: str
    package: str | None
    difference: Difference


def breaks(changes: Sequence[Change]) -> bool:
    return any(change.difference.breaking for change in changes)


def as_text(changes: Sequence[Change]) -> Iterator[str]:
    for (package, name), group in groupby(changes, key=lambda change: (change.package, change.cls)):
        yield f"{package}.{name}" if package else name
        for change in group:
            yield f"  {'BREAKING' if change.difference.breaking else 'compatible':<12}{change.difference}"
    count, breaking = len(changes), sum(change.difference.breaking for change in changes)
    yield f"\n{count} change{'s' * (count != 1)}, {breaking} breaking." if changes else "No changes."


def as_json(changes: Sequence[Change]) -> dict[str, Any]:
    return {"format": FORMAT, "breaking": breaks(changes), "changes": [_json(change) for change in changes]}


def _json(change: Change) -> dict[str, Any]:
    difference = change.difference
    return {
        "class": change.cls,
        "package": change.package,
        "change": difference.verb,
        "subject": difference.subject,
        "name": difference.name,
        "breaking": difference.breaking,
        "old": difference.old,
        "new": difference.new,
        "reason": difference.reason or None,
    }
