"""Solving linear systems, in each of the ways that `linalg` and PyTorch's older functions spell."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from .. import dtypes
from ..core import Tensor
from ..graph import needs_grad
from ..results import with_getters
from ..table import ops
from ..types import finfo


@with_getters
class Solved(NamedTuple):
    result: Tensor
    info: Tensor


@with_getters
class Inverted(NamedTuple):
    inverse: Tensor
    info: Tensor


def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    """X in `A @ X = B`, or without `left` in `X @ A = B`. B may be a vector for each matrix."""
    if not left:
        return ops.solve_matrices(A.mH, B.mH).mH
    is_vector = B.ndim == 1 or B.shape == A.shape[:-1]
    return ops.solve_matrices(A, B.unsqueeze(-1)).squeeze(-1) if is_vector else ops.solve_matrices(A, B)


def _made_regular(A: Tensor) -> tuple[Tensor, Tensor]:
    """A with NaN in place of each singular matrix, and LAPACK's `info` for each."""
    info = ops.linalg_lu_factor_ex(A.detach()).info
    return A.masked_fill(info[..., None, None] != 0, math.nan), info


def solve_ex(A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False) -> Solved:
    regular, info = _made_regular(A)
    return Solved(solve(A if check_errors else regular, B, left=left), info)


def inv_ex(A: Tensor, *, check_errors: bool = False) -> Inverted:
    regular, info = _made_regular(A)
    return Inverted(ops.linalg_inv(A if check_errors else regular), info)


def solve_triangular(
    A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    if not left:
        return solve_triangular(A.mH, B.mH, upper=not upper, unitriangular=unitriangular).mH
    return ops.substitute(
        A.masked_fill(ops.eye(A.shape[-1], dtype=bool), 1) if unitriangular else A, B, upper
    )


@with_getters
class TriangularSolution(NamedTuple):
    solution: Tensor
    cloned_coefficient: Tensor


def triangular_solve(
    input: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> TriangularSolution:
    solution = solve_triangular(
        A.mT if transpose else A, input, upper=upper != transpose, unitriangular=unitriangular
    )
    return TriangularSolution(solution, A.expand(*solution.shape[:-2], -1, -1).clone())


def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    lower = input2.mH if upper else input2
    solution = ops.substitute(lower.mH, ops.substitute(lower, input, False), True)
    if not needs_grad(input2):
        return solution
    # As in PyTorch, the triangle that is not read gets the gradient that it would have if it were: this term is zero.
    unread = lower.triu(1) - lower.triu(1).detach()
    change = unread @ lower.tril().mH
    return solution - cholesky_solve((change + change.mH) @ solution, lower.detach())


def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    return cholesky_solve(ops.eye(input.shape[-1], dtype=input.dtype), input, upper)


def linalg_lu_solve(
    LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    if not left:
        return linalg_lu_solve(LU, pivots, B.mH, adjoint=not adjoint).mH
    permutation, lower, upper = ops.lu_unpack(LU, pivots)
    if adjoint:
        return permutation @ ops.substitute(lower.mH, ops.substitute(upper.mH, B, False), True)
    return ops.substitute(upper, ops.substitute(lower, permutation.mT @ B, False), True)


def _significant(
    values: Tensor, A: Tensor, atol: float | Tensor | None, rtol: float | Tensor | None
) -> Tensor:
    """Which singular values count. By default those above the rounding error of the largest."""
    sizes = values.detach().abs()
    absolute = ops.as_tensor(0.0 if atol is None else atol, sizes.dtype)
    usual = ops.where(absolute > 0, 0, sizes.new_tensor(finfo(sizes.dtype).eps * max(A.shape[-2:])))
    relative = usual if rtol is None else ops.as_tensor(rtol, sizes.dtype)
    largest = sizes.amax(-1) if sizes.shape[-1] else sizes.sum(-1)
    return sizes > ops.maximum(absolute, relative * largest).unsqueeze(-1)


def matrix_rank(
    A: Tensor,
    tol: float | Tensor | None = None,
    hermitian: bool = False,
    *,
    atol: float | Tensor | None = None,
    rtol: float | Tensor | None = None,
) -> Tensor:
    values = ops.linalg_eigvalsh(A) if hermitian else ops.linalg_svdvals(A)
    return _significant(values, A, *((atol, rtol) if tol is None else (tol, 0))).sum(-1)


def pinv(
    A: Tensor,
    rcond: float | Tensor | None = None,
    hermitian: bool = False,
    *,
    atol: float | Tensor | None = None,
    rtol: float | Tensor | None = None,
) -> Tensor:
    if not A.numel():
        return A.mH.clone()
    if hermitian:
        values, left = ops.linalg_eigh(A.detach())
        right = left.mH
    else:
        left, values, right = ops.linalg_svd(A.detach(), False)
    inverse = (
        right.mH
        * values.reciprocal()
        .masked_fill(~_significant(values, A, atol, rtol if rcond is None else rcond), 0)
        .unsqueeze(-2)
        @ left.mH
    )
    return ops.as_pseudoinverse(A, inverse)


@with_getters
class LeastSquares(NamedTuple):
    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


def lstsq(
    A: Tensor,
    B: Tensor,
    rcond: float | None = None,
    *,
    driver: Literal["gels", "gelsy", "gelsd", "gelss"] | None = None,
) -> LeastSquares:
    """Always through the singular values. `driver` decides which of the other results are filled in."""
    if driver not in (None, "gels", "gelsy", "gelsd", "gelss"):
        raise RuntimeError(f"driver must be 'gels', 'gelsy', 'gelsd' or 'gelss', got {driver!r}")
    is_vector = B.ndim == 1 or B.shape == A.shape[:-1]
    columns = B.unsqueeze(-1) if is_vector else B
    solution = pinv(A, rcond) @ columns
    A = A.expand(*solution.shape[:-2], -1, -1)
    rank, nothing = matrix_rank(A, rtol=rcond), A.new_empty(0, dtype=A.dtype.to_real())
    is_over = (
        driver not in (None, "gelsy") and A.shape[-2] > A.shape[-1] and bool((rank == A.shape[-1]).all())
    )
    return LeastSquares(
        solution.squeeze(-1) if is_vector else solution,
        (A @ solution - columns).abs().square().sum(-2) if is_over else nothing,
        nothing.to(dtypes.int64) if driver == "gels" else rank,
        ops.linalg_svdvals(A.detach()) if driver in ("gelsd", "gelss") else nothing,
    )


def tensorinv(A: Tensor, ind: int = 2) -> Tensor:
    first, rest = A.shape[:ind], A.shape[ind:]
    if ind < 1 or first.numel() != rest.numel():
        raise RuntimeError(
            f"tensorinv(): the first {ind} dimensions of {list(A.shape)} must have as many elements as the rest"
        )
    return ops.linalg_inv(A.reshape(first.numel(), rest.numel())).reshape(rest + first)


def tensorsolve(A: Tensor, B: Tensor, dims: Sequence[int] | None = None) -> Tensor:
    A = A.movedim(tuple(dims), tuple(range(-len(dims), 0))) if dims else A
    shape = A.shape[B.ndim :]
    return solve(A.reshape(B.numel(), shape.numel()), B.flatten()).reshape(shape)
