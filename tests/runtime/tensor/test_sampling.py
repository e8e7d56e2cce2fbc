import numpy as np
import pytest

import penlight as pl

COUNT = 40_000


@pytest.fixture(autouse=True)
def seeded():
    pl.manual_seed(0)


@pytest.mark.parametrize(
    ("draw", "mean", "variance"),
    [
        (lambda: pl.rand(COUNT), 0.5, 1 / 12),
        (lambda: pl.randn(COUNT), 0, 1),
        (lambda: pl.randint(2, 6, (COUNT,)), 3.5, 1.25),
        (lambda: pl.normal(3.0, 2.0, (COUNT,)), 3, 4),
        (lambda: pl.full((COUNT,), 0.2).bernoulli(), 0.2, 0.16),
        (lambda: pl.empty(COUNT).uniform_(-1, 3), 1, 4 / 3),
        (lambda: pl.empty(COUNT).normal_(1, 0.5), 1, 0.25),
        (lambda: pl.empty(COUNT).exponential_(4), 0.25, 1 / 16),
        (lambda: pl.tensor([2.0, 0, 6]).multinomial(COUNT, True), 1.5, 0.75),
        (lambda: pl.tensor([2.0, 0, 6]).expand(COUNT, 3).multinomial(2)[:, 1], 0.5, 0.75),
    ],
)
def test_moments(draw, mean, variance):
    values = draw().double().numpy()
    assert values.mean() == pytest.approx(mean, abs=4 * np.sqrt(variance / COUNT))
    assert values.var() == pytest.approx(variance, rel=0.05)


def test_a_seed_or_a_saved_state_repeats_the_stream():
    first = pl.rand(3)
    state, second = pl.get_rng_state(), pl.rand(3)
    assert pl.seed() == pl.initial_seed() != 0
    pl.set_rng_state(state)
    assert pl.rand(3).equal(second) and not second.equal(first) and pl.initial_seed() == 0
    assert pl.manual_seed(0) is pl.default_generator
    assert pl.rand(3, generator=pl.Generator().manual_seed(0)).equal(first)
    assert pl.rand(3).equal(first)
    with pytest.raises(RuntimeError, match="get_state"):
        pl.set_rng_state(first)
