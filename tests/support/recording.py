"""PyTorch's results for the basic cases, each boiled down to two numbers. `make references` records them anew."""

import json
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from pagebind.backends.kernels.verify.torch import TorchPairing
from pagebind.verify.examine import examine_case
from pagebind.verify.run import Run, output_weights
from support import recording_table
from support.cases import basic_scopes, families, is_random

FORMAT = 1
PATH = Path(__file__).parent.parent / "verify" / "recorded.json"
REFUSED = "refused"


def digests(face, scope):
    """For outputs with state, then for gradients: a weighted sum of every element, and one of their sizes."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        outcome = Run(face, scope.subject, scope.case, scope.arguments).observe()
    if outcome.refusal:
        return REFUSED
    sums = np.zeros((2, 2))
    for (aspect, name), array in outcome.numbers.items():
        terms = np.nan_to_num(array, nan=3, posinf=5, neginf=-7) * output_weights(
            scope.case, name, array.shape
        )
        sums[int(aspect == "gradient")] += terms.sum(), np.abs(terms).sum()
    return sums


def recordable(subject):
    gaps = [gap for gap in subject.section.gaps if gap.concerns("torch")]
    scopes = basic_scopes(subject)
    return [
        scope for scope in scopes if not is_random(scope) and not any(scope.holds(gap.when) for gap in gaps)
    ]


def _entry(pairing, scope):
    """A number is null where the case shows a declared difference, or PyTorch gives no gradient."""
    result = examine_case(scope.subject, pairing, replace(scope.case, thorough=False))
    if result.failures:
        raise SystemExit(f"nothing was recorded: {scope.subject.name}: {result.failures[0].finding}")
    excused = {aspect for difference in result.declared for aspect in difference.in_}
    if "refusal" in excused:
        return None
    sums = digests(pairing.oracle, scope)
    if sums is REFUSED:
        return REFUSED
    kept = (excused.isdisjoint({"output", "state"}), "gradient" not in excused and sums[1, 1] > 0)
    return [float(f"{total:.11g}") if keep else None for (total, _), keep in zip(sums, kept, strict=True)]


def record():
    pairing = TorchPairing("penlight")
    table = {"format": FORMAT, "torch": pairing.oracle.library.__version__.partition("+")[0]}
    for subject in (subject for family in families().values() for subject in family):
        table[subject.name] = [_entry(pairing, scope) for scope in recordable(subject)]
    lines = (f'"{name}":{json.dumps(value, separators=(",", ":"))}' for name, value in table.items())
    PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record()
    recording_table.record()
