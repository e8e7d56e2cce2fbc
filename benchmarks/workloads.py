"""The inputs of each benchmarked module, and the same operation in plain NumPy.

The list of modules comes from the specs. An activation needs no entry here, except for its NumPy form.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pagebind.backends.torch_api.specs import Specs
from pagebind.project.inputs import Inputs
from pagebind.project.locations import Locations

Array = NDArray[Any]
ROW = 128
GROUPS = {
    "activation": "activations",
    "softmax": "activations",
    "loss": "losses",
    "margin": "losses",
    "distance": "losses",
    "classification": "losses",
}


@dataclass(frozen=True)
class Workload:
    numpy: Callable[..., Any] | None = None
    inputs: tuple[str, ...] = ("normal",)
    options: dict[str, Any] = field(default_factory=dict)
    cheap: bool = False
    """Bound by memory, so it is compared with the bandwidth limit."""
    compiles: bool = True


def modules() -> dict[str, str]:
    """Each activation, loss and distance in the specs, with its group."""
    entries = Specs(Inputs(Locations.find())).semantics.modules.values()
    return {entry.name: GROUPS[entry.family] for entry in entries if entry.family in GROUPS}


def arrays(kinds: tuple[str, ...], elements: int) -> list[Array]:
    if kinds == ("ctc",):
        return _ctc(elements)
    return [_array(kind, elements, kinds[:place].count(kind)) for place, kind in enumerate(kinds)]


@functools.cache
def _array(kind: str, elements: int, seed: int) -> Array:
    """Rows of 128 elements, or one shorter row."""
    random, width = np.random.default_rng([seed, *kind.encode()]), min(ROW, elements)
    shape = rows, _ = elements // width, width
    match kind:
        case "normal":
            return random.standard_normal(shape, np.float32)
        case "probability":
            return random.random(shape, np.float32) * np.float32(0.98) + np.float32(0.01)
        case "log_probability":
            return np.log(_array("probability", elements, seed + 1))
        case "sign" | "row_sign":
            return random.choice(np.array([-1, 1], np.float32), shape if kind == "sign" else rows)
        case "image":
            return _array("normal", elements, seed).reshape(rows, 8, -1, 8)
        case "class":
            return random.integers(width, size=rows)
        case "class_list":
            lists = np.full(shape, -1)
            lists[:, :3] = (_array("class", elements, seed)[:, None] + np.arange(3)) % width
            return lists
    raise ValueError(f"no input is called {kind}")


def _ctc(elements: int) -> list[Array]:
    """Sequences of up to 64 steps over 32 classes, with targets a quarter as long."""
    steps = min(64, elements // 32)
    scores = _log_softmax(_array("normal", elements, 0).reshape(steps, -1, 32))
    batch, length = scores.shape[1], max(1, steps // 4)
    targets = np.random.default_rng(0).integers(1, 32, (batch, length))
    return [scores, targets, np.full(batch, steps), np.full(batch, length)]


def _sigmoid(x: Array) -> Any:
    return 1 / (1 + np.exp(-x))


def _softplus(x: Array) -> Any:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def _softmax(x: Array, axis: int = -1) -> Any:
    weights = np.exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


def _log_softmax(x: Array) -> Any:
    shifted = x - x.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def _elu(x: Array, alpha: float = 1.0) -> Any:
    return np.maximum(x, 0) + alpha * np.expm1(np.minimum(x, 0))


def _distance(a: Array, b: Array) -> Any:
    difference = a - b + 1e-6
    return np.sqrt(np.vecdot(difference, difference))


def _cosine(a: Array, b: Array) -> Any:
    return np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))


def _huber(x: Array, y: Array) -> Any:
    gap = np.abs(x - y)
    near = np.minimum(gap, 1)
    return (near * (gap - 0.5 * near)).mean()


def _chosen(x: Array, classes: Array) -> Any:
    return x[np.arange(len(x)), classes]


def _with_logits(x: Array, y: Array) -> Any:
    return (_softplus(x) - x * y).mean()


def _triplet(a: Array, p: Array, n: Array) -> Any:
    return np.maximum(_distance(a, p) - _distance(a, n) + 1, 0).mean()


def _cosine_embedding(a: Array, b: Array, y: Array) -> Any:
    cosine = _cosine(a, b)
    return np.where(y == 1, 1 - cosine, np.maximum(cosine, 0)).mean()


_PAIR, _TRIPLE, _LAST = ("normal",) * 2, ("normal",) * 3, {"dim": -1}

# NumPy has no erf for GELU, and CTC and the multi-label margin have no short array form.
WORKLOADS = {
    "CELU": Workload(_elu),
    "ELU": Workload(_elu),
    "GLU": Workload(lambda x: x[:, : x.shape[1] // 2] * _sigmoid(x[:, x.shape[1] // 2 :])),
    "Hardshrink": Workload(lambda x: x * (np.abs(x) > 0.5), cheap=True),
    "Hardsigmoid": Workload(lambda x: np.clip(x / 6 + 0.5, 0, 1)),
    "Hardswish": Workload(lambda x: x * np.clip(x / 6 + 0.5, 0, 1)),
    "Hardtanh": Workload(lambda x: np.clip(x, -1, 1), cheap=True),
    "LeakyReLU": Workload(lambda x: np.maximum(x, 0.01 * x), cheap=True),
    "LogSigmoid": Workload(lambda x: -_softplus(-x)),
    "LogSoftmax": Workload(_log_softmax, options=_LAST),
    "Mish": Workload(lambda x: x * np.tanh(_softplus(x))),
    "PReLU": Workload(lambda x: np.maximum(x, 0.25 * x)),
    "RReLU": Workload(lambda x: np.maximum(x, 11 / 48 * x)),
    "ReLU": Workload(lambda x: np.maximum(x, 0), cheap=True),
    "ReLU6": Workload(lambda x: np.clip(x, 0, 6), cheap=True),
    "SELU": Workload(lambda x: 1.0507009873554805 * _elu(x, 1.6732632423543772)),
    "SiLU": Workload(lambda x: x * _sigmoid(x)),
    "Sigmoid": Workload(_sigmoid),
    "Softmax": Workload(_softmax, options=_LAST),
    "Softmax2d": Workload(lambda x: _softmax(x, 1), ("image",)),
    "Softmin": Workload(lambda x: _softmax(-x), options=_LAST),
    "Softplus": Workload(_softplus),
    "Softshrink": Workload(lambda x: x - np.clip(x, -0.5, 0.5), cheap=True),
    "Softsign": Workload(lambda x: x / (1 + np.abs(x))),
    "Tanh": Workload(np.tanh),
    "Tanhshrink": Workload(lambda x: x - np.tanh(x)),
    "Threshold": Workload(
        lambda x: np.where(x <= 0.5, -2, x), options={"threshold": 0.5, "value": -2.0}, cheap=True
    ),
    "BCELoss": Workload(lambda p, y: -(y * np.log(p) + (1 - y) * np.log1p(-p)).mean(), ("probability",) * 2),
    "BCEWithLogitsLoss": Workload(_with_logits, ("normal", "probability")),
    "CTCLoss": Workload(None, ("ctc",)),
    "CosineEmbeddingLoss": Workload(_cosine_embedding, (*_PAIR, "row_sign")),
    "CosineSimilarity": Workload(_cosine, _PAIR),
    "CrossEntropyLoss": Workload(lambda x, c: -_chosen(_log_softmax(x), c).mean(), ("normal", "class")),
    "GaussianNLLLoss": Workload(
        lambda x, y, v: 0.5 * (np.log(v) + (x - y) ** 2 / v).mean(), (*_PAIR, "probability")
    ),
    "HingeEmbeddingLoss": Workload(
        lambda x, y: np.where(y == 1, x, np.maximum(1 - x, 0)).mean(), ("normal", "sign")
    ),
    "HuberLoss": Workload(_huber, _PAIR),
    "KLDivLoss": Workload(
        lambda x, y: (y * (np.log(y) - x)).sum() / len(x),
        ("log_probability", "probability"),
        {"reduction": "batchmean"},
    ),
    "L1Loss": Workload(lambda x, y: np.abs(x - y).mean(), _PAIR, cheap=True),
    "MSELoss": Workload(lambda x, y: np.square(x - y).mean(), _PAIR, cheap=True),
    "MarginRankingLoss": Workload(lambda a, b, y: np.maximum(y * (b - a), 0).mean(), (*_PAIR, "sign")),
    # torch.compile's result is not eager's here, and on the largest input it outgrows 24 GB.
    "MultiLabelMarginLoss": Workload(None, ("normal", "class_list"), compiles=False),
    "MultiLabelSoftMarginLoss": Workload(_with_logits, ("normal", "probability")),
    "MultiMarginLoss": Workload(
        lambda x, c: np.maximum(1 - _chosen(x, c)[:, None] + x, 0).mean() - 1 / x.shape[1],
        ("normal", "class"),
    ),
    "NLLLoss": Workload(lambda x, c: -_chosen(x, c).mean(), ("log_probability", "class")),
    "PairwiseDistance": Workload(_distance, _PAIR, cheap=True),
    "PoissonNLLLoss": Workload(lambda x, y: (np.exp(x) - y * x).mean(), ("normal", "probability")),
    "SmoothL1Loss": Workload(_huber, _PAIR),
    "SoftMarginLoss": Workload(lambda x, y: _softplus(-y * x).mean(), ("normal", "sign")),
    "TripletMarginLoss": Workload(_triplet, _TRIPLE),
    "TripletMarginWithDistanceLoss": Workload(_triplet, _TRIPLE),
}
