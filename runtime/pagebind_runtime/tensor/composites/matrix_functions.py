"""Powers and exponentials of square matrices."""

from __future__ import annotations

import math

from .. import dtypes
from ..core import Tensor
from ..table import ops

_TERMS = 18
"""Of the exponential's series, which for a norm of at most 1 is then exact in float64."""


def _identity_like(A: Tensor) -> Tensor:
    if A.ndim < 2 or A.shape[-1] != A.shape[-2]:
        raise RuntimeError(f"expected square matrices, got the shape {list(A.shape)}")
    return ops.eye(A.shape[-1], dtype=A.dtype, device=A.device).expand(A.shape)


def matrix_power(A: Tensor, n: int) -> Tensor:
    result, square = _identity_like(A), A if n >= 0 else ops.linalg_inv(A)
    if n == 0:
        return ops.where(ops.ones((), dtype=bool), result, A)
    for place, digit in enumerate(reversed(f"{abs(n):b}")):
        square = square @ square if place else square
        result = result @ square if digit == "1" else result
    return result


def matrix_exp(A: Tensor) -> Tensor:
    """Halves A until the series converges quickly, and squares the sum as often."""
    wide = A.to(dtypes.complex128 if A.is_complex() else dtypes.float64)
    result = identity = _identity_like(wide)
    largest = float(wide.detach().abs().sum(-2).nan_to_num(0, 0).max()) if A.numel() else 0
    halvings = max(math.frexp(largest)[1], 0)
    small = wide * 2.0**-halvings
    for term in range(_TERMS, 0, -1):
        result = identity + small @ result / term
    for _ in range(halvings):
        result = result @ result
    return result.to(A.dtype)


def logdet(input: Tensor) -> Tensor:
    sign, logarithm = ops.linalg_slogdet(input)
    return logarithm + (sign if input.is_complex() else sign.detach()).log()


def vander(x: Tensor, *, N: int | None = None) -> Tensor:
    """The powers of each element, from the 0th."""
    x = ops.atleast_1d(x)
    count = x.shape[-1] if N is None else N
    if count < 2:
        raise RuntimeError(f"vander(): N must be at least 2, got {count}")
    powers = x.unsqueeze(-1).expand(*x.shape, count - 1).cumprod(-1)
    return ops.cat([ops.ones_like(powers[..., :1]), powers], -1)


def powers(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """`linalg.vander` of a vector, by default from the highest power."""
    count = len(x) if N is None else N
    if x.ndim != 1 or count < 0:
        raise RuntimeError(
            f"vander() needs a vector and an N from 0, got the shape {list(x.shape)} and {count}"
        )
    result = vander(x, N=max(count, 2))[:, :count]
    return result if increasing else result.flip(1)
