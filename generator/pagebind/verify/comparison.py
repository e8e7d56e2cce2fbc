"""A whole run against an oracle: which subjects, and what is left of their declarations afterwards."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from pagebind.model.diagnostics import Diagnostic, Position, raise_if_any, suggestion
from pagebind.semantics.entries import ModuleEntry
from pagebind.semantics.verification import Difference
from pagebind.verify.examine import declared_differences
from pagebind.verify.findings import Result
from pagebind.verify.subjects import Subject


def select(
    subjects: Sequence[Subject], only: Sequence[str], page_names: Callable[[ModuleEntry], Iterable[str]]
) -> list[Subject]:
    """A subject answers to its own name, its page's and its family's."""
    names = {subject.name: _names(subject, page_names) for subject in subjects}
    known = {name for group in names.values() for name in group}
    raise_if_any(
        Diagnostic(
            Position("--only"), f"the package has no module or function {name}{suggestion(name, known)}"
        )
        for name in only
        if name not in known
    )
    return [subject for subject in subjects if not only or not names[subject.name].isdisjoint(only)]


def _names(subject: Subject, page_names: Callable[[ModuleEntry], Iterable[str]]) -> set[str]:
    pages = page_names(subject.entry) if isinstance(subject.entry, ModuleEntry) else ()
    return {subject.name, f"{subject.entry.family}.toml", *pages}


def stale_differences(
    subjects: Sequence[Subject], results: Sequence[Result], oracle: str
) -> list[Difference]:
    """Declarations that should have shown and did not. That is known once all who share one have run."""
    ran = {result.name for result in results}
    excused = {difference.position for result in results for difference in result.declared}
    declared = [(subject, item) for subject in subjects for item in declared_differences(subject, oracle)]
    excused |= {item.position for subject, item in declared if subject.name not in ran}
    expected = {item.position: item for _, item in declared if item.in_}
    return [item for position, item in expected.items() if position not in excused]
