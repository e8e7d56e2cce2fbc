"""Decompositions of stacks of matrices, over NumPy's LAPACK."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pagebind_runtime.compute.kernels import dense
from pagebind_runtime.compute.quiet import quietly

from ..core import Needs, Tensor, wrap
from ..graph import TensorGradients, derive, derive_many
from ..limits import unsupported
from ..results import with_getters
from ..table import ops
from .solving import lapack, matrices, solve_matrices, substitute

Grads = list[Tensor | None]
Outputs = tuple[Tensor, ...]


def _or_zeros(grads: Grads, outputs: Outputs) -> list[Tensor]:
    return [
        ops.zeros_like(output) if grad is None else grad for grad, output in zip(grads, outputs, strict=True)
    ]


def _over_gaps(numerator: Tensor, values: Tensor) -> Tensor:
    """Element (i, j) over `values[j] - values[i]`, and zeros on the diagonal."""
    diagonal = ops.eye(values.shape[-1], dtype=bool)
    gaps = (values.unsqueeze(-2) - values.unsqueeze(-1)).masked_fill(diagonal, 1)
    return (numerator / gaps).masked_fill(diagonal, 0)


@with_getters
class Eigensystem(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


def eigh(A: Tensor, UPLO: str = "L") -> Eigensystem:
    """Of the Hermitian matrix that has this lower or upper triangle. The eigenvalues ascend."""

    def backward(grads: Grads, _: Needs, outputs: Outputs) -> TensorGradients:
        values, vectors = outputs
        inner = ops.diag_embed(_or_zeros(grads, outputs)[0]).to(vectors.dtype)
        if grads[1] is not None:
            turn = vectors.mH @ grads[1]
            inner = inner + _over_gaps(0.5 * (turn - turn.mH), values)
        return (vectors @ inner @ vectors.mH,)

    outputs = lapack("eigh", np.linalg.eigh, matrices(A, "eigh"), UPLO)
    return Eigensystem(*derive_many(outputs, (A,), backward, save_output=True))


def eig(A: Tensor) -> Eigensystem:
    """Always complex."""

    def backward(grads: Grads, _: Needs, outputs: Outputs) -> TensorGradients:
        values, vectors = outputs
        inner = ops.diag_embed(_or_zeros(grads, outputs)[0])
        if grads[1] is not None:
            turn = vectors.mH @ grads[1]
            inner = inner + _over_gaps(
                turn - vectors.mH @ vectors * turn.diagonal(0, -2, -1).real.unsqueeze(-2), values.conj()
            )
        return (solve_matrices(vectors.mH, inner @ vectors.mH),)

    outputs = [
        part.astype(A.dtype.to_complex().dtype) for part in lapack("eig", np.linalg.eig, matrices(A, "eig"))
    ]
    return Eigensystem(*derive_many(outputs, (A,), backward, save_output=True))


@with_getters
class SingularSystem(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


def svd(A: Tensor, full_matrices: bool = True, *, driver: None = None) -> SingularSystem:
    def backward(grads: Grads, _: Needs, outputs: Outputs) -> TensorGradients:
        rank = outputs[1].shape[-1]
        (u, s, vh), (for_u, for_s, for_vh) = (
            (left[..., :rank], middle, right[..., :rank, :])
            for left, middle, right in (outputs, _or_zeros(grads, outputs))
        )
        inner = ops.diag_embed(for_s).to(u.dtype)
        if grads[0] is None and grads[2] is None:
            return (u @ inner @ vh,)
        left, right = (turn - turn.mH for turn in (u.mH @ for_u, vh @ for_vh.mH))
        inner = inner + _over_gaps(left * s.unsqueeze(-2) + s.unsqueeze(-1) * right, s * s)
        if u.is_complex():
            inner = inner + ops.diag_embed(left.diagonal(0, -2, -1) / (2 * s))
        # What lies outside the span of the singular vectors, on the longer side.
        beyond_u, beyond_vh = for_u / s.unsqueeze(-2), for_vh / s.unsqueeze(-1)
        beyond = (beyond_u - u @ (u.mH @ beyond_u)) @ vh + u @ (beyond_vh - beyond_vh @ vh.mH @ vh)
        return (u @ inner @ vh + beyond,)

    outputs = lapack("svd", np.linalg.svd, matrices(A, "svd", square=False), full_matrices)
    return SingularSystem(*derive_many(outputs, (A,), backward, save_output=True))


@with_getters
class Orthogonalized(NamedTuple):
    Q: Tensor
    R: Tensor


def qr(A: Tensor, mode: str = "reduced") -> Orthogonalized:
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"mode must be 'reduced', 'complete' or 'r', got {mode!r}")
    a = matrices(A, "qr", square=False)
    rows, columns = a.shape[-2:]

    def backward(grads: Grads, _: Needs, outputs: Outputs) -> TensorGradients:
        if mode == "r" or (mode == "complete" and rows > columns):
            raise unsupported(f"the gradient of linalg.qr with mode={mode!r} for this shape")
        (q, r), (for_q, for_r) = outputs, _or_zeros(grads, outputs)
        # Columns beyond the square part are just Q^H times those of A.
        for_q = for_q + A[..., rows:] @ for_r[..., rows:].mH
        square = r[..., :rows]
        mixed = (for_r[..., :rows] @ square.mH - q.mH @ for_q).triu()
        mixed = mixed + mixed.mH - ops.diag_embed(mixed.diagonal(0, -2, -1).real)
        if mixed.is_complex():
            mixed = mixed - ops.diag_embed(mixed.diagonal(0, -2, -1).imag * 1j)
        return (ops.cat([substitute(square, (for_q + q @ mixed).mH, True).mH, q @ for_r[..., rows:]], -1),)

    q, r = lapack("qr", np.linalg.qr, a, "complete" if mode == "complete" else "reduced")
    return Orthogonalized(
        *derive_many([np.empty(0, a.dtype) if mode == "r" else q, r], (A,), backward, (A,), True)
    )


@with_getters
class Reflectors(NamedTuple):
    a: Tensor
    tau: Tensor


def geqrf(input: Tensor) -> Reflectors:
    """R, with Q's Householder vectors below it, and their factors."""
    packed, factors = lapack("geqrf", np.linalg.qr, matrices(input, "geqrf", square=False), "raw")
    return Reflectors(wrap(dense(packed.swapaxes(-1, -2))), wrap(factors))


@with_getters
class Eliminated(NamedTuple):
    LU: Tensor
    pivots: Tensor


@quietly
def eliminate(A: Tensor, pivot: bool) -> Eliminated:
    """Gaussian elimination, which NumPy does not offer by itself. The pivots count from 1, as LAPACK's do."""
    a = matrices(A, "lu_factor", square=False)
    *batch, rows, columns = a.shape
    lu, steps = a.reshape(int(np.prod(batch)), rows, columns).copy(), min(rows, columns)
    each, pivots = np.arange(len(lu)), np.empty((len(lu), steps), np.int32)
    for step in range(steps):
        column = lu[:, step:, step]
        best = step + (np.abs(column.real) + np.abs(column.imag)).argmax(1) * pivot
        lu[each, step], lu[each, best], pivots[:, step] = lu[each, best], lu[each, step], best + 1
        head = lu[:, step, step, None]
        lu[:, step + 1 :, step] /= np.where(head == 0, 1, head)
        lu[:, step + 1 :, step + 1 :] -= lu[:, step + 1 :, step, None] * lu[:, None, step, step + 1 :]
    order = wrap(pivots.reshape(*batch, steps))

    def backward(grad: Tensor, _: Needs, packed: Tensor) -> TensorGradients:
        permutation, lower, upper = ops.lu_unpack(packed, order)
        low, up = lower[..., :steps, :], upper[..., :steps]
        # The parts beyond the square are products with the inverse of the other factor.
        right = substitute(low.mH, grad[..., :steps, steps:], True)
        below = substitute(up, grad[..., steps:, :steps].mH, True).mH
        for_low = grad[..., :steps, :steps].tril(-1) - (right @ upper[..., steps:].mH).tril(-1)
        for_up = grad[..., :steps, :steps].triu() - (lower[..., steps:, :].mH @ below).triu()
        inner = (low.mH @ for_low).tril(-1) + (for_up @ up.mH).triu()
        square = substitute(up, substitute(low.mH, inner, True).mH, True).mH
        return (
            permutation @ (ops.cat([square, right], -1) if columns > rows else ops.cat([square, below], -2)),
        )

    return Eliminated(derive(lu.reshape(a.shape), (A,), backward, save_output=True), order)


def row_order(pivots: Tensor, rows: int) -> Tensor:
    """Where each row came from after the exchanges that `pivots` lists."""
    swaps = pivots._data.reshape(int(np.prod(pivots.shape[:-1])), pivots.shape[-1]) - 1
    each, order = np.arange(len(swaps)), np.tile(np.arange(rows), (len(swaps), 1))
    for step, other in enumerate(swaps.T):
        order[each, step], order[each, other] = order[each, other], order[each, step]
    return wrap(order.reshape(*pivots.shape[:-1], rows))
