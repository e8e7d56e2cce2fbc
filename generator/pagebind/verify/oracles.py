"""What a package is compared with."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator

from pagebind.verify.faces import Face, NnFace
from pagebind.verify.findings import Finding, Result
from pagebind.verify.subjects import Subject


class Pairing(ABC):
    """A face of the package, and the oracle that has the same face."""

    name: str
    ours: Face
    oracle: Face
    same_exceptions: bool
    """The two raise the same types of exception."""

    def __init__(self, package: str) -> None:
        self.nn = NnFace(package)
        # Large cases are there to be split among threads, whatever the machine.
        self.nn.library.set_num_threads(2)

    @abstractmethod
    def compare_declarations(self, subject: Subject) -> Iterator[Finding]:
        """Differences that need no case to show."""

    def why_absent(self, subject: Subject) -> str | None:
        """Why the oracle lacks it, where something other than its cases say so."""
        return None

    def compare_the_rest(self) -> list[Result]:
        """What belongs to no subject."""
        return []
