"""What an operation accepts, returns, records and refuses."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import penlight
from penlight.nn import functional as F

ONES = np.ones((2, 3), np.float32)


def test_arrays_give_arrays_and_tensors_give_tensors():
    assert type(F.mse_loss(ONES, ONES)) is np.ndarray
    assert type(F.mse_loss(ONES, penlight.ones(2, 3))) is penlight.Tensor
    assert_array_equal(F.relu([[-1, 2]]), np.array([[0.0, 2.0]]), strict=True)
    assert F.mse_loss([1, 2, 3], ONES[0]).dtype == np.float32


def test_tensors_promote_one_another_and_get_gradients_of_their_own_dtype():
    x, y = penlight.ones(3, requires_grad=True), penlight.zeros(3, dtype=penlight.float64)
    loss = F.l1_loss(x, y)
    loss.backward()
    assert (loss.dtype, x.grad.dtype) == (penlight.float64, penlight.float32)
    assert F.binary_cross_entropy(x, x, y).dtype == penlight.float32


def test_empty_input_has_no_mean():
    assert np.isnan(F.mse_loss(ONES[:0], ONES[:0]))
    assert np.isnan(F.mse_loss(ONES[:0], ONES[:0].astype("d")))
    assert F.mse_loss(ONES[:0], ONES[:0], reduction="sum") == 0


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: F.selu(np.arange(3)), RuntimeError, "selu: input must be floating point, got int64"),
        (lambda: F.selu(ONES * 1j), TypeError, "input must be a Tensor, an array or a list of real numbers"),
        (lambda: F.l1_loss(ONES, None), TypeError, "target must be a Tensor, an array or a list"),
        (lambda: F.selu([[1], [1, 2]]), ValueError, "input is not a regular array"),
        (lambda: F.elu(ONES, "1"), TypeError, "elu: alpha must be a number, got '1'"),
        (lambda: F.hardshrink(ONES, None), TypeError, "hardshrink: lambd must be a number, got None"),
        (lambda: F.selu(np.broadcast_to(ONES, (2, 3)), True), RuntimeError, "input is read-only"),
        (lambda: F.l1_loss(ONES, ONES, reduction="avg"), ValueError, "reduction must be one of"),
        (lambda: F.binary_cross_entropy(ONES * 2, ONES), RuntimeError, "input must be between 0 and 1"),
        (lambda: F.binary_cross_entropy(ONES * np.nan, ONES), RuntimeError, "input must be between 0 and 1"),
        (lambda: F.binary_cross_entropy(ONES, -ONES), RuntimeError, "target must be between 0 and 1"),
        (
            lambda: F.binary_cross_entropy(ONES, ONES.T),
            ValueError,
            "target must have the shape of input, got [3, 2]",
        ),
        (
            lambda: F.binary_cross_entropy(ONES, ONES, ONES[None]),
            RuntimeError,
            "weight must broadcast to the shape",
        ),
        (
            lambda: F.kl_div(ONES, ONES.T),
            RuntimeError,
            "target must broadcast with the shape [2, 3] of input",
        ),
        (
            lambda: F.triplet_margin_loss(ONES, ONES, ONES[0]),
            RuntimeError,
            "negative must have 2 dimension(s)",
        ),
        (
            lambda: F.cosine_embedding_loss(ONES[None], ONES[None], ONES[:1, :2]),
            RuntimeError,
            "at most 2 dimensions",
        ),
        (lambda: F.cosine_embedding_loss(ONES, ONES, ONES[0]), RuntimeError, "target must broadcast"),
        (lambda: F.prelu(ONES, ONES[:, 0]), RuntimeError, "one for each of the 3 channels"),
        (lambda: F.gaussian_nll_loss(ONES, ONES, ONES[0]), ValueError, "var must have the shape of input"),
        (lambda: F.gaussian_nll_loss(ONES, ONES, -1.0), ValueError, "var must have no negative element"),
        (lambda: F.glu(ONES), RuntimeError, "input must have an even size along dim 1"),
        (lambda: F.glu(ONES, -3), IndexError, "dim must be in [-2, 1], got -3"),
        (lambda: F.glu(np.ones(())), RuntimeError, "input must have at least one dimension"),
        (lambda: F.cosine_similarity(ONES, ONES, 2), IndexError, "dim must be in [-2, 1], got 2"),
        (lambda: F.cosine_similarity(ONES, ONES, 1.0), TypeError, "dim must be an integer"),
    ],
)
def test_an_error_names_the_argument(call, error, message):
    with pytest.raises(error, match=re.escape(message)):
        call()


@pytest.mark.parametrize("position", [0, 1023, 1024, 70_000, -1])
def test_one_bad_element_is_found_anywhere(position):
    probabilities = np.full(100_003, 0.5, np.float32)
    probabilities[position] = 1.5
    with pytest.raises(RuntimeError, match="input must be between 0 and 1"):
        F.binary_cross_entropy(probabilities, np.ones_like(probabilities))


def test_warnings_point_at_the_caller():
    with pytest.warns(UserWarning, match="target should have the shape of input") as broadcast:
        F.mse_loss(ONES, ONES[0])
    with pytest.warns(UserWarning, match="reduction='sum'") as legacy:
        assert F.mse_loss(ONES, 0 * ONES, size_average=False) == 6
    assert broadcast[0].filename == legacy[0].filename == __file__


@pytest.mark.parametrize("function", [F.relu, F.selu, F.silu, F.hardtanh])
def test_in_place_has_the_same_gradient(function):
    x = penlight.tensor([-2.0, -0.5, 0.5, 2.0], requires_grad=True)
    (expected,) = penlight.autograd.grad(function(x).sum(), x)
    copy = x.clone()
    assert function(copy, inplace=True) is copy
    assert_array_equal(penlight.autograd.grad(copy.sum(), x)[0].numpy(), expected.numpy())
    with pytest.raises(RuntimeError, match="leaf"):
        function(x, inplace=True)


def test_backward_refuses_only_changes_to_what_it_reads():
    x = penlight.ones(3, requires_grad=True)
    for function, reads_input in ((F.selu, True), (F.relu, False)):
        for changes_input in (True, False):
            inner = x * 2
            output = function(inner)
            (inner if changes_input else output).add_(1)
            if changes_input == reads_input:
                with pytest.raises(RuntimeError, match="modified by an inplace operation"):
                    output.sum().backward()
            else:
                output.sum().backward()


def test_random_slopes_are_seeded_uniform_and_used_by_backward():
    x = penlight.full((20_000,), -1.0, requires_grad=True)
    penlight.manual_seed(3)
    output = F.rrelu(x, 0.2, 0.4, training=True)
    output.sum().backward()
    slopes = -output.detach().numpy()
    assert_array_equal(x.grad.numpy(), slopes)
    assert_allclose([slopes.min(), slopes.mean(), slopes.max()], [0.2, 0.3, 0.4], atol=2e-3)
    penlight.manual_seed(3)
    assert_array_equal(F.rrelu(x.detach().numpy(), 0.2, 0.4, training=True), -slopes)


def test_a_change_in_place_that_is_not_recorded_is_still_noticed():
    weights, data = penlight.ones(3, requires_grad=True), penlight.tensor([-1.0, 0, 1])
    loss = (weights * data).sum()
    assert F.relu(data, inplace=True) is data
    assert data.tolist() == [0, 0, 1]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize("dim", [0, 1, -1, np.int64(1)])
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray])
@pytest.mark.parametrize("shape", [(2, 4, 6), (4, 2, 128), (0, 2, 2)])
def test_halves_are_cut_along_any_axis(shape, layout, dim):
    x = layout(np.random.default_rng(0).normal(size=shape))
    value, gate = np.split(x, 2, dim)
    share = 1 / (1 + np.exp(-gate))
    assert_allclose(F.glu(x, dim), value * share, 1e-14, strict=True)
    leaf = penlight.from_numpy(x).requires_grad_()
    F.glu(leaf, dim).sum().backward()
    assert_allclose(leaf.grad.numpy(), np.concatenate([share, value * share * (1 - share)], dim), 1e-13)
