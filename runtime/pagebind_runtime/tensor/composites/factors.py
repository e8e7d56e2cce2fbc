"""Decompositions in the forms that `linalg` and PyTorch's older functions give them."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from .. import dtypes
from ..core import Tensor
from ..kernels.factoring import Eliminated
from ..kernels.solving import LinAlgError
from ..results import with_getters
from ..table import ops


def cholesky(A: Tensor, *, upper: bool = False) -> Tensor:
    return ops.cholesky_lower(A.mH).mH if upper else ops.cholesky_lower(A)


@with_getters
class CheckedCholesky(NamedTuple):
    L: Tensor
    info: Tensor


def cholesky_ex(A: Tensor, *, upper: bool = False, check_errors: bool = False) -> CheckedCholesky:
    """A matrix that is not positive definite gets NaN, and in `info` the order of the minor that is not."""
    info = ops.failing_minors(A.mH if upper else A)
    fails = (info != 0)[..., None, None]
    usable = A if check_errors else ops.where(fails, ops.eye(A.shape[-1], dtype=A.dtype), A)
    return CheckedCholesky(cholesky(usable, upper=upper).masked_fill(fails, math.nan), info)


@with_getters
class CheckedElimination(NamedTuple):
    LU: Tensor
    pivots: Tensor
    info: Tensor


def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> CheckedElimination:
    """`info` has the place, from 1, of the first zero on the diagonal of U, or 0."""
    packed, pivots = ops.eliminate(A, pivot)
    is_zero = packed.diagonal(0, -2, -1) == 0
    info = ((is_zero.cumsum(-1) == 0).sum(-1) + 1).masked_fill(~is_zero.any(-1), 0).to(dtypes.int32)
    if check_errors and info.any():
        raise LinAlgError("linalg.lu_factor(): U has a zero on its diagonal, so the matrix is singular")
    return CheckedElimination(packed, pivots, info)


def lu_factor(A: Tensor, *, pivot: bool = True) -> Eliminated:
    return Eliminated(*lu_factor_ex(A, pivot=pivot, check_errors=True)[:2])


def legacy_lu(A: Tensor, pivot: bool = True, get_infos: bool = False) -> tuple[Tensor, ...]:
    return tuple(lu_factor_ex(A, pivot=pivot))[: 3 if get_infos else 2]


@with_getters
class Triangles(NamedTuple):
    P: Tensor
    L: Tensor
    U: Tensor


def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> Triangles:
    rows, columns = LU_data.shape[-2:]
    steps, nothing = min(rows, columns), LU_data.new_empty(0)
    order = ops.row_order(LU_pivots, rows)
    return Triangles(
        (ops.arange(rows).unsqueeze(-1) == order.unsqueeze(-2)).to(LU_data.dtype)
        if unpack_pivots
        else nothing,
        LU_data[..., :steps].tril(-1) + ops.eye(rows, steps, dtype=LU_data.dtype) if unpack_data else nothing,
        LU_data[..., :steps, :].triu() if unpack_data else nothing,
    )


def lu(A: Tensor, *, pivot: bool = True) -> Triangles:
    return lu_unpack(*ops.eliminate(A, pivot), unpack_pivots=pivot)


@with_getters
class LegacySingularSystem(NamedTuple):
    U: Tensor
    S: Tensor
    V: Tensor


def legacy_svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> LegacySingularSystem:
    left, values, right = ops.linalg_svd(input, not (some and compute_uv))
    sides: Any = (left, right.mH) if compute_uv else (ops.zeros_like(left), ops.zeros_like(right))
    return LegacySingularSystem(sides[0], values, sides[1])


def _reflected(vectors: Tensor, tau: Tensor, target: Tensor, adjoint: bool) -> Tensor:
    """The product of the Householder reflections with `target`."""
    rows, count = vectors.shape[-2], tau.shape[-1]
    vectors = vectors[..., :count].tril(-1) + ops.eye(rows, count, dtype=vectors.dtype)
    for step in range(count) if adjoint else reversed(range(count)):
        vector, factor = vectors[..., step, None], tau[..., step, None, None]
        target = target - (factor.conj() if adjoint else factor) * vector @ (vector.mH @ target)
    return target + 0 * vectors.sum((-2, -1), True)  # in the stack's shape, even with no reflection


def householder_product(A: Tensor, tau: Tensor) -> Tensor:
    rows, columns = A.shape[-2:]
    if not rows >= columns >= tau.shape[-1]:
        raise RuntimeError(
            f"householder_product(): needs rows >= columns >= factors, got {list(A.shape)} and {list(tau.shape)}"
        )
    return _reflected(A, tau, ops.eye(rows, columns, dtype=A.dtype), False)


def ormqr(
    input: Tensor, input2: Tensor, input3: Tensor, left: bool = True, transpose: bool = False
) -> Tensor:
    """Multiplies `input3` by the Q of what `geqrf` gave."""
    return (
        _reflected(input, input2, input3, transpose)
        if left
        else _reflected(input, input2, input3.mH, not transpose).mH
    )
