"""Times the examples' models beside PyTorch eager: the same source, with only the imports changed."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

import penlight.nn.functional as F
from benchmarks.timing import best_times
from examples.with_pytorch import load

Call = Callable[[], Any]
_BLAS_SPIN_SECONDS = 0.2


def _inference(example: ModuleType, *inputs: Any) -> Call:
    model = example.pretrained()
    call: Call = example.torch.no_grad()(lambda: model(*inputs))
    return call


def _embedding(example: ModuleType) -> Call:
    tokens, present = example.tokenize([" ".join(example.SENTENCES * 9)])
    assert tokens.shape == (1, 128)
    return _inference(example, tokens, present)


def _training_step(example: ModuleType) -> Call:
    model, (images, labels) = example.network(), example.shuffled_digits()
    optimizer = example.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)
    batch = images[: example.BATCH], labels[: example.BATCH]
    return lambda: example.train_step(model, optimizer, *batch)


MODELS: dict[str, tuple[str, Callable[[ModuleType], Call]]] = {
    "ResNet-18, batch 1": ("resnet", lambda example: _inference(example, example.picture())),
    "MiniLM, 128 tokens": (
        "sentences",
        _embedding,
    ),
    "digits CNN, a training step at batch 64": ("digits", _training_step),
}


def measure(rounds: int) -> dict[str, dict[str, float]]:
    seconds = {}
    for title, (example, prepare) in MODELS.items():
        calls = {"penlight": prepare(load(example, "penlight")), "eager": prepare(load(example, "torch"))}
        np.testing.assert_allclose(
            np.asarray(calls["penlight"]()), np.asarray(calls["eager"]()), rtol=0, atol=1e-4
        )
        seconds[title] = best_times(calls, 5 * rounds)
    return seconds


def products(rounds: int) -> dict[str, dict[str, float]]:
    """Our matrix product beside NumPy's BLAS, alone and with a kernel after it, which BLAS's spinning threads slow."""
    random, seconds = np.random.default_rng(0), {}
    for rows, depth, columns in ((128, 384, 1536), (1024, 1024, 1024)):
        x, weight = (random.standard_normal((size, depth), np.float32) for size in (rows, columns))
        for suffix, then in (("", np.asarray), (", then GELU", F.gelu)):
            seconds[f"{rows} x {depth} x {columns}{suffix}"] = _product_times(x, weight, then, rounds)
    return seconds


def _product_times(x: Any, weight: Any, then: Callable[[Any], Any], rounds: int) -> dict[str, float]:
    calls: dict[str, Call] = {
        "penlight": lambda: then(F.linear(x, weight)),
        "BLAS": lambda: then(x @ weight.T),
    }
    np.testing.assert_allclose(calls["penlight"](), calls["BLAS"](), rtol=0, atol=1e-3)
    return best_times(calls, rounds, settle=_BLAS_SPIN_SECONDS)
