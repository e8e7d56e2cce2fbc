"""What a body may call, and how each name is spelled and imported in a generated file."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from pagebind.backends.torch_api.runtime_source import ROUTINES, Routine, routines
from pagebind.model.diagnostics import Diagnostic, suggestion
from pagebind.model.plan import Import
from pagebind.semantics.code import with_keywords
from pagebind.semantics.entries import Semantics

_BUILTINS = (
    *("abs", "all", "any", "bool", "callable", "enumerate", "float", "int", "isinstance", "len", "list"),
    *("max", "min", "range", "repr", "reversed", "sorted", "str", "sum", "tuple", "zip"),
)
_HELPERS = ("math", "tensors", "init", "Tensor", "as_sizes", "expand_sizes", "unless", "legacy_reduction")
"""Imported by `torch_api/macros.j2`."""


@dataclass(frozen=True)
class Callables:
    """The operations and routines of a package, as seen from a file in one of its subpackages."""

    semantics: Semantics

    def functions(self, inside: str = "") -> dict[str, str]:
        """Each callable's spelling. In the file of the family `inside`, its own operations are bare names."""
        operations = {
            name: name if entry.family == inside else f"{entry.family}_ops.{name}"
            for name, entry in self.semantics.operations.items()
        }
        spellings = {name: name for name in (*_BUILTINS, *_HELPERS)}
        for routine in routines():
            handed = {name: operations[name] for name in routine.operations if name in operations}
            spellings[routine.name] = with_keywords(f"{routine.module}_routines.{routine.name}", handed)
        return spellings | operations

    @cached_property
    def imports(self) -> tuple[Import, ...]:
        families = sorted({entry.family for entry in self.semantics.operations.values()})
        modules = sorted({routine.module for routine in routines()})
        return (
            *(Import(".._ops", family, f"{family}_ops") for family in families),
            *(Import(ROUTINES, module, f"{module}_routines") for module in modules),
        )

    def faults(self) -> list[Diagnostic]:
        """Names that are taken twice, as operations and routines share one namespace, or that nothing has."""
        operations = self.semantics.operations
        faults = []
        first: dict[str, Routine] = {}
        for routine in routines():
            if (other := first.setdefault(routine.name, routine)) is not routine:
                message = f"the routine {routine.name} is already defined at {other.position}"
                faults.append(Diagnostic(routine.position, message))
            if entry := operations.get(routine.name):
                message = (
                    f"the operation {entry.name} has the name of a routine in {ROUTINES}.{routine.module}"
                )
                faults.append(Diagnostic(entry.position, message))
            faults += (
                Diagnostic(
                    routine.position,
                    f"{routine.name} takes the operation {name!r}, which no entry defines{suggestion(name, operations)}",
                )
                for name in routine.operations
                if name not in operations
            )
        return faults
