"""Statistics that stay accurate where a plain float32 sum would not."""

import numpy as np
import pytest

from penlight import nn


def with_outlier():
    x = np.random.default_rng(0).standard_normal((1, 64, 1000), np.float32)
    x[..., 0] = 1e6 / 3
    return x


def far_from_zero():
    return np.random.default_rng(0).standard_normal((1, 64, 1000), np.float32) + np.float32(1e5)


@pytest.mark.parametrize("make", [with_outlier, far_from_zero])
def test_running_statistics_are_those_of_float64(make):
    x, layer = make(), nn.BatchNorm1d(64, momentum=1.0)
    layer(x)
    exact = x[0].astype(np.float64)
    np.testing.assert_allclose(layer.running_mean.numpy(), exact.mean(1), 2e-6)
    np.testing.assert_allclose(layer.running_var.numpy(), exact.var(1, ddof=1), 5e-5)
