"""Takes one module or function through all its cases."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pagebind.model.diagnostics import InputError
from pagebind.semantics.verification import Difference, Gap
from pagebind.verify.arguments import Case, Scope, UnmakeableError
from pagebind.verify.cases import derive_cases, simpler_cases
from pagebind.verify.faces import InexpressibleError
from pagebind.verify.findings import MOST_FAILURES, Failure, Finding, Result, crash
from pagebind.verify.oracles import Pairing
from pagebind.verify.reproduction import reproduction
from pagebind.verify.subjects import Subject
from pagebind.verify.trial import Trial

_MOST_SHRINKS = 200


def examine(
    subject: Subject,
    pairing: Pairing,
    seed: int = 0,
    only_case: int | None = None,
    on_case: Callable[[int], object] = int,
) -> Result:
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            return _Examination(subject, pairing, on_case).run(seed, only_case)
        except InputError as error:
            return Result(subject.name, faults=error.diagnostics)
        except ImportError as error:
            return Result(
                subject.name, failures=[Failure(Finding("signature", "its import", str(error), "works"))]
            )


def examine_case(subject: Subject, pairing: Pairing, case: Case) -> Result:
    examination = _Examination(subject, pairing, int)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        examination.try_all([case])
    return examination.result


@dataclass(frozen=True)
class Job:
    """An examination, as a worker runs it."""

    subject: Subject
    pairing: Pairing
    seed: int
    only_case: int | None

    @property
    def is_slow(self) -> bool:
        """A module that is made of others is."""
        return bool(getattr(self.subject.entry, "children", ()))

    def run(self, on_case: Callable[[int], object]) -> Result:
        return examine(self.subject, self.pairing, self.seed, self.only_case, on_case)

    def crashed(self, number: int, cause: str) -> Result:
        if number < 0:
            return Result(self.subject.name, failures=[Failure(crash(cause))])

        def scope_of(case: Case) -> Scope:
            return Scope(self.subject, case, self.pairing.nn.compute)

        lines = reproduction(scope_of(derive_cases(self.subject, self.seed, scope_of)[number]))
        return Result(self.subject.name, failed=1, failures=[Failure(crash(cause), number, tuple(lines))])


def declared_differences(subject: Subject, oracle: str) -> list[Difference]:
    return [item for item in subject.section.differences if item.concerns(oracle)]


class _Examination:
    def __init__(self, subject: Subject, pairing: Pairing, on_case: Callable[[int], object]) -> None:
        self._subject, self._pairing, self._on_case = subject, pairing, on_case
        self._gaps = [gap for gap in subject.section.gaps if gap.concerns(pairing.name)]
        self._differences = declared_differences(subject, pairing.name)
        self.result = Result(subject.name)
        self._accepted: set[str] = set()
        """The lines of which the oracle took a case."""

    def run(self, seed: int, only_case: int | None) -> Result:
        subject, pairing, result = self._subject, self._pairing, self.result
        whole = (gap.reason for gap in self._gaps if gap.when is None)
        if reason := pairing.why_absent(subject) or next(whole, None):
            result.notes.append(f"skipped: {reason}")
            return result
        present = [face.has(subject) for face in (pairing.ours, pairing.oracle)]
        if not all(present):
            ours, theirs = ("has it" if flag else "lacks it" for flag in present)
            result.failures.append(Failure(Finding("signature", subject.name, ours, theirs)))
            return result
        findings = pairing.compare_declarations(subject)
        result.failures += (Failure(finding) for finding in findings if not self._is_declared(finding, None))
        cases = derive_cases(subject, seed, self._scope)
        if only_case is not None:
            self.try_all(cases[only_case : only_case + 1])
            return result
        refusals = self.try_all(cases)
        for call in subject.calls:
            if refusals.get(call.text) and not result.failures:
                message = f"{subject.name}: every case of `{call.text}` is refused: {refusals[call.text]}"
                raise InputError.at(call.position, f"{message}; describe its inputs under `verify`")
        own = subject.own.refuses if subject.own and pairing.same_exceptions else ()
        for call in own:
            if call.text in self._accepted:
                raise InputError.at(call.position, f"{subject.name}: the oracle accepts `{call.text}`")
        if not result.cases:
            raise InputError.at(subject.section.position, f"{subject.name}: no case fits its page")
        if subject.unvaried:
            result.notes.append(f"never given: {', '.join(subject.unvaried)}")
        return result

    def _scope(self, case: Case) -> Scope:
        return Scope(self._subject, case, self._pairing.nn.compute)

    def _trial(self, scope: Scope) -> Trial:
        pairing = self._pairing
        return Trial(scope, pairing.ours, pairing.oracle, same_exceptions=pairing.same_exceptions)

    def try_all(self, cases: list[Case]) -> dict[str, Exception | None]:
        """For each line of inputs, the oracle's first refusal if both sides refused every case."""
        result = self.result
        refusals: dict[str, Exception | None] = {}
        for case in cases:
            self._on_case(case.seed[1])
            scope = self._scope(case)
            try:
                _ = scope.arguments
            except UnmakeableError:
                if case.must_refuse or not (case.sizes or case.options or case.values != "plain"):
                    raise
                continue
            if self._gap(scope):
                result.skipped += 1
                continue
            trial = self._trial(scope)
            try:
                findings = [finding for finding in trial.findings() if not self._is_declared(finding, scope)]
            except InexpressibleError:
                result.inexpressible += 1
                continue
            result.cases += 1
            if trial.refusal is None:
                refusals[case.call.text] = None
                self._accepted.add(case.call.text)
                result.worst[case.dtype] = max(trial.worst, result.worst.get(case.dtype, 0.0))
            else:
                refusals.setdefault(case.call.text, trial.refusal if trial.both_refused else None)
                result.refused += trial.both_refused
            if findings:
                result.failed += 1
                self._record(scope, findings[0])
        return refusals

    def _gap(self, scope: Scope) -> Gap | None:
        return next((gap for gap in self._gaps if scope.holds(gap.when)), None)

    def _is_declared(self, finding: Finding, scope: Scope | None) -> bool:
        facts = {"error": finding.error, "overflow": finding.overflow, "accepted": finding.accepted}
        for difference in self._differences:
            applies = scope.holds(difference.when, **facts) if scope else difference.when is None
            if finding.aspect in difference.in_ and applies:
                if difference not in self.result.declared:
                    self.result.declared.append(difference)
                return True
        return False

    def _record(self, scope: Scope, finding: Finding) -> None:
        """Keeps the first failure of each kind."""
        failures = self.result.failures
        if len(failures) >= MOST_FAILURES or any(_kind(item.finding) == _kind(finding) for item in failures):
            return
        number = scope.case.seed[1]
        scope, finding = self._shrunk(scope, finding)
        failures.append(Failure(finding, number, tuple(reproduction(scope))))

    def _shrunk(self, scope: Scope, finding: Finding) -> tuple[Scope, Finding]:
        candidates = simpler_cases(scope.case, scope)
        for _ in range(_MOST_SHRINKS // 10 if finding.what.startswith("over ") else _MOST_SHRINKS):
            if (case := next(candidates, None)) is None:
                break
            simpler = self._scope(case)
            if same := self._same_finding(simpler, finding):
                scope, finding, candidates = simpler, same, simpler_cases(case, simpler)
        return scope, finding

    def _same_finding(self, scope: Scope, model: Finding) -> Finding | None:
        try:
            findings = [] if scope.arguments and self._gap(scope) else list(self._trial(scope).findings())
        except (InputError, InexpressibleError):
            return None
        alike = (finding for finding in findings if _kind(finding) == _kind(model))
        return next((finding for finding in alike if not self._is_declared(finding, scope)), None)


def _kind(finding: Finding) -> tuple[object, ...]:
    if finding.aspect == "refusal":
        return finding.ours.partition(":")[0], finding.theirs.partition(":")[0]
    return finding.aspect, finding.overflow, finding.accepted, finding.error < math.inf
