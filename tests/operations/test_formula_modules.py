"""What the modules over formulas do beyond calling their operation."""

import numpy as np
import pytest

import penlight
from penlight import nn

HALVES = np.full((2, 3), 0.5, np.float32)


def test_an_option_that_an_argument_hides_is_still_live():
    on_rates = pytest.approx(0.5 - 0.5 * np.log(0.5))
    page, module = penlight.PoissonNLLLossImpl(), nn.PoissonNLLLoss()
    page.options().log_input(False)
    module.log_input = False
    assert page.forward(HALVES, HALVES) == on_rates
    assert module(HALVES, HALVES) == on_rates


def test_a_weight_is_a_buffer_that_leaves_arrays_as_arrays():
    loss = nn.BCELoss(weight=np.array([1.0, 2, 3]), reduction="sum")
    assert list(loss.state_dict()) == ["weight"]
    result = loss(HALVES, HALVES)
    assert (type(result), result.dtype, result) == (np.ndarray, np.float32, pytest.approx(12 * np.log(2)))


def test_rrelu_is_random_only_in_training():
    module = nn.RReLU(0.1, 0.3)
    assert len(np.unique(module(-HALVES))) == HALVES.size
    assert module.eval()(-HALVES) == pytest.approx(-0.2 * HALVES)
