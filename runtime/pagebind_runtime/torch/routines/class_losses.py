"""Losses whose target names classes. Scores are (classes,), (batch, classes) or (batch, classes, ...)."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pagebind_runtime.compute.kernels import dense, empty, load_own
from pagebind_runtime.compute.quiet import quiet
from pagebind_runtime.tensor import Tensor, wrap
from pagebind_runtime.tensor.arguments import TensorOrArray
from pagebind_runtime.tensor.autograd import Gradients, Needs, needs_grad, record
from pagebind_runtime.tensor.boundary import TensorLike
from pagebind_runtime.tensor.dtypes import Array
from pagebind_runtime.tensor.operands import REDUCTION_CODES, integers, unconverted, unconverted_reals

_kernels = load_own("class_losses")
_LIKELIHOOD, _CROSS_ENTROPY, _SOFT_CROSS_ENTROPY, _MARGIN, _SQUARED_MARGIN, _MULTILABEL_MARGIN = range(6)
_INT64 = np.dtype(np.int64)


def likelihood_loss(
    input: TensorLike,
    target: TensorLike,
    weight: TensorLike | None,
    ignore_index: int,
    reduction: str,
    smoothing: float | None = None,
) -> TensorOrArray:
    """The cross entropy of scores or, without `smoothing`, the negative log-likelihood of log-probabilities."""
    x, t = unconverted_reals(input), unconverted(target, "target")
    shape = x.shape
    if len(shape) == 2:
        positions, inner = shape[:1], 1
    elif len(shape) > 2:
        positions, inner = (shape[0], *shape[2:]), math.prod(shape[2:])
    elif shape:
        positions, inner = (), 1
    else:
        raise ValueError("input must have a dimension of classes, but it is 0-d")
    if t.shape != positions:
        if smoothing is not None and t.shape == shape:
            return _soft_cross_entropy(
                input, target, weight, x, t, positions, inner, ignore_index, reduction, smoothing
            )
        if positions or t.shape != (1,):
            error = ValueError if t.shape[:1] != shape[:1] else RuntimeError
            raise error(
                f"target must have the shape {list(positions)} for an input of {list(shape)}, got {list(t.shape)}"
            )
    kind = _LIKELIHOOD if smoothing is None else _CROSS_ENTROPY
    return _loss(
        kind, input, target, weight, x, t, positions, inner, reduction, ignore_index, smoothing or 0.0
    )


def _soft_cross_entropy(
    input: TensorLike,
    target: TensorLike,
    weight: TensorLike | None,
    x: Array,
    t: Array,
    positions: tuple[int, ...],
    inner: int,
    ignore_index: int,
    reduction: str,
    smoothing: float,
) -> TensorOrArray:
    if t.dtype.kind != "f":
        raise RuntimeError(
            f"a target with the input's shape holds probabilities and must be floating-point, got {t.dtype}"
        )
    if ignore_index >= 0:
        raise RuntimeError("ignore_index does not apply to a target of probabilities")
    if isinstance(target, Tensor) and t.itemsize > x.itemsize:
        x = dense(x, t.dtype)
        weight = weight.to(target.dtype) if isinstance(weight, Tensor) else weight
    return _loss(
        _SOFT_CROSS_ENTROPY,
        input,
        target,
        weight,
        x,
        dense(t, x.dtype),
        positions,
        inner,
        reduction,
        -1,
        smoothing,
    )


def margin_loss(
    input: TensorLike, target: TensorLike, p: int, margin: float, weight: TensorLike | None, reduction: str
) -> TensorOrArray:
    x, t = _rows(input), unconverted(target, "target")
    rows = len(x) if x.ndim == 2 else 1
    if t.ndim > 1 or t.size != rows:
        raise RuntimeError(
            f"target must have the shape [{rows}] for an input of {list(x.shape)}, got {list(t.shape)}"
        )
    return _loss(
        _MARGIN if p == 1 else _SQUARED_MARGIN, input, target, weight, x, t, t.shape, 1, reduction, -1, margin
    )


def multilabel_loss(input: TensorLike, target: TensorLike, reduction: str) -> TensorOrArray:
    x, t = _rows(input), unconverted(target, "target")
    if (t.shape or (1,)) != (x.shape or (1,)):
        raise RuntimeError(f"target must have the input's shape {list(x.shape)}, got {list(t.shape)}")
    return _loss(_MULTILABEL_MARGIN, input, target, None, x, t, x.shape[:-1], 1, reduction, -1, 0.0)


def _rows(input: TensorLike) -> Array:
    x = unconverted_reals(input)
    if x.ndim > 2 or x.shape[-1:] == (0,):
        raise RuntimeError(
            f"input must be (classes,) or (batch, classes) with at least one class, got {list(x.shape)}"
        )
    return x


def _loss(
    kind: int,
    input: TensorLike,
    target: TensorLike,
    weight: TensorLike | None,
    x: Array,
    t: Array,
    positions: tuple[int, ...],
    inner: int,
    reduction: str,
    ignored: int,
    amount: float,
) -> TensorOrArray:
    outer, classes = x.shape[:2] if x.ndim > 1 else (1, x.size)
    if kind == _SOFT_CROSS_ENTROPY:
        labels, shares = None, t
    else:
        labels, shares = t if t.dtype is _INT64 else _labels(t), None
    w = None if weight is None else _class_weights(weight, x, classes)
    output = empty(positions if reduction == "none" else (), x.dtype)
    has_tensors = isinstance(input, Tensor) or isinstance(target, Tensor) or isinstance(weight, Tensor)
    saved = None
    if has_tensors and needs_grad(input, target, weight):
        saved = empty(
            (1 + 2 * outer * inner if kind in (_CROSS_ENTROPY, _SOFT_CROSS_ENTROPY) else 1,), x.dtype
        )
    if _kernels.class_loss(
        1,
        2 * x.size,
        x,
        labels,
        shares,
        w,
        output,
        saved,
        kind,
        REDUCTION_CODES[reduction],
        outer,
        classes,
        inner,
        ignored,
        amount,
    ):
        raise _bad_target(kind, t, classes, ignored)
    if saved is None:
        return wrap(output) if has_tensors else output
    settings = _Settings(kind, REDUCTION_CODES[reduction], outer, classes, inner, ignored, amount)
    return _recorded(output, (input, target, weight), x, labels, shares, w, saved, settings)


class _Settings(NamedTuple):
    kind: int
    reduction: int
    outer: int
    classes: int
    inner: int
    ignored: int
    amount: float


def _recorded(
    output: Array,
    inputs: tuple[TensorLike, ...],
    x: Array,
    labels: Array | None,
    shares: Array | None,
    w: Array | None,
    saved: Array,
    settings: _Settings,
) -> Tensor:
    if shares is None and needs_grad(inputs[2]):
        raise RuntimeError("weight must not require grad when the target holds class indices")

    def backward(grad: Array, needs: Needs) -> Gradients:
        grad, result = dense(grad), empty(x.shape, x.dtype)
        shares_grad = empty(x.shape, x.dtype) if needs[1] else None
        if _kernels.class_loss_gradient(
            1, 2 * x.size, x, labels, shares, w, grad, saved, result, shares_grad, *settings
        ):
            raise RuntimeError("target was changed between the loss and its backward pass")
        if shares is None or not needs[2]:
            return result, shares_grad, None
        return result, shares_grad, quiet().run(_weight_gradient, grad, x, shares, saved, settings)

    return record(output, inputs, backward, saved=inputs)


def _weight_gradient(grad: Array, x: Array, shares: Array, saved: Array, settings: _Settings) -> Array:
    shape, each = (settings.outer, settings.classes, settings.inner), (settings.outer, 1, settings.inner)
    surprise = saved[2::2].reshape(each) - (x.reshape(shape) - saved[1::2].reshape(each))
    smoothed = shares.reshape(shape) * (1 - settings.amount) + settings.amount / max(settings.classes, 1)
    result: Array = (surprise * smoothed * (grad.reshape(each) if grad.ndim else grad / saved[0])).sum((0, 2))
    return result


def _labels(t: Array) -> Array:
    if t.dtype.kind not in "iu" and t.size:
        raise RuntimeError(f"target must hold integer class indices, got {t.dtype}")
    return dense(t.astype(_INT64))


def _class_weights(weight: TensorLike, x: Array, classes: int) -> Array:
    w = unconverted(weight, "weight")
    if w.shape != (classes,):
        raise RuntimeError(f"weight must have the shape [{classes}], one for each class, got {list(w.shape)}")
    if w.dtype != x.dtype and isinstance(weight, Tensor):
        raise RuntimeError(f"weight must be {x.dtype}, as the input is, got {w.dtype}")
    return dense(w, x.dtype)


def _bad_target(kind: int, t: Array, classes: int, ignored: int) -> Exception:
    is_margin = kind >= _MARGIN
    lowest = -1 if kind == _MULTILABEL_MARGIN else 0
    outside = t[((t < lowest) | (t >= classes)) & ((t != ignored) | is_margin)]
    message = f"target {outside[0]} is out of bounds: it must be between {lowest} and {classes - 1}"
    return RuntimeError(message) if is_margin else IndexError(f"{message}, or ignore_index ({ignored})")


def encode_one_hot(input: Tensor, num_classes: int) -> Tensor:
    labels = integers(input, "input")
    if num_classes == -1:
        if not labels.size:
            raise RuntimeError("num_classes must be given for an empty input")
        num_classes = max(int(labels.max()) + 1, 1)
    if num_classes < 1:
        raise RuntimeError(f"num_classes must be positive or -1, got {num_classes}")
    if labels.size and not 0 <= labels.min() <= labels.max() < num_classes:
        raise RuntimeError(
            f"class indices must be between 0 and {num_classes - 1}, got {labels.min()} to {labels.max()}"
        )
    output = np.zeros((*labels.shape, num_classes), _INT64)
    np.put_along_axis(output, labels[..., None], 1, -1)
    return wrap(output)
