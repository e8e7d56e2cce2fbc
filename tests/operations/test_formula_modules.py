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


@pytest.mark.parametrize("make", [nn.PReLU, penlight.PReLUImpl])
@pytest.mark.parametrize("given", [-HALVES, -HALVES.astype("d"), -HALVES.astype(">f4"), (-HALVES).tolist()])
def test_a_parameter_decides_the_dtype_of_arrays_and_leaves_them_as_arrays(make, given):
    result = make()(given)
    assert type(result) is np.ndarray
    np.testing.assert_array_equal(result, -HALVES / 4, strict=True)


@pytest.mark.parametrize("make", [nn.PReLU, penlight.PReLUImpl])
def test_a_parameter_learns_from_an_array_that_a_model_passes_it(make):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.slope = make()

        def forward(self, scale):
            return self.slope(-HALVES) * scale

    model = Model()
    model(penlight.ones(1)).sum().backward()
    assert [parameter.grad.item() for parameter in model.parameters()] == [-3]
