"""Compares what is random: initial parameters, and the results of modules such as dropout."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from pagebind.semantics.verification import Aspect
from pagebind.verify.closeness import relative_errors, same_distribution, tolerance
from pagebind.verify.findings import Finding
from pagebind.verify.makers import Array
from pagebind.verify.run import Outcome, Run

_CALLS = 80
_SAMPLE = 1500
_MOST_BUILDS = 150
_MOST_TENSORS = 600

Build = Callable[[], dict[str, Array]]


def compare_initial_state(ours: Build, theirs: Build, dtype: str, sample: bool) -> Iterator[Finding]:
    """Elements that the oracle always sets alike must be equal. With `sample`, the rest are tested too."""
    first, second, own = theirs(), theirs(), ours()
    drawn = {name: first[name] != second[name] for name in first}
    for name, expected in first.items():
        errors = np.where(drawn[name], 0, relative_errors(own[name], expected))
        if errors.max(initial=0) > tolerance(dtype):
            yield Finding.of_numbers("initialisation", name, own[name], expected, errors)
    counts = {name: int(places.sum()) for name, places in drawn.items() if places.any()}
    if not (sample and counts):
        return
    builds = min(_SAMPLE // min(counts.values()) + 1, _MOST_BUILDS, _MOST_TENSORS // len(first) + 1)
    states = [[build() for _ in range(builds)] for build in (ours, theirs)]
    for name in counts:
        actual, expected = (np.concatenate([state[name][drawn[name]] for state in side]) for side in states)
        # The test is blunt about scale, which is what an initialisation is for; the spread is sharper.
        spread = abs(np.log(actual.std() / expected.std())) * np.sqrt(actual.size)
        if not (same_distribution(actual, expected, 0) and (spread < 6 or actual.size < 50)):
            yield Finding(
                "initialisation", f"the distribution of {name}", _summary(actual), _summary(expected)
            )


def compare_random_calls(ours: Run, theirs: Run, dtype: str) -> Iterator[Finding]:
    """Calls each side many times on one input, and compares the distribution of each measure."""
    samples = [[dict(_measures(run.call())) for _ in range(_CALLS)] for run in (ours, theirs)]
    for label in samples[1][0]:
        actual, expected = (np.array([measures[label] for measures in side]) for side in samples)
        if not same_distribution(actual, expected, tolerance(dtype) * (1 + np.abs(expected).max())):
            aspect: Aspect = "gradient" if "gradient" in label else "output"
            yield Finding(aspect, f"over {_CALLS} calls, the {label}", _summary(actual), _summary(expected))


def _measures(outcome: Outcome) -> Iterator[tuple[str, float]]:
    output = outcome.numbers.get(("output", "output"))
    for (aspect, name), array in outcome.numbers.items():
        if not array.size or not (name.startswith("output") or name.startswith("the gradient of input")):
            continue
        values = array.astype(np.float64)
        yield f"mean of {name}", values.sum() / values.size
        yield f"mean square of {name}", np.vdot(values, values) / values.size
        yield f"largest of {name}", values.max()
        yield f"smallest of {name}", values.min()
        if aspect == "output":
            yield from _patterns(name, values)
        elif output is not None and output.shape == array.shape:
            # Backward must use the draws that forward made.
            yield f"share of zeros common to output and {name}", np.mean((values == 0) == (output == 0))


def _patterns(name: str, values: Array) -> Iterator[tuple[str, float]]:
    """Equal neighbours tell along which axes a draw is shared."""
    yield f"share of zeros in {name}", float(np.mean(values == 0))
    for axis in range(values.ndim):
        steps = np.diff(values, axis=axis)
        yield f"number of equal neighbours along axis {axis} of {name}", float(np.sum(steps == 0))


def _summary(values: Array) -> str:
    return f"mean {values.mean():.4g}, deviation {values.std():.4g}, from {values.min():.4g} to {values.max():.4g}"
