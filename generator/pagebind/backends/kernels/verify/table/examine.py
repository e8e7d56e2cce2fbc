"""Takes one entry of the table through all its cases."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pagebind.backends.kernels.verify.table.operands import evaluated, names_in
from pagebind.backends.kernels.verify.table.subjects import DERIVED, Case, TableSubject
from pagebind.backends.kernels.verify.table.trial import TableTrial
from pagebind.model.diagnostics import InputError
from pagebind.semantics.verification import Difference
from pagebind.verify.findings import MOST_FAILURES, Failure, Finding, Result, crash


@dataclass(frozen=True)
class TableExamination:
    subject: TableSubject
    ours: Any
    oracle: Any
    seed: int = 0
    only_case: int | None = None
    is_slow = False

    def run(self, on_case: Callable[[int], object] = int) -> Result:
        result = Result(self.subject.name)
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            try:
                result.failures += map(Failure, self._absences())
                for number, case in enumerate(() if result.failures else self.subject.cases):
                    if self.only_case in (None, number):
                        on_case(number)
                        self.try_case(case, number, result)
                if (
                    self.only_case is None
                    and result.refused == result.cases
                    and not (result.failures or self.subject.section.refuses)
                ):
                    message = (
                        f"{self.subject.name}: the oracle takes no derived call: list some under [calls]"
                    )
                    raise InputError.at(self.subject.entry.position, message)
            except InputError as error:
                result.faults = error.diagnostics
        return result

    def crashed(self, number: int, cause: str) -> Result:
        failure = Failure(crash(cause), number, (str(self.subject.cases[number]),))
        return Result(self.subject.name, failed=1, failures=[failure])

    def _absences(self) -> Iterator[Finding]:
        subject, first = self.subject, self.subject.spellings[0]
        if first.find(self.oracle) is None and not subject.section.stands_for:
            yield Finding("signature", str(first), "has it", "lacks it")
        for spelling in subject.spellings:
            if spelling.find(self.ours) is None:
                yield Finding("signature", str(spelling), "lacks it", "has it")

    def try_case(self, case: Case, number: int, result: Result) -> None:
        subject = self.subject
        trial = TableTrial(self.ours, self.oracle, subject, case, self.seed)
        refusal = trial.expected.refusal
        if case.must_refuse and not refusal:
            raise InputError.at(case.call.position, f"{subject.name}: the oracle accepts `{case.call.text}`")
        if refusal and case in subject.plain_cases and case.call.position != DERIVED:
            message = f"{subject.name}: the oracle refuses `{case.call.text}`: {refusal}"
            raise InputError.at(case.call.position, message)
        findings = [finding for finding in trial.findings() if not self._is_declared(finding, case, result)]
        result.cases += 1
        result.refused += bool(refusal)
        if not refusal:
            result.worst[case.dtype] = max(trial.worst, result.worst.get(case.dtype, 0.0))
        if findings:
            result.failed += 1
            seen = {(failure.finding.aspect, failure.finding.what[:8]) for failure in result.failures}
            if (findings[0].aspect, findings[0].what[:8]) not in seen and len(seen) < MOST_FAILURES:
                result.failures.append(Failure(findings[0], number, (str(case),)))

    def _is_declared(self, finding: Finding, case: Case, result: Result) -> bool:
        facts = {
            "error": finding.error,
            "overflow": finding.overflow,
            "accepted": finding.accepted,
            "what": finding.what,
            "dtype": case.dtype,
            "call": case.call.text,
            "spelling": case.spelling.name,
            "odd": "odd" in names_in(case.call),
        }

        def applies(difference: Difference) -> bool:
            return finding.aspect in difference.in_ and (
                not difference.when or evaluated(difference.when, facts)
            )

        difference = next(filter(applies, self.subject.section.differences), None)
        if difference and difference not in result.declared:
            result.declared.append(difference)
        return difference is not None
