"""The rules by which numbers and distributions count as the same."""

import numpy as np
import pytest

from pagebind.verify.closeness import relative_errors, same_distribution, tolerance
from pagebind.verify.statistics import compare_initial_state


@pytest.mark.parametrize(
    ("actual", "expected", "is_close"),
    [
        ([1 + 1e-15, np.nan, np.inf, -0.0], [1.0, np.nan, np.inf, 0.0], True),
        ([1e-16, 1.0], [0.0, 1.0], True),
        ([1 + 1e-13], [1.0], False),
        ([1.001e-20], [1e-20], False),
        ([1e30, 1.001, 1.0], [1e30, 1.0, 1.0], False),
        ([np.nan], [1.0], False),
        ([1.0], [np.nan], False),
        ([-np.inf], [np.inf], False),
        ([10**17 + 1], [10**17], False),
    ],
)
def test_closeness(actual, expected, is_close):
    with np.errstate(invalid="ignore"):
        errors = relative_errors(np.array(actual), np.array(expected))
    assert (errors.max() <= tolerance("float64")) == is_close


def test_distributions_are_told_apart_but_not_by_rounding():
    random = np.random.default_rng(0)
    assert same_distribution(random.normal(size=2000), random.normal(size=2000), 0)
    assert not same_distribution(random.normal(size=2000), random.normal(0.4, size=2000), 0)
    assert same_distribution(np.full(80, 2.0), np.full(80, 2 + 1e-15), 1e-14)


@pytest.mark.parametrize(("bound", "padding", "found"), [(1, 0, 0), (1.25, 0, 1), (1, 0.5, 1)])
def test_initial_state_is_compared_by_its_spread_and_its_constants(bound, padding, found):
    random = np.random.default_rng(0)

    def build(bound, padding):
        return lambda: {"weight": np.append(random.uniform(-bound, bound, 20), padding)}

    assert len(list(compare_initial_state(build(bound, padding), build(1, 0), "float64", True))) == found
