"""What a comparison found."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from pagebind.model.diagnostics import Diagnostic
from pagebind.semantics.verification import Aspect, Difference
from pagebind.verify.makers import Array

MOST_FAILURES = 4
"""That are shown for one subject."""


@dataclass(frozen=True)
class Finding:
    aspect: Aspect
    what: str
    ours: str
    theirs: str
    error: float = math.inf
    """Relative, between numbers."""
    overflow: bool = False
    """The oracle's number is infinite or NaN."""
    accepted: bool = False
    """We accept what the oracle refuses."""

    @classmethod
    def of_numbers(cls, aspect: Aspect, what: str, ours: Array, theirs: Array, errors: Array) -> Finding:
        worst = np.unravel_index(np.argmax(errors), errors.shape)
        place = f" at {[int(index) for index in worst]}" if worst else ""
        error, overflow = float(errors[worst]), not np.isfinite(theirs[worst])
        return cls(aspect, f"{what}{place}", str(ours[worst]), str(theirs[worst]), error, overflow)


def crash(cause: str) -> Finding:
    return Finding("refusal", f"the process ended with {cause}", "may have crashed", "may have crashed")


def builtin_kind(error: Exception | None) -> type:
    """Its nearest class that both libraries have."""
    return next(cls for cls in type(error).__mro__ if cls.__module__ == "builtins")


def spelled_refusal(error: Exception | None) -> str:
    if error is None:
        return "is accepted"
    return f"raises {type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"


@dataclass(frozen=True)
class Failure:
    """An undeclared finding, with the smallest case that shows it."""

    finding: Finding
    case_number: int | None = None
    reproduction: tuple[str, ...] = ()


@dataclass
class Result:
    """All that is known of one module or function."""

    name: str
    cases: int = 0
    refused: int = 0
    """By both sides."""
    failed: int = 0
    skipped: int = 0
    inexpressible: int = 0
    """Cases with an option or an argument that the pages have no place for."""
    worst: dict[str, float] = field(default_factory=dict)
    """The largest relative error, by dtype."""
    failures: list[Failure] = field(default_factory=list)
    declared: list[Difference] = field(default_factory=list)
    """The declared differences that showed."""
    notes: list[str] = field(default_factory=list)
    faults: tuple[Diagnostic, ...] = ()
    """What is wrong with its `verify` section."""
