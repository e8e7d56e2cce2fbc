"""Running sums and products."""

from __future__ import annotations

import numpy as np

from pagebind_runtime.compute.kernels import dense, empty, load_own
from pagebind_runtime.compute.quiet import quiet, quietly

from ..core import Needs, Tensor, wrap
from ..dims import axis_of
from ..dtypes import Array, DTypeLike, to_numpy
from ..graph import TensorGradients, derive, linear_in
from ..promotion import INT64, floating
from ..table import ops
from .lines import is_real, lines_of

_kernels = load_own("scan")


def _scan(x: Array, dim: int, multiplies: bool, backward: bool = False) -> Array:
    lines = lines_of(x.shape, dim, True)
    if is_real(x):
        output = empty(x.shape, x.dtype)
        _kernels.scan(
            1, x.size, dense(x), output, lines.outer, lines.length, lines.inner, multiplies, backward
        )
        return output
    block = x.reshape(lines.outer, lines.length, lines.inner)[:, :: -1 if backward else 1]
    totals = quiet().run(
        (np.multiply if multiplies else np.add).accumulate,
        block,
        1,
        INT64 if x.dtype.kind in "biu" else x.dtype,
    )
    return dense(totals[:, :: -1 if backward else 1]).reshape(x.shape)


def _running_sum(input: Tensor, dim: int, backward: bool) -> Tensor:
    return linear_in(
        input, _scan(input._data, dim, False, backward), lambda grad: _running_sum(grad, dim, not backward)
    )


def cumsum(input: Tensor, dim: int, *, dtype: DTypeLike | None = None) -> Tensor:
    if dtype is not None:
        return ops.cumsum(input.to(dtype), dim).to(to_numpy(dtype))
    return _running_sum(input, axis_of(dim, input._data.ndim), False)


def cumprod(input: Tensor, dim: int, *, dtype: DTypeLike | None = None) -> Tensor:
    if dtype is not None:
        return ops.cumprod(input.to(dtype), dim).to(to_numpy(dtype))
    axis = axis_of(dim, input._data.ndim)

    def backward(grad: Tensor, _: Needs, output: Tensor) -> TensorGradients:
        # Before the first zero, divide the factor out; at it, leave it out; after it, nothing matters.
        is_zero = input == 0
        zeros = is_zero.cumsum(axis)
        first = is_zero & (zeros == 1)
        before = _running_sum(grad * output.conj(), axis, True) / input.masked_fill(is_zero, 1).conj()
        at = _running_sum(grad * input.masked_fill(first, 1).cumprod(axis).conj(), axis, True)
        return (ops.where(first, at, before.masked_fill(zeros > 0, 0)),)

    return derive(_scan(input._data, axis, True), (input,), backward, (input,), True)


@quietly
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    input, axis = floating(input), axis_of(dim, input.ndim)
    x = input._data
    output = (
        np.logaddexp.accumulate(np.atleast_1d(x), axis, np.float64)
        .astype(x.dtype, order="C")
        .reshape(x.shape)
    )

    def backward(grad: Tensor, _: Needs, result: Tensor) -> TensorGradients:
        def part(positive: Tensor) -> Tensor:  # in logarithms, where the exponentials would overflow
            terms = ops.where(positive > 0, positive.masked_fill(positive <= 0, 1).log() - result, _lowest(x))
            return (terms.flip(axis).logcumsumexp(axis).flip(axis) + input).exp()

        return (part(grad) - part(-grad),)

    return derive(output, (input,), backward, (input,), True)


def _lowest(x: Array) -> Tensor:
    return wrap(np.finfo(x.dtype).min)
