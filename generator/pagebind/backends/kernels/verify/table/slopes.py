"""Gradients against central differences of the same library's outputs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from pagebind.backends.kernels.verify.table.observe import GRADIENT, Observer, Outcome, weights
from pagebind.backends.kernels.verify.table.operands import ROUGH, names_in
from pagebind.backends.kernels.verify.table.subjects import Case, TableSubject
from pagebind.verify.findings import Finding
from pagebind.verify.makers import Array, generator

# The smaller step is for an input that the larger one carries over a kink, or too near a pole.
_STEPS = (1e-6, 1e-8)
_TOLERANCE = 1e-5


def has_slopes(subject: TableSubject, case: Case) -> bool:
    section = subject.section
    return not (section.random or section.not_derivative or names_in(case.call) & ROUGH)


def wrong_slopes(
    library: Any, subject: TableSubject, case: Case, seed: int, outcome: Outcome
) -> Iterator[Finding]:
    """`outcome` is that of the case, which is in float64."""
    if max(outcome.epsilons.values(), default=0) > np.finfo(float).eps:
        return  # a narrower result does not resolve the step
    for (_, name), gradient in outcome.numbers.items():
        if not name.startswith(GRADIENT):
            continue
        place, direction = int(name.rpartition(" ")[2]), generator(seed, name).standard_normal(gradient.shape)
        claimed, size = (gradient * direction).sum(), 1 + np.abs(gradient * direction).sum()
        for step in _STEPS:
            ends = [_objective(library, subject, case, seed, place, way * direction) for way in (step, -step)]
            measured = (ends[0] - ends[1]) / (2 * step)
            if abs(measured - claimed) <= _TOLERANCE * size:
                break
        else:
            yield Finding(
                "gradient", f"a slope along {name}", str(claimed), f"{measured} by finite differences"
            )


def _objective(library: Any, subject: TableSubject, case: Case, seed: int, place: int, shift: Array) -> float:
    def move(at: int, array: Array) -> Array:
        if at != place:
            return array
        return array + (shift[..., 0] + 1j * shift[..., 1] if array.dtype.kind == "c" else shift)

    outcome = Observer(library, subject, case, seed, move).observe()
    if outcome.refusal:
        return np.nan
    return float(sum((array * weights(name, array.shape)).sum() for name, array in outcome.recorded.items()))
