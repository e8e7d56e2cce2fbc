"""The two files that hold a family's formulas: as C kernels, and over the table's operations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pagebind.formula.compose import Composed
from pagebind.formula.lower import Kernel
from pagebind.model.plan import PlannedFile


def unit_files(unit: str, kernels: Sequence[Kernel], composed: Sequence[Composed]) -> Iterator[PlannedFile]:
    yield PlannedFile(f"_c/{unit}.c", "torch_api/formulas.c.j2", {"kernels": kernels})
    doc = "Formulas over the table's operations, for second derivatives and complex numbers."
    yield PlannedFile("_composed/__init__.py", "torch_api/subpackage.py.j2", {"doc": doc})
    if composed:
        yield PlannedFile(
            f"_composed/{unit}.py", "torch_api/composed.py.j2", {"doc": doc, "functions": composed}
        )
