"""Tensor without PyTorch: against its recorded results, and gradients against finite differences."""

import json
import warnings

import numpy as np
import pytest

import penlight
from pagebind.backends.kernels.verify.table.observe import Observer
from pagebind.backends.kernels.verify.table.slopes import has_slopes, wrong_slopes
from support import programs
from support.cases import table_families
from support.recording_table import DTYPES, FORMAT, PATH, agrees, entry_digest, program_digest

RECORDED = json.loads(PATH.read_text())


def mismatches(subject, record):
    for dtype, entry in zip(DTYPES, record, strict=True):
        if entry and not agrees(found := entry_digest(penlight, subject, dtype, entry[0]), entry[1:]):
            yield f"--only {subject.name} in {dtype}: {found} for {entry[1:]}"


@pytest.mark.parametrize("family", table_families())
def test_entries_match_the_record(family):
    assert RECORDED["format"] == FORMAT
    subjects = table_families()[family]
    assert [each.name for each in subjects if each.name not in RECORDED] == [], "run `make references`"
    assert [line for each in subjects for line in mismatches(each, RECORDED[each.name])] == []


def test_the_record_has_a_result_of_every_entry_that_gives_one():
    assert [name for name, record in RECORDED.items() if name.startswith("tensor.") and not any(record)] == [
        "tensor.cuda"
    ]


def test_a_slightly_wrong_number_is_a_mismatch():
    (exp,) = (subject for subject in table_families()["exponentials"] if subject.name == "tensor.exp")
    (chosen, checksum, total), *others = RECORDED[exp.name]
    assert list(mismatches(exp, [[chosen, checksum, total * (1 + 1e-7)], *others]))


@pytest.mark.parametrize("path", sorted(programs.FOLDER.glob("*.txt")), ids=lambda path: path.stem)
def test_programs_match_the_record(path):
    lines, record = programs.lines_of(path), RECORDED[path.name]
    assert len(lines) == len(record), "run `make references`"
    pairs = zip(lines, record, strict=True)
    assert [line for line, entry in pairs if not agrees(program_digest(penlight, line), entry)] == []


@pytest.mark.parametrize("family", table_families())
def test_gradients_are_derivatives(family):
    wrong = set()
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for subject in table_families()[family]:
            for case in (case for case in subject.plain_cases if has_slopes(subject, case)):
                outcome = Observer(penlight, subject, case, 0).observe()
                wrong |= {
                    (subject.entry.name, each.ours)
                    for each in wrong_slopes(penlight, subject, case, 0, outcome)
                }
    # These have no gradient for their first argument.
    lacking = ("igamma", "igammac", "special.zeta") if family == "special" else ()
    assert wrong == {(name, "nan") for name in lacking}
