"""How every stage says where bad input is and what is wrong with it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, order=True, slots=True)
class Position:
    """A place in an input file; line 0 stands for the whole file."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True, order=True, slots=True)
class Diagnostic:
    """One fault or warning, printed as one line."""

    position: Position
    message: str

    def __str__(self) -> str:
        return " ".join(f"{self.position}: {self.message}".splitlines())


class InputError(Exception):
    """Bad input. The command prints one line for each diagnostic and exits 2."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    @classmethod
    def at(cls, position: Position, message: str) -> InputError:
        return cls(Diagnostic(position, message))

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def raise_if_any(diagnostics: Iterable[Diagnostic]) -> None:
    """Report every fault at once, in file order."""
    if faults := sorted(set(diagnostics)):
        raise InputError(*faults)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A "did you mean" clause for an unknown name, or nothing when no known name is close."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in sorted(known)}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f"; did you mean {by_folded[close[0]]}?" if close else ""
