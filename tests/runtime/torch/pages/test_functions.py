"""The free functions, called in ATen's order."""

import numpy as np
import pytest

import penlight as pl
from penlight.nn import functional

RNG = np.random.default_rng(0)
X, Y, Z = RNG.uniform(0.1, 0.9, size=(3, 4, 3))
W, B, MEAN, VAR = RNG.uniform(0.5, 2, size=(4, 3))
LABELS, SIGNS = np.array([0, 2, 1, 2]), np.array([1.0, -1, 1, -1])
SUM = {"reduction": "sum"}
STATISTICS = {"weight": W, "bias": B, "eps": 0.5}

# The name, the tensors that both orders start with, ATen's other arguments, and what those mean.
CALLS = [
    ("l1_loss", (X, Y), (0,), {"reduction": "none"}),
    ("mse_loss", (X, Y), (2,), SUM),
    ("mse_loss", (X, Y), (1,), {}),
    ("mse_loss", (X, Y), (pl.kSum(),), SUM),
    ("soft_margin_loss", (X, Y), (2,), SUM),
    ("smooth_l1_loss", (X, Y), (2, 0.1), SUM | {"beta": 0.1}),
    ("huber_loss", (X, Y), (2, 0.1), SUM | {"delta": 0.1}),
    ("kl_div", (X, Y), (2, True), SUM | {"log_target": True}),
    ("binary_cross_entropy", (X, Y), (pl.TensorOptional(), 2), SUM),
    ("binary_cross_entropy_with_logits", (X, Y), (None, W, 2), SUM | {"pos_weight": W}),
    ("poisson_nll_loss", (X, Y), (False, False, 0.5, 2), SUM | {"log_input": False, "eps": 0.5}),
    ("nll_loss", (X, LABELS), (W, 2, 1), SUM | {"weight": W, "ignore_index": 1}),
    ("cross_entropy", (X, LABELS), (None, 2, -100, 0.1), SUM | {"label_smoothing": 0.1}),
    ("multi_margin_loss", (X, LABELS), (pl.Scalar(2), 0.5, None, 2), SUM | {"p": 2, "margin": 0.5}),
    ("cosine_embedding_loss", (X, Y, SIGNS), (0.5, 2), SUM | {"margin": 0.5}),
    ("triplet_margin_loss", (X, Y, Z), (1.0, 2.0, 1e-6, True, 2), SUM | {"swap": True}),
    ("log_softmax", (X,), (1, pl.ScalarTypeOptional(pl.kFloat)), {"dim": 1, "dtype": pl.float32}),
    ("gelu", (X,), ("tanh",), {"approximate": "tanh"}),
    ("layer_norm", (X, [3]), (W, B, 0.5, True), STATISTICS),
    (
        "batch_norm",
        (X,),
        (W, B, MEAN, VAR, False, 0.1, 0.5, False),
        STATISTICS | {"running_mean": MEAN, "running_var": VAR},
    ),
]


@pytest.mark.parametrize(("name", "tensors", "rest", "meaning"), CALLS, ids=[call[0] for call in CALLS])
def test_atens_order_means_what_it_does_in_libtorch(name, tensors, rest, meaning):
    expected = getattr(functional, name)(*tensors, **meaning)
    np.testing.assert_array_equal(getattr(pl, name)(*tensors, *rest), expected, strict=True)


def test_embedding_takes_either_order_and_minus_one_pads_nothing():
    weight = pl.tensor(X, requires_grad=True)
    np.testing.assert_array_equal(pl.embedding(LABELS, X), X[LABELS])
    pl.embedding(weight, pl.tensor([3]), -1).sum().backward()
    assert weight.grad.sum(1).tolist() == [0, 0, 0, 3]


def test_an_unknown_reduction_is_refused():
    with pytest.raises(ValueError, match=r"2 \(sum\), got 3"):
        pl.mse_loss(X, Y, 3)


def test_sizes_may_be_the_pages_containers():
    assert pl.zeros(pl.LongPointer(2, 3)).view(pl.LongVector(3, 2)).shape == (3, 2)


def test_a_refused_cast_says_what_the_pointer_holds():
    with pytest.raises(TypeError, match="but cannot cast a SELUOptions to TripletMarginLossOptions"):
        pl.TripletMarginLossOptions(pl.Pointer(pl.SELUOptions()))
