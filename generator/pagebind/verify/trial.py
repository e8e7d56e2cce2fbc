"""Runs one case on both sides and compares the outcomes."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pagebind.verify.arguments import Case, Scope
from pagebind.verify.closeness import relative_errors, tolerance
from pagebind.verify.faces import Face
from pagebind.verify.findings import Finding, builtin_kind, spelled_refusal
from pagebind.verify.makers import Array, holds_deferred
from pagebind.verify.noise import Noise
from pagebind.verify.run import Outcome, Run
from pagebind.verify.statistics import compare_initial_state, compare_random_calls

# Anything else, such as an AttributeError, is a stumble and not a check.
_DELIBERATE = (ValueError, RuntimeError, TypeError, IndexError, AssertionError)
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


class Trial:
    def __init__(self, scope: Scope, ours: Face, oracle: Face, *, same_exceptions: bool) -> None:
        self._scope, self._ours, self._oracle = scope, ours, oracle
        self._same_exceptions = same_exceptions
        self._case = scope.case
        # How the inputs are laid out and passed is our side's business: the oracle gives the plain answer.
        style = "tensors" if scope.case.style == "arrays" else scope.case.style
        self._oracle_case = replace(scope.case, strided=False, style=style)
        self._noise = Noise(scope, oracle, self._oracle_case)
        self.refusal: Exception | None = None
        self.both_refused = False
        self.worst = 0.0

    def _run(self, face: Face, case: Case) -> Run:
        return Run(face, self._scope.subject, case, self._scope.arguments)

    def findings(self) -> Iterator[Finding]:
        random = self._scope.subject.section.random
        is_random = random is not None and self._scope.holds(random)
        if is_random or self._case.thorough:
            for face in (self._ours, self._oracle):
                face.seed(hash(self._case.seed) % 2**31)
        ours, theirs = self._run(self._ours, self._case), self._run(self._oracle, self._oracle_case)
        expected, actual = theirs.observe(), ours.observe()
        if actual.refusal or expected.refusal:
            self.refusal = expected.refusal
            self.both_refused = bool(actual.refusal and expected.refusal)
            yield from self._compare_refusals(actual.refusal, expected.refusal)
            return
        facts = list(_compare_facts(actual, expected))
        yield from facts
        if any(finding.aspect in ("state", "output") for finding in facts):
            return
        if actual.backward_failure and not expected.backward_failure:
            yield Finding("gradient", "backward", spelled_refusal(actual.backward_failure), "runs")
        elif expected.backward_failure and self._case.thorough and not actual.backward_failure:
            yield Finding(
                "gradient", "backward", "runs", spelled_refusal(expected.backward_failure), accepted=True
            )
        if not is_random:
            yield from self._compare_numbers(actual, expected)
        elif self._case.thorough:
            yield from self._check_seeding(ours)
            yield from compare_random_calls(ours, theirs, self._case.dtype)
        # A module that is given as an option draws its own state, and has its own cases.
        if self._case.thorough and ours.state() and not holds_deferred(self._scope.arguments.options):
            builds = (functools.partial(self._initial_state, face) for face in (self._ours, self._oracle))
            is_first = self._case.seed[1] == 0
            yield from compare_initial_state(next(builds), next(builds), self._case.dtype, is_first)

    def _initial_state(self, face: Face) -> dict[str, Array]:
        run = self._run(face, self._case)
        run.construct()
        return {name: face.array(tensor) for name, tensor in run.state().items()}

    def _check_seeding(self, run: Run) -> Iterator[Finding]:
        outcomes = []
        for _ in range(2):
            self._ours.seed(1)
            outcomes.append(run.call().numbers)
        for label, first in outcomes[0].items():
            if label[1].startswith("output") and not np.array_equal(first, outcomes[1][label]):
                yield Finding("output", f"{label[1]} after the same manual_seed", "changes", "repeats")

    def _compare_refusals(self, ours: Exception | None, theirs: Exception | None) -> Iterator[Finding]:
        if ours and theirs:
            kind = builtin_kind(theirs)
            is_strict = self._case.must_refuse and self._same_exceptions
            if isinstance(ours, kind if is_strict else (kind, *_DELIBERATE)):
                return
        yield Finding(
            "refusal", "the call", spelled_refusal(ours), spelled_refusal(theirs), accepted=ours is None
        )

    def _compare_numbers(self, actual: Outcome, expected: Outcome) -> Iterator[Finding]:
        limit = tolerance(self._case.dtype)
        for label, ours in actual.numbers.items():
            theirs = expected.numbers.get(label)
            if theirs is None or (ours.shape == theirs.shape and (ours == theirs).all()):
                continue
            if ours.shape != theirs.shape:
                yield Finding(label[0], f"the shape of {label[1]}", str(ours.shape), str(theirs.shape))
                continue
            errors = relative_errors(ours, theirs)
            if errors.max() > limit and theirs.dtype.kind == "f":
                errors = np.minimum(errors, self._noise.errors_beyond(label, ours, theirs))
            # Apart, so that a declared overflow does not excuse the other elements.
            for part in (np.where(np.isfinite(theirs), errors, 0), np.where(np.isfinite(theirs), 0, errors)):
                if part.max() > limit:
                    yield Finding.of_numbers(*label, ours, theirs, part)
                else:
                    self.worst = max(self.worst, float(part.max()))


def _compare_facts(actual: Outcome, expected: Outcome) -> Iterator[Finding]:
    for label, theirs in expected.facts.items():
        ours = actual.facts.get(label, "")
        if ours != theirs and _ADDRESS.sub("", ours) != _ADDRESS.sub("", theirs):
            yield Finding(*label, ours or "none", theirs or "none")
