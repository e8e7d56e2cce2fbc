"""Prints docs/differences.md."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from pagebind.backends.kernels.verify.table.subjects import table_subjects
from pagebind.backends.torch_api.entries import cpp_names
from pagebind.backends.torch_api.specs import Specs
from pagebind.emit import render_page
from pagebind.project.inputs import Inputs
from pagebind.project.locations import Locations
from pagebind.verify.subjects import subjects_of

_ORACLES = {"torch": "PyTorch", "libtorch": "libtorch", "both": "both"}


@dataclass(frozen=True)
class Row:
    names: tuple[str, ...]
    oracle: str
    reason: str


def _rows(declarations: Iterable[tuple[str, str, str]]) -> list[Row]:
    """One row for all the names that share an oracle and a reason."""
    names: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for name, oracle, reason in declarations:
        names[_ORACLES[oracle], " ".join(reason.split()).replace("|", "\\|")][name] = None
    return [Row(tuple(group), *key) for key, group in names.items()]


def differences_page(inputs: Inputs) -> str:
    specs = Specs(inputs, with_cases=True)
    semantics = specs.semantics
    subjects = subjects_of(semantics, semantics)
    families = {
        family: _rows(
            (subject.name, item.oracle, item.reason)
            for subject in subjects
            if subject.entry.family == family
            for item in subject.section.differences
            if subject.is_module or item.oracle != "libtorch"
        )
        for family in sorted({subject.entry.family for subject in subjects})
    }
    families["tensor"] = _rows(
        (subject.entry.name, "torch", item.reason)
        for subject in table_subjects(specs.binding("").table)
        for item in subject.section.differences
    )
    gaps = [
        (subject.name, gap.oracle, gap.reason)
        for subject in subjects
        for gap in subject.section.gaps
        if subject.is_module or gap.oracle != "libtorch"
    ]
    absent = [
        (module.name, "libtorch", f"{entry.absent[:1].upper()}{entry.absent[1:]}.")
        for module in semantics.modules.values()
        if (entry := semantics.libtorch.get(cpp_names(module)[0])) and entry.absent
    ]
    context = {"families": families, "gaps": _rows([*absent, *gaps])}
    return render_page("kernels/manual/differences.md.j2", context, inputs.locations.templates)


if __name__ == "__main__":
    print(differences_page(Inputs(Locations.find())), end="")
