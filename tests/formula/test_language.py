"""What formulas compute once they are compiled."""

import math
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import penlight
from pagebind.formula.primitives import FUNCTIONS
from support.formulas import built, check_gradients, gradients

PROBES = Path(__file__).with_name("probes.toml")
erf = np.vectorize(math.erf)

EXPECTED = {
    "arithmetic": lambda a, b: -(a - (b - a)) / (a * b) + a**3 - a / 4,
    "rounding": lambda a, b: abs(a - b) * np.sign(b - 1) + np.floor(4 * a),
    "exponentials": lambda a, b: np.exp(a) * np.expm1(b) + np.tanh(b) / (1 + np.exp(b - a)),
    "logarithms": lambda a, b: (
        np.log(a) * np.log1p(b) + (a + b) ** 0.5 + a * np.log(b) - np.logaddexp(0, b - a)
    ),
    "errors": lambda a, b: erf(a) * (1 - erf(b)) + a**b + (1 + erf((a - b) / 2**0.5)) / 2,
    "softplus": lambda a, b: np.logaddexp(0, a - b) + np.log1p(a / 2),
    "extremes": lambda a, b: np.minimum(a, b) + 2 * np.maximum(a, 1) + 4 * np.clip(b, a - 0.25, a + 0.25),
    "logic": lambda a, b: np.where((a > 0.5) & (a <= b) | (b < 0.5), a * b, (a > 1) * b),
}


@pytest.fixture(scope="module")
def probes(tmp_path_factory):
    return built(PROBES, tmp_path_factory.mktemp("probes"), "formula_probes")


def uniform(*shape, seed=0):
    return np.random.default_rng(seed).uniform(0.1, 2, shape)


def test_the_probes_or_the_table_use_every_function(root):
    """`verify` compares the table's formulas with PyTorch, and `test_table.py` with its recorded results."""
    text = "".join(path.read_text() for path in (PROBES, *root.glob("specs/pytorch/semantics/tensor/*.toml")))
    assert [name for name in FUNCTIONS if f"{name}(" not in text] == ["clamp_max"]  # through `clamp`


@pytest.mark.parametrize("name", EXPECTED)
def test_primitives_in_vectors_and_in_scalars(probes, name):
    function, a, b = getattr(probes, f"apply_{name}"), uniform(37), uniform(37, seed=1)
    expected = EXPECTED[name](a, b)
    assert_allclose(function(a, b), expected, rtol=1e-12, atol=1e-13)
    assert_allclose(function(a.astype("f"), b), expected, rtol=1e-5, atol=1e-5)
    hoisted = [function(a, b, *pair)[0] for pair in zip(a, b, strict=True)]
    assert_allclose(hoisted, expected, rtol=1e-12, atol=1e-13)
    check_gradients(function, a, b)


def test_a_tie_shares_its_gradient(probes):
    (found,) = gradients(probes.spread, np.array([3.0, 1, 3, 0]))
    assert_array_equal(found, [0.5, 0, 0.5, -1])


def test_a_branch_that_is_not_taken_cannot_poison_the_gradient(probes):
    (found,) = gradients(probes.untaken_branch, np.array([-1.0, 0, 4]))
    assert_allclose(found, [-math.e, -1, 0.25])


def test_steered_gradients_leave_the_value_alone(probes):
    x = np.array([0.5, 2.5])
    assert_array_equal(probes.straight_through(x), [0.25, 8.25])
    assert_array_equal(gradients(probes.straight_through, x)[0], 3 + x)


@pytest.mark.parametrize("shape", [(5,), (1, 1), (9, 7), (17, 8), (2, 3, 33), (3, 2500), (2, 5000)])
def test_reductions_that_feed_each_other(probes, shape):
    x, gain, shift = uniform(*shape), uniform(*shape[:-1], seed=1), uniform(shape[-1], seed=2)
    scaled = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
    expected = scaled * np.maximum(gain, 1)[..., None] + shift
    assert_allclose(probes.standardize(x, gain, shift), expected, atol=1e-12)
    if x.size < 100:
        check_gradients(probes.standardize, x, gain, shift)


def test_checks_see_every_row_and_element_and_no_padding(probes):
    x, gain = uniform(11, 13) + 1000, np.ones(11)
    assert probes.standardize(x, gain).shape == x.shape
    x[-1, -1] = 0
    with pytest.raises(RuntimeError, match="standardize: x has an outlier"):
        probes.standardize(x, gain)
    gain[-1] = 0
    with pytest.raises(ValueError, match="gain must not be zero"):
        probes.standardize(x, gain)


@pytest.mark.parametrize("dim", [0, 1, -1])
@pytest.mark.parametrize("keepdim", [False, True])
def test_rows_along_any_axis(probes, dim, keepdim):
    x = -uniform(3, 4, 5)
    assert_array_equal(probes.spread(x, dim, keepdim), np.ptp(x, dim, keepdims=keepdim), strict=True)
    check_gradients(lambda x: probes.spread(x, dim, keepdim), x)
    x[1, 1, 1] = np.nan
    assert_array_equal(probes.spread(x, dim), np.ptp(x, dim))


def test_several_outputs(probes):
    x, state = uniform(3, 5), uniform(5, seed=1)
    hidden, cell = probes.gates(x, state)
    assert_allclose(cell, state / (1 + np.exp(-x)))
    assert_allclose(hidden, np.tanh(cell) * x)
    for pick in (lambda pair: pair[0], lambda pair: pair[1], lambda pair: pair[0] * pair[1]):
        check_gradients(lambda x, state, pick=pick: pick(probes.gates(x, state)), x, state)


@pytest.mark.parametrize(
    "layout", [lambda x: x, lambda x: x.T, lambda x: x[:, ::2], lambda x: x.astype(">f8")]
)
def test_updates_in_place(probes, layout):
    weights, grad, velocity = (layout(uniform(41, 53, seed=seed)) for seed in range(3))
    expected_velocity = 0.5 * velocity - grad
    expected = weights - 0.1 / 0.75 * expected_velocity
    assert probes.step(weights, grad, velocity, 0.1, 0.5, True) is None
    assert_allclose(velocity, expected_velocity)
    assert_allclose(weights, expected)
    probes.step(weights, grad, None, 0.1, 0, False)
    assert_allclose(weights, expected - 0.1 * grad)


def test_an_update_is_noticed_by_backward(probes):
    weights = penlight.ones(3, requires_grad=True)
    loss = (weights * weights).sum()
    probes.step(weights, penlight.ones(3), None, 0.1, 0, False)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize(
    ("velocity", "message"),
    [
        (np.ones(1), "i is changed in place, so it must have the result's shape"),
        (np.ones(3, "f"), "and dtype float64, got"),
        (np.broadcast_to(1.0, 3), "i is read-only"),
        (np.lib.stride_tricks.as_strided(np.ones(1), (3,), (0,)), "is expanded"),
    ],
)
def test_state_that_cannot_be_updated_is_refused_before_any_write(probes, velocity, message):
    weights = np.ones(3)
    with pytest.raises(RuntimeError, match=message):
        probes.step(weights, np.ones(3), velocity, 0.1, 0.5, False)
    assert_array_equal(weights, 1)
