import numpy as np
import pytest

import penlight as pl
from penlight import nn

NAMES = ["Dropout", "Dropout1d", "Dropout2d", "Dropout3d", "AlphaDropout", "FeatureAlphaDropout"]
SPATIAL = {"Dropout1d": (3,), "Dropout2d": (3, 3), "Dropout3d": (2, 2, 3), "FeatureAlphaDropout": (3, 3)}


def ones(name):
    return np.ones((200, 100, *SPATIAL.get(name, ())), np.float32)


@pytest.mark.parametrize("name", NAMES)
def test_whole_units_drop_at_the_rate_asked_for(name):
    pl.manual_seed(0)
    output = getattr(nn, name)(0.3)(ones(name)).reshape(20_000, -1)
    assert (output == output[:, :1]).all()
    dropped, _ = np.unique(output)
    is_dropped = output[:, 0] == dropped
    # Four standard errors each.
    assert is_dropped.mean() == pytest.approx(0.3, abs=0.013)
    assert (is_dropped[1:] & is_dropped[:-1]).mean() == pytest.approx(0.09, abs=0.01)


@pytest.mark.parametrize("name", NAMES)
def test_a_seed_repeats_the_mask_and_eval_has_none(name):
    module, x = getattr(nn, name)(0.5), ones(name)
    pl.manual_seed(1)
    first, second = module(x), module(x)
    pl.manual_seed(1)
    assert (module(x) == first).all()
    assert (first != second).any()
    assert (module.eval()(x) == x).all()


def test_alpha_dropout_keeps_mean_and_variance():
    pl.manual_seed(0)
    output = nn.AlphaDropout(0.4)(np.random.default_rng(0).normal(size=400_000))
    assert (output.mean(), output.var()) == pytest.approx((0, 1), abs=0.01)


@pytest.mark.parametrize("inplace", [False, True])
def test_the_gradient_follows_the_mask(inplace):
    x = pl.ones(40_000, requires_grad=True)
    hidden = x * 1
    output = nn.functional.dropout(hidden, 0.2, inplace=inplace)
    output.sum().backward()
    assert (output is hidden) == inplace
    assert set(x.grad.tolist()) == {0, 1.25}
    assert x.grad.equal(output.detach())


def test_everything_drops_at_one():
    assert not nn.Dropout(1.0)(ones("Dropout")).any()
