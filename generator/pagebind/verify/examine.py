"""Takes one module or function through all its cases."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from pagebind.diagnostics import InputError
from pagebind.semantics.verification import Difference, Gap
from pagebind.verify.arguments import Case, Scope, UnmakeableError
from pagebind.verify.cases import derive_cases, simpler_cases
from pagebind.verify.faces import InexpressibleError
from pagebind.verify.findings import Failure, Finding, Result
from pagebind.verify.makers import Deferred, map_leaves
from pagebind.verify.oracles import Pairing
from pagebind.verify.subjects import Subject
from pagebind.verify.trial import Trial

_MOST_FAILURES = 4
_MOST_SHRINKS = 120


def examine(subject: Subject, pairing: Pairing, seed: int = 0, only_case: int | None = None) -> Result:
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            return _Examination(subject, pairing).run(seed, only_case)
        except InputError as error:
            return Result(subject.name, faults=error.diagnostics)


def declared_differences(subject: Subject, oracle: str) -> list[Difference]:
    return [item for item in subject.section.differences if item.oracle in (oracle, "both")]


class _Examination:
    def __init__(self, subject: Subject, pairing: Pairing) -> None:
        self._subject, self._pairing = subject, pairing
        self._gaps = [gap for gap in subject.section.gaps if gap.oracle == pairing.name]
        self._differences = declared_differences(subject, pairing.name)
        self._result = Result(subject.name)

    def run(self, seed: int, only_case: int | None) -> Result:
        subject, pairing, result = self._subject, self._pairing, self._result
        if whole := next((gap for gap in self._gaps if gap.when is None), None):
            self._note_gap(whole)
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
            self._try_all(cases[only_case : only_case + 1])
            return result
        refusals = self._try_all(cases)
        for call in subject.calls:
            if refusals.get(call.text) and not result.failures:
                message = f"{subject.name}: every case of `{call.text}` is refused: {refusals[call.text]}"
                raise InputError.at(call.position, f"{message}; describe its inputs under `verify`")
        own = subject.entry.verify.refuses if subject.entry.verify and pairing.same_exceptions else ()
        for call in own:
            if call.text in refusals and refusals[call.text] is None:
                raise InputError.at(call.position, f"{subject.name}: the oracle accepts `{call.text}`")
        if subject.unvaried:
            result.notes.append(f"never given: {', '.join(subject.unvaried)}")
        return result

    def _scope(self, case: Case) -> Scope:
        return Scope(self._subject, case, self._pairing.nn.compute)

    def _trial(self, scope: Scope) -> Trial:
        pairing = self._pairing
        return Trial(scope, pairing.ours, pairing.oracle, same_exceptions=pairing.same_exceptions)

    def _note_gap(self, gap: Gap) -> None:
        if (note := f"skipped: {gap.reason}") not in self._result.notes:
            self._result.notes.append(note)

    def _try_all(self, cases: list[Case]) -> dict[str, Exception | None]:
        """For each line of inputs, the oracle's first refusal if it accepted no case."""
        result = self._result
        refusals: dict[str, Exception | None] = {}
        for case in cases:
            scope = self._scope(case)
            try:
                _ = scope.arguments
            except UnmakeableError:
                if case.must_refuse or not (case.sizes or case.options or case.values != "plain"):
                    raise
                continue
            if gap := self._gap(scope):
                self._note_gap(gap)
                result.skipped += 1
                continue
            trial = self._trial(scope)
            try:
                findings = [finding for finding in trial.findings() if not self._is_declared(finding, scope)]
            except InexpressibleError:
                continue
            result.cases += 1
            if trial.refusal is None:
                refusals[case.call.text] = None
                result.worst[case.dtype] = max(trial.worst, result.worst.get(case.dtype, 0.0))
            else:
                refusals.setdefault(case.call.text, trial.refusal)
                result.refused += not findings
            if findings:
                result.failed += 1
                self._record(scope, findings[0])
        return refusals

    def _gap(self, scope: Scope) -> Gap | None:
        return next((gap for gap in self._gaps if scope.holds(gap.when)), None)

    def _is_declared(self, finding: Finding, scope: Scope | None) -> bool:
        for difference in self._differences:
            applies = scope.holds(difference.when) if scope else difference.when is None
            if finding.aspect in difference.in_ and applies:
                if difference not in self._result.declared:
                    self._result.declared.append(difference)
                return True
        return False

    def _record(self, scope: Scope, finding: Finding) -> None:
        """Keeps the first failure of each kind."""
        failures = self._result.failures
        if len(failures) >= _MOST_FAILURES or any(_kind(item.finding) == _kind(finding) for item in failures):
            return
        number = scope.case.seed[1]
        scope, finding = self._shrunk(scope, finding)
        failures.append(Failure(finding, number, tuple(_reproduction(scope))))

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
    return finding.aspect, finding.ours in ("nan", "inf", "-inf") or finding.theirs in ("nan", "inf", "-inf")


def _reproduction(scope: Scope) -> Iterator[str]:
    """The case as a call, then the values of its arrays."""
    case, arguments, subject = scope.case, scope.arguments, scope.subject
    arrays: list[str] = []

    class Spelled(str):
        def __repr__(self) -> str:
            return str(self)

    def listed(args: Any, keywords: Any) -> str:
        return ", ".join([*map(repr, args), *(f"{name}={value!r}" for name, value in keywords.items())])

    def spell(value: Any) -> Any:
        if isinstance(value, Deferred):
            call = "" if value.args is None else f"({listed(value.args, value.kwargs)})"
            return Spelled(".".join(value.path) + call)
        if not isinstance(value, np.ndarray):
            return value
        array = np.asarray(value, case.dtype if value.dtype.kind == "f" else None)
        text = np.array2string(array, separator=", ", threshold=24, edgeitems=2, formatter={"float": str})
        arrays.append(f"x{len(arrays)} = {' '.join(text.split())}  # {array.dtype}{list(array.shape)}")
        return Spelled(f"x{len(arrays) - 1}")

    options, positional, keywords = map_leaves(
        spell, (arguments.options, arguments.positional, arguments.keywords)
    )
    target = subject.name
    if subject.is_module:
        target += f"({listed(options.pop('args', ()), options)}){'' if case.training else '.eval()'}"
        target += "" if arguments.method == "forward" else f".{arguments.method}"
    manner = [case.dtype, *["strided"] * case.strided, *[f"as {case.style}"] * (case.style != "tensors")]
    manner += [f"{case.values} values"] * (case.values != "plain")
    manner += [f"input {case.damage[0]} has {case.damage[1]}"] if case.damage else []
    yield f"{target}({listed(positional, keywords)})  # {', '.join(manner)}"
    yield from arrays
