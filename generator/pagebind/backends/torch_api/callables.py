"""What a body may call, and how each name is spelled and imported in a generated file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from pagebind.model.diagnostics import Diagnostic
from pagebind.model.plan import Import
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

    @cached_property
    def routines(self) -> Mapping[str, str]:
        """The template that provides each routine."""
        return {name: entry.name for entry in self.semantics.templates.values() for name in entry.provides}

    def functions(self, inside: str = "") -> dict[str, str]:
        """Each callable's spelling. In the file of the family `inside`, its own operations are bare names."""
        spellings = {name: name for name in (*_BUILTINS, *_HELPERS)}
        spellings |= {name: f"{template}_routines.{name}" for name, template in self.routines.items()}
        for name, entry in self.semantics.operations.items():
            spellings[name] = name if entry.family == inside else f"{entry.family}_ops.{name}"
        return spellings

    @cached_property
    def imports(self) -> tuple[Import, ...]:
        families = sorted({entry.family for entry in self.semantics.operations.values()})
        return (
            *(Import(".._ops", family, f"{family}_ops") for family in families),
            *(Import(".._routines", name, f"{name}_routines") for name in self.semantics.templates),
        )

    def import_of(self, name: str) -> Import:
        """The direct import of one operation or routine."""
        if entry := self.semantics.operations.get(name):
            return Import(f".._ops.{entry.family}", name)
        return Import(f".._routines.{self.routines[name]}", name)

    def clashes(self) -> list[Diagnostic]:
        """Operations and routines share one namespace."""
        return [
            Diagnostic(entry.position, f"the routine {name} has the name of another routine or operation")
            for entry in self.semantics.templates.values()
            for name in entry.provides
            if name in self.semantics.operations or self.routines[name] != entry.name
        ]
