"""Orthogonal polynomials of degree `n` at `x`, by their recurrences. A negative degree gives 0."""

from __future__ import annotations

from collections.abc import Callable

from .. import dtypes
from ..core import Tensor
from ..promotion import Operand, as_operand, result_dtype
from ..table import ops

Step = Callable[[int, Tensor, Tensor, Tensor], Tensor]


def _evaluated(x: Operand, n: Operand, first: Callable[[Tensor], Tensor], step: Step) -> Tensor:
    """`step(k, x, p[k], p[k - 1])` gives `p[k + 1]`, and `first(x)` is `p[1]`."""
    dtype = result_dtype(as_operand(x), as_operand(n), 1.0)
    points, degrees = ops.broadcast_tensors(*[ops.as_tensor(value, dtypes.float64) for value in (x, n)])
    degrees = degrees.trunc()
    before, now = ops.ones_like(points), first(points)
    result = before.masked_fill(degrees != 0, 0)
    for k in range(1, int(degrees.nan_to_num(0, 0).max()) + 1 if degrees.numel() else 0):
        result = ops.where(degrees == k, now, result)
        before, now = now, step(k, points, now, before)
    return result.to(dtype)


def chebyshev(x: Operand, n: Operand, slope: int, offset: int, shifted: bool) -> Tensor:
    """The four kinds differ in `p[1] = slope * x + offset`. A shifted one lives on [0, 1] in place of [-1, 1]."""

    def moved(x: Tensor) -> Tensor:
        return 2 * x - 1 if shifted else x

    return _evaluated(
        x, n, lambda x: slope * moved(x) + offset, lambda k, x, now, before: 2 * moved(x) * now - before
    )


def hermite_polynomial_h(x: Operand, n: Operand) -> Tensor:
    return _evaluated(x, n, lambda x: 2 * x, lambda k, x, now, before: 2 * x * now - 2 * k * before)


def hermite_polynomial_he(x: Operand, n: Operand) -> Tensor:
    return _evaluated(x, n, lambda x: x, lambda k, x, now, before: x * now - k * before)


def laguerre_polynomial_l(x: Operand, n: Operand) -> Tensor:
    return _evaluated(
        x, n, lambda x: 1 - x, lambda k, x, now, before: ((2 * k + 1 - x) * now - k * before) / (k + 1)
    )


def legendre_polynomial_p(x: Operand, n: Operand) -> Tensor:
    return _evaluated(
        x, n, lambda x: x, lambda k, x, now, before: ((2 * k + 1) * x * now - k * before) / (k + 1)
    )
