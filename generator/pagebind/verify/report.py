"""The text that `verify` prints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pagebind.model.wording import counted
from pagebind.semantics.verification import Difference
from pagebind.verify.findings import Result


def table(results: Sequence[Result]) -> Iterator[str]:
    width = max([len("name"), *(len(result.name) for result in results)])
    yield f"{'name':<{width}}  cases  refused  float32  float64  result"
    for result in results:
        errors = (f"{result.worst[dtype]:.0e}" if dtype in result.worst else "-" for dtype in _DTYPES)
        numbers = f"{result.cases:>5}  {result.refused:>7}  " + "  ".join(f"{error:>7}" for error in errors)
        yield f"{result.name:<{width}}  {numbers}  {'; '.join([*_verdict(result), *result.notes])}"


_DTYPES = ("float32", "float64")


def _verdict(result: Result) -> Iterator[str]:
    if result.faults:
        yield "NOT RUN"
    elif result.failures:
        yield f"DIFFERS in {counted(result.failed, 'case')}" if result.failed else "DIFFERS"
    elif result.cases:
        yield "ok"
    if result.skipped:
        yield f"{counted(result.skipped, 'case')} skipped in declared gaps"
    if result.inexpressible:
        yield f"{counted(result.inexpressible, 'case')} that the pages cannot express"
    if result.declared:
        yield counted(len(result.declared), "declared difference")


def failures(results: Sequence[Result], package: str, oracle: str, command: str) -> Iterator[str]:
    width = max(len(package), len(oracle)) + 1
    for result in results:
        for failure in result.failures:
            finding = failure.finding
            yield ""
            yield f"{result.name} differs in {finding.aspect}: {finding.what}"
            for side, text in ((package, finding.ours), (oracle, finding.theirs)):
                yield f"  {side + ':':<{width}} " + text.replace("\n", "\n" + " " * (width + 3))
            yield from (f"    {line}" for line in failure.reproduction)
            case = "" if failure.case_number is None else f" --case {failure.case_number}"
            only = f" --only {result.name}" if result.name.replace(".", "").isidentifier() else ""
            yield f"  repeat: {command}{only}{case}"


def stale(differences: Sequence[Difference]) -> Iterator[str]:
    for difference in differences:
        yield f"warning: {difference.position}: this declared difference did not show: {difference.reason}"


def summary(results: Sequence[Result], oracle: str) -> str:
    differing = [result.name for result in results if result.failures]
    skipped = sum(not result.cases and not result.failures for result in results)
    counts = f"{counted(sum(result.cases for result in results), 'case')} of {len(results) - skipped} modules and functions"
    verdict = f"differences in {', '.join(differing)}" if differing else "no undeclared difference"
    return f"{counts} against {oracle}{f', {skipped} skipped' * bool(skipped)}: {verdict}"
