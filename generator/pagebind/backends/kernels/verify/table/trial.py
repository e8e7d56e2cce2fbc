"""Runs one case in both libraries and compares the outcomes."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pagebind.backends.kernels.verify.table.observe import SECOND_DERIVATIVE, Move, Observer, Outcome
from pagebind.backends.kernels.verify.table.slopes import has_slopes, wrong_slopes
from pagebind.backends.kernels.verify.table.subjects import FULL_DTYPES, Case, TableSubject
from pagebind.verify.closeness import ROUNDINGS, distances, relative_errors, same_distribution
from pagebind.verify.faces import Label
from pagebind.verify.findings import Finding, builtin_kind, spelled_refusal
from pagebind.verify.makers import Array, generator
from pagebind.verify.noise import FACTOR, SAMPLES

_SINGLE = float(np.finfo(np.float32).eps)
# Half-precision is computed in float32, and rounded once for each operation.
_HALF_ROUNDINGS = 2


class TableTrial:
    def __init__(self, ours: Any, oracle: Any, subject: TableSubject, case: Case, seed: int) -> None:
        self._ours, self._oracle, self._subject, self._case, self._seed = ours, oracle, subject, case, seed
        self._is_plain = case.spelling == subject.spellings[0]
        self._is_thorough = self._is_plain and case.dtype == "float64" and not case.strided
        self._derivatives = 0 if subject.section.random else 2 if self._is_thorough else 1
        self._nudged = functools.cache(self._run_nudged)
        self.worst = 0.0
        self.expected = self._observe(oracle, case)

    def _observe(self, library: Any, case: Case, move: Move | None = None) -> Outcome:
        if self._subject.section.random:
            library.manual_seed(self._seed)
        return Observer(library, self._subject, case, self._seed, move).observe(self._derivatives)

    def findings(self) -> Iterator[Finding]:
        case, expected = self._case, self.expected
        is_strict = self._is_plain and case.dtype in FULL_DTYPES and not case.strided
        if expected.refusal and not is_strict:
            return  # PyTorch lacks kernels for many dtypes and layouts, and a spelling need not take every call
        actual = self._observe(self._ours, case)
        if actual.refusal or expected.refusal:
            yield from self._compare_refusals(actual.refusal, expected.refusal)
            return
        facts = [
            Finding(*label, actual.facts.get(label, "none"), theirs)
            for label, theirs in expected.facts.items()
            if not label[1].startswith("the ") and actual.facts.get(label) != theirs
        ]
        yield from facts
        if any(finding.aspect == "output" for finding in facts):
            return
        for label, error in actual.failures.items():
            is_optional = label[1] == SECOND_DERIVATIVE and self._subject.entry.kind not in (
                "formula",
                "view",
            )
            if label not in expected.failures and not is_optional:
                yield Finding(*label, spelled_refusal(error), "is computed")
        for label in filter(actual.numbers.__contains__, expected.numbers):
            yield from self._compare(label, actual.numbers[label], expected.numbers[label])
        if self._is_thorough and has_slopes(self._subject, case):
            yield from wrong_slopes(self._ours, self._subject, case, self._seed, actual)

    def _compare_refusals(self, ours: Exception | None, theirs: Exception | None) -> Iterator[Finding]:
        kind = builtin_kind(theirs)
        if not isinstance(ours, RuntimeError if isinstance(theirs, RuntimeError) else kind):
            yield Finding(
                "refusal", "the call", spelled_refusal(ours), spelled_refusal(theirs), accepted=not ours
            )

    def _compare(self, label: Label, ours: Array, theirs: Array) -> Iterator[Finding]:
        if ours.shape != theirs.shape:
            yield Finding(label[0], f"the shape of {label[1]}", str(ours.shape), str(theirs.shape))
            return
        if (ours == theirs).all():
            return
        if self._subject.section.random:
            if not same_distribution(ours, theirs, 0):
                yield Finding(*label, f"has the mean {ours.mean()}", f"has the mean {theirs.mean()}")
            return
        epsilon = max(self.expected.epsilons.values(), default=0.0)
        limit = epsilon * (_HALF_ROUNDINGS if epsilon > _SINGLE else ROUNDINGS)
        errors = relative_errors(ours, theirs)
        if theirs.dtype.kind == "f":
            for excused in self._allowances(label, theirs, epsilon) if errors.max() > limit else ():
                errors = np.minimum(errors, relative_errors(ours, *excused))
                if errors.max() <= limit:
                    break
        if errors.max() > limit:
            yield Finding.of_numbers(*label, ours, theirs, errors)
        else:
            self.worst = max(self.worst, float(errors.max()))

    def _allowances(self, label: Label, theirs: Array, epsilon: float) -> Iterator[tuple[Array, float]]:
        """The oracle's float64 result, with more and more samples of the error that rounding makes unavoidable."""

        def of(outcome: Outcome) -> Array:
            found = outcome.numbers.get(label, theirs)
            return found if found.shape == theirs.shape else theirs

        def noise(gaps: Array) -> float:
            return FACTOR * float(gaps[np.isfinite(gaps)].max(initial=0))

        exact = of(self._nudged(0.0, 0))
        yield exact, noise(distances(theirs, exact))
        if (
            self._case.dtype == "float64"
        ):  # no wider result shows its error, so that of float32 is scaled down
            single = of(self._observe(self._oracle, replace(self._case, dtype="float32")))
            yield exact, noise(distances(single, exact)) * epsilon / _SINGLE
        for number in range(SAMPLES):
            yield exact, noise(distances(of(self._nudged(epsilon, number)), exact))
            if (
                label[0] == "gradient"
            ):  # backward is linear, so a gain that is divided out changes only its roundings
                gain = 1 + generator(self._seed, "gain", number).random()
                amplified = Observer(self._oracle, self._subject, self._case, self._seed).observe(
                    self._derivatives, gain
                )
                yield exact, noise(distances(amplified.numbers.get(label, theirs * gain) / gain, exact))

    def _run_nudged(self, step: float, number: int) -> Outcome:
        def nudge(place: int, array: Array) -> Array:
            shares = generator(self._seed, place, number).integers(-1, 2, array.shape)
            # A round value may be on a kink, and stays there.
            return np.where(np.round(array, 2) == array, array, array * (1 + step * shares))

        return self._observe(self._oracle, self._case, nudge)
