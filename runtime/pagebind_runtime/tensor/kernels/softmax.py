"""Softmax and its kin, along any dimension."""

from __future__ import annotations

from pagebind_runtime.compute.kernels import dense, empty, load_own

from ..core import Needs, Tensor, wrap
from ..dtypes import Array, DTypeLike
from ..graph import derive
from ..mode import is_grad_enabled
from ..promotion import require_inexact
from ..table import ops
from .lines import lines_of

_kernels = load_own("softmax")
SOFTMAX, SOFTMIN, LOG_SOFTMAX = range(3)


def exponentials(kind: int, x: Array, dim: int) -> Array:
    lines, output = lines_of(x.shape, dim, True), empty(x.shape, x.dtype)
    _kernels.softmax(1, 3 * x.size, dense(x), output, kind, x.size, lines.length, lines.inner)
    return output


def normalized(kind: int, input: Tensor, dim: int) -> Tensor:
    def backward(grad: Tensor, _: Needs, output: Tensor) -> tuple[Tensor]:
        if is_grad_enabled() and kind == LOG_SOFTMAX:
            return (grad - output.exp() * grad.sum(dim, True),)
        if is_grad_enabled():
            return ((output if kind == SOFTMAX else -output) * (grad - (grad * output).sum(dim, True)),)
        y = output._data
        lines, result = lines_of(y.shape, dim, True), empty(y.shape, y.dtype)
        _kernels.softmax_gradient(
            1, 3 * y.size, y, dense(grad._data), result, kind, y.size, lines.length, lines.inner
        )
        return (wrap(result),)

    return derive(exponentials(kind, input._data, dim), (input,), backward, save_output=True)


def softmax(input: Tensor, dim: int, dtype: DTypeLike | None = None) -> Tensor:
    if dtype is not None:
        return ops.softmax(input.to(dtype), dim)
    require_inexact(input, "softmax")
    return normalized(SOFTMAX, input, dim)


def log_softmax(input: Tensor, dim: int, dtype: DTypeLike | None = None) -> Tensor:
    if dtype is not None:
        return ops.log_softmax(input.to(dtype), dim)
    require_inexact(input, "log_softmax")
    return normalized(LOG_SOFTMAX, input, dim)
