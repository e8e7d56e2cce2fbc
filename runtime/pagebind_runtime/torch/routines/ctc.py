"""The connectionist temporal classification loss."""

from __future__ import annotations

from typing import Any

import numpy as np

from pagebind_runtime.compute.kernels import dense, empty, load_own
from pagebind_runtime.compute.quiet import quiet
from pagebind_runtime.tensor import Tensor
from pagebind_runtime.tensor.arguments import Sizes, TensorOrArray
from pagebind_runtime.tensor.autograd import Gradients, Needs, needs_grad, record
from pagebind_runtime.tensor.boundary import TensorLike
from pagebind_runtime.tensor.dtypes import Array
from pagebind_runtime.tensor.operands import REDUCTION_CODES, unconverted, unconverted_reals

_kernels = load_own("ctc")
_INT64 = np.dtype(np.int64)


def alignment_loss(
    log_probs: TensorLike,
    targets: TensorLike,
    input_lengths: TensorLike | Sizes,
    target_lengths: TensorLike | Sizes,
    blank: int,
    reduction: str,
    zero_infinity: bool,
) -> TensorOrArray:
    x = unconverted_reals(log_probs, "log_probs")
    shape, dtype, kind = x.shape, x.dtype, REDUCTION_CODES[reduction]
    if len(shape) not in (2, 3) or not x.size:
        raise RuntimeError(
            f"log_probs must be (time, batch, classes) or (time, classes) and not empty, got {list(shape)}"
        )
    times, batch, classes = shape[0], shape[1] if len(shape) == 3 else 1, shape[-1]
    if not 0 <= blank < classes:
        raise RuntimeError(f"blank must be between 0 and {classes - 1}, got {blank}")
    durations, lengths = (
        _lengths(input_lengths, "input_lengths", batch),
        _lengths(target_lengths, "target_lengths", batch),
    )
    labels, samples, width = _samples(unconverted(targets, "targets"), durations, lengths, times, classes)
    cost = times * (8 * width + classes)
    losses, output = empty(batch, dtype), empty(shape[1:-1] if reduction == "none" else (), dtype)
    has_tensors = (
        isinstance(log_probs, Tensor)
        or isinstance(targets, Tensor)
        or isinstance(input_lengths, Tensor)
        or isinstance(target_lengths, Tensor)
    )
    paths = empty((batch, times, width), dtype) if has_tensors and needs_grad(log_probs) else None
    _kernels.ctc(batch, cost, x, labels, samples, losses, paths, times, batch, classes, width, blank)
    _kernels.ctc_reduce(1, batch, losses, samples, output, batch, kind, zero_infinity)
    if not has_tensors:
        return output
    return _recorded(
        output,
        log_probs,
        cost,
        (x, labels, samples, losses, paths),
        (times, batch, classes, width, blank, kind, zero_infinity),
    )


def _recorded(
    output: Array, log_probs: TensorLike, cost: int, saved: tuple[Any, ...], settings: tuple[int, ...]
) -> Tensor:
    def backward(grad: Array, needs: Needs) -> Gradients:
        x, batch = saved[0], settings[1]
        result = empty(x.shape, x.dtype)
        _kernels.ctc_gradient(batch, cost, *saved, dense(grad), result, *settings)
        return (result,)

    return record(output, (log_probs,), backward, saved=(log_probs,))


def _lengths(value: TensorLike | Sizes, name: str, batch: int) -> Array:
    array = unconverted(value, name)
    if array.dtype is not _INT64:
        if array.dtype.kind not in "iu":
            raise RuntimeError(f"{name} must be integers, got {array.dtype}")
        array = array.astype(_INT64)
    if array.size != batch:
        raise RuntimeError(f"{name} must have one length for each of {batch} samples, got {array.size}")
    return array


def _samples(
    targets: Array, durations: Array, lengths: Array, times: int, classes: int
) -> tuple[Array, Array, int]:
    """The labels without their padding, a row about each sample, and the most states that one has."""
    batch, rank = lengths.size, targets.ndim
    if rank != 1 and (rank != 2 or len(targets) != batch):
        raise RuntimeError(
            f"targets must be concatenated, or padded to ({batch}, length), got the shape {list(targets.shape)}"
        )
    if targets.dtype is not _INT64:
        targets = quiet().run(targets.astype, _INT64)
    given, padded = targets.size, targets.shape[1] if rank == 2 else -1
    labels, samples, longest = empty(given, _INT64), empty(3 * batch, _INT64), empty((), _INT64)
    if _kernels.ctc_samples(
        1, given, targets, durations, lengths, samples, labels, longest, times, batch, classes, given, padded
    ):
        raise RuntimeError(
            _fault(targets, durations.ravel().tolist(), lengths.ravel().tolist(), times, classes)
        )
    return labels, samples, 2 * longest.item() + 1


def _fault(targets: Array, durations: list[int], lengths: list[int], times: int, classes: int) -> str:
    """Why the kernel refused these samples."""
    if min(durations) < 0 or max(durations) > times:
        return f"input_lengths must be between 0 and {times}, got {min(durations)} to {max(durations)}"
    if min(lengths) < 0:
        return f"target_lengths must not be negative, got {min(lengths)}"
    if targets.ndim == 1 and sum(lengths) != len(targets):
        return (
            f"concatenated targets must have sum(target_lengths) = {sum(lengths)} labels, got {len(targets)}"
        )
    if targets.ndim == 2:
        if targets.shape[1] < max(lengths):
            return (
                f"padded targets must be ({len(lengths)}, at least {max(lengths)}), got {list(targets.shape)}"
            )
        targets = targets[np.arange(targets.shape[1]) < np.array(lengths)[:, None]]
    return f"targets must be between 0 and {classes - 1}, got {targets.min()} to {targets.max()}"
