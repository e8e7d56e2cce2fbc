"""Every module and function against PyTorch's recorded results, so that numbers are checked without it."""

import json
from dataclasses import replace

import pytest

from support.cases import families, penlight, scope_of
from support.recording import FORMAT, PATH, REFUSED, digests, recordable

RECORDED = json.loads(PATH.read_text())
# The record has eleven digits, and is of float64 inputs, which float32 rounds.
TOLERANCES = {"float64": 1e-10, "float32": 1e-5}


def mismatches(scope, expected):
    for dtype, tolerance in TOLERANCES.items():
        actual = digests(penlight(), scope_of(scope.subject, replace(scope.case, dtype=dtype)))
        if actual is REFUSED or expected == REFUSED:
            agrees = actual is REFUSED and expected == REFUSED
        else:
            if dtype == "float32":  # rounding an input moves a gradient that cancels by more than its size
                actual[:, 1] = actual[:, 1].max()
            pairs = zip(actual, expected, strict=True)
            agrees = all(want is None or abs(got - want) <= tolerance * size for (got, size), want in pairs)
        if not agrees:
            yield f"--only {scope.subject.name} --case {scope.case.seed[1]} in {dtype}: {actual} for {expected}"


@pytest.mark.parametrize("family", families())
def test_results_match_the_record(family):
    assert RECORDED["format"] == FORMAT
    found = []
    for subject in families()[family]:
        scopes, entries = recordable(subject), RECORDED.get(subject.name, [])
        assert len(scopes) == len(entries), f"the cases of {subject.name} changed: run `make references`"
        pairs = [(scope, entry) for scope, entry in zip(scopes, entries, strict=True) if entry is not None]
        found += (mismatch for pair in pairs for mismatch in mismatches(*pair))
    assert found == []


def test_the_record_holds_an_output_of_every_module():
    modules = [subject.name for family in families().values() for subject in family if subject.is_module]
    numbers = {name: [entry[0] for entry in RECORDED[name] if isinstance(entry, list)] for name in modules}
    assert [name for name in modules if not set(numbers[name]) - {None}] == []


@pytest.mark.parametrize("place", [0, 1], ids=["output", "gradient"])
def test_a_slightly_wrong_number_is_a_mismatch(place):
    (selu,) = (subject for subject in families()["activation"] if subject.name == "SELU")
    entry = list(RECORDED["SELU"][0])
    entry[place] *= 1 + 1e-7
    assert list(mismatches(recordable(selu)[0], entry))
