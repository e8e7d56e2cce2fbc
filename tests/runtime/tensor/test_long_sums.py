"""Sums and moments keep their accuracy at any length and magnitude, and in any direction of memory."""

import tracemalloc

import numpy as np
import pytest

import penlight as pl


def test_the_gradient_of_a_broadcast_passes_the_last_exact_float32():
    bias, rows = pl.zeros(2, requires_grad=True), 2**24 + 1024
    bias.expand(rows, 2).backward(pl.ones(()).expand(rows, 2))
    assert bias.grad.tolist() == [rows, rows]


def test_the_gradient_of_a_bias_is_accurate():
    bias = pl.zeros(2, requires_grad=True)
    (pl.zeros(200_000, 2) + bias).backward(pl.full((200_000, 2), 0.1))
    assert bias.grad.tolist() == pytest.approx([20_000, 20_000], rel=1e-6)


def test_float16_is_summed_in_a_wider_type():
    assert pl.full((2000, 2), 0.1, dtype=pl.float16).sum(0).tolist() == [200, 200]
    assert pl.ones(70_000, dtype=pl.float16).std().item() == 0


@pytest.mark.parametrize("dim", [0, 1])
def test_a_constant_has_no_deviation(dim):
    assert not pl.full((1000, 1000), 0.1).std(dim).any()


@pytest.mark.parametrize("scale", [1e20, 1e-25])
def test_a_deviation_is_right_where_its_squares_are_no_float32(scale):
    x = pl.tensor([scale, 2 * scale, 4 * scale], requires_grad=True)
    x.std().backward()
    assert x.std().item() == pytest.approx(np.std([1, 2, 4], ddof=1) * scale, rel=1e-6, abs=0)
    assert x.grad.tolist() == pytest.approx([-0.436436, -0.109109, 0.545545], rel=1e-5)


@pytest.mark.memory
def test_small_integers_are_summed_without_a_wide_copy():
    x = pl.full((2000, 2000), 255, dtype=pl.uint8)
    tracemalloc.start()
    sums = x.sum().item(), x.sum(0)[0].item()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sums == (255 * 2000**2, 255 * 2000)
    assert peak < x.nbytes / 4
