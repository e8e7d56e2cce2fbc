"""What a run found, and what the package's own report admits to lacking."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path


class DifferenceError(Exception):
    """The package does not do what a page says."""


def expect(holds: object, message: str) -> None:
    if not holds:
        raise DifferenceError(message)


@dataclass
class Findings:
    differences: list[str] = field(default_factory=list)
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By kind of class and by column."""
    refused: list[str] = field(default_factory=list)
    """Members that took their arguments' types but none of the values that were tried."""

    @contextmanager
    def checking(self, subject: str) -> Iterator[None]:
        """Any exception inside is a difference in `subject`, and the run goes on."""
        try:
            yield
        except DifferenceError as difference:
            self.differences.append(f"{subject}: {difference}")
        except Exception as error:
            self.differences.append(f"{subject}: raised {type(error).__name__}: {error}")

    def table(self) -> str:
        columns = ("classes", "members called", "refused the samples", "left out")
        kinds = sorted({kind for kind, _ in self.counts})
        rows: list[list[object]] = [
            [kind.replace("_", " "), *(self.counts[kind, name] for name in columns)] for kind in kinds
        ]
        rows.append(["all", *(sum(self.counts[kind, name] for kind in kinds) for name in columns)])
        rows.insert(0, ["kind", *columns])
        return "\n".join(
            f"{row[0]:<16}"
            + "".join(f"{cell:>{len(name) + 2}}" for cell, name in zip(row[1:], columns, strict=True))
            for row in rows
        )


def left_out(folder: Path) -> frozenset[str]:
    """The names in the "Left out" sections of a package's REPORT.md."""
    sections = re.split(r"^## ", (folder / "REPORT.md").read_text(encoding="utf-8"), flags=re.MULTILINE)
    listed = "".join(section for section in sections if section.startswith("Left out"))
    return frozenset(re.findall(r"`([^`]+)`", listed))
