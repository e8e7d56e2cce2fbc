"""When two sets of numbers count as the same. These rules hold for every case; none has its own."""

from __future__ import annotations

import math

import numpy as np

from pagebind.verify.makers import Array

ROUNDINGS = 32
"""The error that is always allowed, in units of the dtype's epsilon."""
FALSE_ALARM = 1e-8
"""The chance that a statistical test tells two samples of one distribution apart."""


def tolerance(dtype: str) -> float:
    return ROUNDINGS * float(np.finfo(dtype).eps)


def magnitudes(expected: Array) -> Array:
    """What an error is relative to: the element, plus a typical one, since sums cancel."""
    sizes = np.abs(expected, dtype=np.float64)
    ordinary = sizes[np.isfinite(sizes) & (sizes > 0)]
    # The median keeps a few huge elements from excusing the rest.
    typical = (
        min(ordinary.mean(), 8 * np.median(ordinary[:: 1 + ordinary.size // 512])) if ordinary.size else 1
    )
    return np.asarray(sizes + typical)


def distances(actual: Array, expected: Array) -> Array:
    """0 for equal elements and two NaNs, and infinite where only one is finite."""
    gaps = np.abs(np.subtract(actual, expected, dtype=np.float64))
    same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    return np.where(same, 0.0, np.where(np.isnan(gaps), np.inf, gaps))


def relative_errors(actual: Array, expected: Array, excused: Array | float = 0.0) -> Array:
    """For each element. Integers must be equal."""
    if expected.dtype.kind != "f":
        return np.where(actual == expected, 0.0, np.inf)
    errors = np.maximum(distances(actual, expected) - excused, 0)
    return np.where(np.isfinite(errors) & (errors > 0), errors / magnitudes(expected), errors)


def same_distribution(ours: Array, theirs: Array, slack: float) -> bool:
    """The two-sample Kolmogorov-Smirnov test, for which values within `slack` are equal."""
    first, second = np.sort(ours, axis=None), np.sort(theirs, axis=None)

    def lead(ahead: Array, behind: Array) -> float:
        shares = np.searchsorted(ahead, ahead, "right") / ahead.size
        return float((shares - np.searchsorted(behind, ahead + slack, "right") / behind.size).max())

    limit = math.sqrt(math.log(2 / FALSE_ALARM) / 2 * (1 / first.size + 1 / second.size))
    return max(lead(first, second), lead(second, first)) <= limit
