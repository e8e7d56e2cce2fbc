"""A whole run against an oracle: which subjects, and what is left of their declarations afterwards."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from pagebind.model.diagnostics import Diagnostic, Position, raise_if_any, suggestion
from pagebind.semantics.verification import Difference
from pagebind.verify.findings import Result


def select(names: Mapping[str, Collection[str]], only: Sequence[str]) -> set[str]:
    """Of the subjects, each given with all the names that it answers to."""
    known = {name for group in names.values() for name in group}
    raise_if_any(
        Diagnostic(
            Position("--only"), f"the package has no module or function {name}{suggestion(name, known)}"
        )
        for name in only
        if name not in known
    )
    return {subject for subject, group in names.items() if not only or any(name in group for name in only)}


def stale_differences(
    declared: Mapping[str, Sequence[Difference]], results: Sequence[Result]
) -> list[Difference]:
    """Declarations that should have shown and did not. That is known once all who share one have run."""
    ran = {result.name for result in results}
    excused = {difference.position for result in results for difference in result.declared}
    excused |= {item.position for name, items in declared.items() if name not in ran for item in items}
    expected = {
        item.position: item for items in declared.values() for item in items if item.in_ and not item.rare
    }
    return [item for position, item in expected.items() if position not in excused]
