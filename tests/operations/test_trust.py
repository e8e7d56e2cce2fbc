"""Whole modules under threads, forks, long runs and huge inputs: one module for each kind of kernel."""

import copy
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import penlight as pl
from penlight import nn
from support.native import in_child, threads

IMAGES, ROWS = (3, 8, 61, 67), (700, 131)


def sample(shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


# Each input is large enough for several threads.
CASES = {
    "SELU": (nn.SELU, IMAGES),
    "PReLU": (lambda: nn.PReLU(8), IMAGES),
    "Dropout": (nn.Dropout, IMAGES),
    "BCELoss": (nn.BCELoss, ROWS, ROWS),
    "TripletMarginLoss": (nn.TripletMarginLoss, ROWS, ROWS, ROWS),
    "CrossEntropyLoss": (nn.CrossEntropyLoss, ROWS, ROWS),
    "Softmax": (lambda: nn.Softmax(1), IMAGES),
    "BatchNorm2d": (lambda: nn.BatchNorm2d(8), IMAGES),
    "GroupNorm": (lambda: nn.GroupNorm(2, 8), IMAGES),
    "LayerNorm": (lambda: nn.LayerNorm(131), ROWS),
    "LocalResponseNorm": (lambda: nn.LocalResponseNorm(3), IMAGES),
    "MaxPool2d": (lambda: nn.MaxPool2d(3, 2, 1), IMAGES),
    "AvgPool2d": (lambda: nn.AvgPool2d(3, 2, 1), IMAGES),
    "AdaptiveAvgPool2d": (lambda: nn.AdaptiveAvgPool2d(7), IMAGES),
    "ReflectionPad2d": (lambda: nn.ReflectionPad2d(2), IMAGES),
    "Upsample": (lambda: nn.Upsample(scale_factor=1.5, mode="bilinear"), IMAGES),
    "Unfold": (lambda: nn.Unfold(2), IMAGES),
    "Linear": (lambda: nn.Linear(131, 50), ROWS),
    "Conv2d": (lambda: nn.Conv2d(8, 14, 3, padding=1), IMAGES),
    "ConvTranspose2d": (lambda: nn.ConvTranspose2d(8, 4, 3, 2), IMAGES),
    "TransformerEncoderLayer": (lambda: nn.TransformerEncoderLayer(64, 4, 96, 0.0), (90, 6, 64)),
    "LSTM": (lambda: nn.LSTM(20, 64), (2, 300, 20)),
}


def training_step(module, shapes):
    """The bytes of the output and of every gradient."""
    module = copy.deepcopy(module)
    inputs = [pl.tensor(sample(shape, seed), requires_grad=True) for seed, shape in enumerate(shapes)]
    output = module(*inputs)
    output = output[0] if isinstance(output, tuple) else output
    output.backward(pl.tensor(np.asarray(sample(tuple(output.shape), 9))))
    results = [output.detach(), *(leaf.grad for leaf in (*inputs, *module.parameters())), *module.buffers()]
    return [result.numpy().tobytes() for result in results]


@pytest.fixture(scope="module")
def steps():
    """A step for each module that draws no random numbers."""
    modules = [(make(), shapes) for name, (make, *shapes) in CASES.items() if name != "Dropout"]
    return [lambda module=module, shapes=shapes: training_step(module, shapes) for module, shapes in modules]


@pytest.mark.parametrize("name", CASES)
def test_thread_count_does_not_change_a_bit(name):
    make, *shapes = CASES[name]
    module, results = make(), []
    for count in (1, 2, 5):
        pl.manual_seed(0)
        with threads(count):
            results.append(training_step(module, shapes))
    assert all(result == results[0] for result in results)


@pytest.mark.spawns
def test_a_child_forked_after_the_pool_started_gets_the_same_bits(steps):
    with threads(2):
        expected = [step() for step in steps]
        assert in_child(lambda: [step() for step in steps] == expected)


def test_eight_threads_at_once_get_the_same_bits(steps):
    with threads(2):
        expected = [step() for step in steps]
        with ThreadPoolExecutor(8) as callers:
            assert list(callers.map(lambda step: step(), steps * 2)) == expected * 2


# Older sanitizers do not release their allocator's locks in a child, so this needs the real one.
@pytest.mark.memory
@pytest.mark.spawns
def test_children_forked_while_threads_work_and_exit_never_hang():
    x, selu = np.linspace(-3, 3, 200_000), pl.nn.SELU()
    with threads(2):
        expected = selu(x).sum()
        for round_ in range(20):
            with ThreadPoolExecutor(8) as callers:
                sums = callers.map(lambda _: selu(x[::-1])[::-1].copy().sum(), range(32))
                if round_ % 2:
                    assert in_child(lambda: selu(x).sum()) == expected
            assert in_child(lambda: selu(x).sum()) == expected
            assert set(sums) == {expected}


@pytest.mark.memory
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_million_calls_leak_nothing():
    x, large, loss, selu, linear = sample(64), sample(40_000), nn.BCELoss(), nn.SELU(), nn.Linear(64, 3)
    leaf = pl.tensor(x, requires_grad=True)

    def ten_thousand_calls():
        for _ in range(100):
            for _ in range(48):
                selu(x), loss(x, x)
            selu(large), linear(x), selu(leaf).sum().backward()
            with pytest.raises((RuntimeError, ValueError)):
                loss(x + 1, x)

    def usage():
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return np.array([resident, sys.getallocatedblocks(), sys.getrefcount(x), sys.getrefcount(x.dtype)])

    ten_thousand_calls()
    before = usage()
    for _ in range(100):
        ten_thousand_calls()
    # The rarest kind of call is made 10,000 times, so one object lost in each would show.
    assert (usage() - before < [2**21, 5000, 10, 1000]).all(), usage() - before


@pytest.mark.memory
@pytest.mark.skipif(not os.environ.get("PAGEBIND_HUGE"), reason="needs 9 GB: set PAGEBIND_HUGE=1")
def test_more_than_two_to_the_31_elements():
    x = np.zeros(2**31 + 1024, np.float32)  # untouched pages take no memory
    x[[0, 2**31, -1]] = 3, 5, 7
    assert nn.L1Loss(reduction="sum")(x, np.broadcast_to(np.float32(0), x.shape)) == 15
    assert nn.functional.linear(x.reshape(-1, 1024), np.ones((1, 1024), np.float32))[-1] == 12
    assert nn.functional.max_pool1d(x.reshape(-1, 1, 1024), 1024)[-1] == 7
    output = nn.Threshold(4, -1)(x)
    assert output[[0, 2**31 - 1, 2**31, -1]].tolist() == [-1, -1, 5, 7]
