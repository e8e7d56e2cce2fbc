"""`[calls.NAME]`: what `verify` tries of an entry of the table. docs/verifying.md describes the notation."""

from __future__ import annotations

from dataclasses import dataclass

from pagebind.semantics.entries import Entry
from pagebind.semantics.verification import Call, Difference, Snippet


@dataclass(frozen=True, kw_only=True)
class CallsEntry(Entry):
    like: str = ""
    """The entry whose calls these add to."""
    inputs: tuple[Call, ...] = ()
    refuses: tuple[Call, ...] = ()
    then: Snippet | None = None
    """What is compared in place of `result`, where that is not unique, as the signs of eigenvectors are not."""
    random: bool = False
    stands_for: Snippet | None = None
    """For a name that PyTorch lacks, a function that gives there what `then` gives here."""
    not_derivative: str = ""
    """Why finite differences do not give its gradient."""
    differences: tuple[Difference, ...] = ()
