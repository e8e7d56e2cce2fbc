"""PyTorch's results for the table's calls and for the one-line programs, each boiled down to a few numbers."""

import importlib
import json
import warnings
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from pagebind.backends.kernels.verify.table.examine import TableExamination
from pagebind.backends.kernels.verify.table.observe import Observer, weights
from pagebind.verify.findings import Result
from support import programs
from support.cases import table_families

FORMAT = 1
PATH = Path(__file__).parent.parent / "verify" / "recorded_table.json"
DTYPES = ("float64", "float32", "bfloat16", "int32", "bool")


def tolerance_for(epsilon):
    """The record has ten digits. float32 may be off by many roundings, and half-precision by two."""
    return 2 * epsilon if epsilon > 1e-6 else 1e-5 if epsilon > 1e-15 else 1e-8


def digest(facts, arrays):
    """A checksum of the facts; a weighted mean of each (array, epsilon), added up; and the error that it may have."""
    total = allowed = 0.0
    for array, epsilon in arrays:
        # Compressed, so that one huge element does not hide the others.
        terms = np.arcsinh(np.nan_to_num(array.astype(float), nan=3, posinf=5, neginf=-7))
        terms = terms * weights("digest", array.shape) / max(array.size, 1)
        total, allowed = total + terms.sum(), allowed + tolerance_for(epsilon) * np.abs(terms).sum()
    return zlib.crc32(repr(facts).encode()) % 10**6, float(f"{total:.10g}"), allowed


def agrees(actual, expected):
    checksum, total, allowed = actual
    return checksum == expected[0] and abs(total - expected[1]) <= allowed


def entry_digest(library, subject, dtype, chosen):
    """Of the plain cases whose bits are set in `chosen`."""
    facts, arrays = [], []
    for place, case in enumerate(subject.plain_cases):
        if chosen >> place & 1:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                outcome = Observer(library, subject, replace(case, dtype=dtype), 0).observe()
            facts += [bool(outcome.refusal), *outcome.facts.items()]
            epsilon = max(outcome.epsilons.values(), default=0)
            arrays += (
                (array, epsilon)
                for (_, name), array in outcome.numbers.items()
                if not name.startswith("input")
            )
    return digest(facts, [] if subject.section.random else arrays)


def program_digest(library, line):
    facts, arrays = [], []

    def note(value):
        if isinstance(value, tuple | list):
            facts.append(len(value))
            for item in value:
                note(item)
        elif isinstance(value, np.ndarray | float):
            arrays.append(np.asarray(value))
            facts.append((arrays[-1].dtype.name, arrays[-1].shape))
        else:
            facts.append(value)

    try:
        with warnings.catch_warnings(action="ignore"):
            note(programs.run(line.removeprefix("!"), library, np.float32))
    except (RuntimeError, ValueError, TypeError, IndexError, AttributeError):
        facts.append("refused")
    return digest(facts, [(array, np.finfo(np.float32).eps) for array in arrays])


def _agreeing(ours, oracle, subject, dtype):
    """The cases that PyTorch takes, differentiates, and shows no declared difference in."""
    chosen = 0
    for place, plain in enumerate(subject.plain_cases):
        result, case = Result(subject.name), replace(plain, dtype=dtype)
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            TableExamination(subject, ours, oracle).try_case(case, place, result)
            failures = Observer(oracle, subject, case, 0).observe().failures
        if result.failures:
            raise SystemExit(f"nothing was recorded: {subject.name}: {result.failures[0].finding}")
        # In half-precision `verify` may find that PyTorch's own result is the coarser one.
        is_coarse = dtype == "bfloat16" and not agrees(
            *(entry_digest(each, subject, dtype, 1 << place) for each in (ours, oracle))
        )
        chosen |= (not (result.refused or result.declared or failures or is_coarse)) << place
    return chosen


def record():
    ours, oracle = map(importlib.import_module, ("penlight", "torch"))
    table = {"format": FORMAT, "torch": oracle.__version__.partition("+")[0]}
    for subject in (subject for family in table_families().values() for subject in family):
        masks = {dtype: _agreeing(ours, oracle, subject, dtype) for dtype in DTYPES}
        table[subject.name] = [
            [mask, *entry_digest(oracle, subject, dtype, mask)[:2]] if mask else None
            for dtype, mask in masks.items()
        ]
    for path in sorted(programs.FOLDER.glob("*.txt")):
        table[path.name] = [program_digest(oracle, line)[:2] for line in programs.lines_of(path)]
    lines = (f'"{name}":{json.dumps(value, separators=(",", ":"))}' for name, value in table.items())
    PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
