"""Linear systems, inverses and determinants, over NumPy's LAPACK. Each takes a stack of matrices."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pagebind_runtime.compute.kernels import dense
from pagebind_runtime.compute.quiet import quiet

from ..core import Needs, Tensor, wrap
from ..dtypes import Array
from ..graph import TensorGradients, derive, derive_many
from ..results import with_getters
from ..table import ops


class LinAlgError(RuntimeError):
    """A matrix is singular, or not positive definite, or an iteration did not converge."""


def lapack(name: str, function: Callable[..., Any], *args: Any) -> Any:
    try:
        return quiet().run(function, *args)
    except np.linalg.LinAlgError as error:
        raise LinAlgError(f"linalg.{name}(): {error}") from None


def matrices(tensor: Tensor, name: str, square: bool = True) -> Array:
    x = tensor._data
    if x.dtype.char not in "fdFD":
        raise RuntimeError(
            f"linalg.{name}(): expected float32, float64 or complex numbers, got {tensor.dtype}"
        )
    if x.ndim < 2 or (square and x.shape[-1] != x.shape[-2]):
        raise RuntimeError(
            f"linalg.{name}(): expected {'square ' * square}matrices, got the shape {list(x.shape)}"
        )
    return x


def inv(A: Tensor) -> Tensor:
    def backward(grad: Tensor, _: Needs, inverse: Tensor) -> TensorGradients:
        return (-(inverse.mH @ grad @ inverse.mH),)

    return derive(lapack("inv", np.linalg.inv, matrices(A, "inv")), (A,), backward, save_output=True)


def solve_matrices(A: Tensor, B: Tensor) -> Tensor:
    """X in `A @ X = B`."""
    a, b = matrices(A, "solve"), matrices(B, "solve", square=False)
    if a.dtype != b.dtype or a.shape[-1] != b.shape[-2]:
        raise RuntimeError(
            f"linalg.solve(): A, {A.dtype} of shape {list(a.shape)}, does not fit B, {B.dtype} of shape {list(b.shape)}"
        )

    def backward(grad: Tensor, needs: Needs, solution: Tensor) -> TensorGradients:
        for_b = solve_matrices(A.mH, grad)
        return -(for_b @ solution.mH) if needs[0] else None, for_b

    return derive(dense(lapack("solve", np.linalg.solve, a, b)), (A, B), backward, (A,), True)


def substitute(A: Tensor, B: Tensor, upper: bool) -> Tensor:
    """`solve_matrices` for a triangular A. A zero on its diagonal gives infinities, and no error."""
    a, b = matrices(A, "solve_triangular"), matrices(B, "solve_triangular", square=False)
    if a.dtype != b.dtype or a.shape[-1] != b.shape[-2]:
        raise RuntimeError(
            f"linalg.solve_triangular(): A of shape {list(a.shape)} does not fit B of shape {list(b.shape)}, or its dtype"
        )
    x = np.broadcast_to(b, np.broadcast_shapes(a.shape[:-2], b.shape[:-2]) + b.shape[-2:]).copy()
    quiet().run(_substitute, a, x, upper)

    def backward(grad: Tensor, needs: Needs, solution: Tensor) -> TensorGradients:
        for_b = substitute(A.mH, grad, not upper)
        return (ops.triu if upper else ops.tril)(-(for_b @ solution.mH)) if needs[0] else None, for_b

    return derive(x, (A, B), backward, (A,), True)


def _substitute(a: Array, x: Array, upper: bool) -> None:
    """By halves, so that nearly all the work is in products."""
    size = a.shape[-1]
    if size <= 1:
        x /= a if size else 1
        return
    first, second = (slice(size // 2, None), slice(size // 2))[:: 1 if upper else -1]
    _substitute(a[..., first, first], x[..., first, :], upper)
    x[..., second, :] -= a[..., second, first] @ x[..., first, :]
    _substitute(a[..., second, second], x[..., second, :], upper)


def det(A: Tensor) -> Tensor:
    def backward(grad: Tensor, _: Needs, determinant: Tensor) -> TensorGradients:
        scale = grad[..., None, None]
        if determinant.ne(0).all():
            return (scale * determinant.conj()[..., None, None] * inv(A).mH,)
        # The cofactors of a singular matrix: each singular value gives way to the product of the others.
        left, values, right = ops.linalg_svd(A)
        others = values.unsqueeze(-2).masked_fill(ops.eye(A.shape[-1], dtype=bool), 1).prod(-1)
        return (
            scale * (det(left) * det(right)).conj()[..., None, None] * (left * others.unsqueeze(-2)) @ right,
        )

    return derive(np.asarray(lapack("det", np.linalg.det, matrices(A, "det"))), (A,), backward, (A,), True)


@with_getters
class SignedLogarithm(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


def slogdet(A: Tensor) -> SignedLogarithm:
    def backward(grads: list[Tensor | None], _: Needs, outputs: tuple[Tensor, ...]) -> TensorGradients:
        for_sign, for_logarithm = grads
        turn = (outputs[0].conj() * for_sign).imag * 1j if for_sign is not None and A.is_complex() else 0
        scale = ops.zeros_like(outputs[1]) if for_logarithm is None else for_logarithm
        return ((scale + turn)[..., None, None] * inv(A).mH,)

    return SignedLogarithm(
        *derive_many(lapack("slogdet", np.linalg.slogdet, matrices(A, "slogdet")), (A,), backward, (A,), True)
    )


def cholesky_lower(A: Tensor) -> Tensor:
    def backward(grad: Tensor, _: Needs, lower: Tensor) -> TensorGradients:
        inner = (lower.mH @ grad).tril()
        inner = 0.5 * (inner + inner.tril(-1).mH)
        return (substitute(lower.mH, substitute(lower.mH, inner, True).mH, True).mH,)

    return derive(
        lapack("cholesky", np.linalg.cholesky, matrices(A, "cholesky")), (A,), backward, save_output=True
    )


def failing_minors(A: Tensor) -> Tensor:
    """For each matrix the order of its first leading minor that is not positive definite, or 0."""
    a = matrices(A, "cholesky_ex")

    def is_definite(index: tuple[int, ...], order: int) -> bool:
        try:
            return bool(np.isfinite(np.linalg.cholesky(a[index][:order, :order])).all())
        except np.linalg.LinAlgError:
            return False

    found = np.zeros(a.shape[:-2], np.int32)
    for index in np.ndindex(found.shape):
        if not is_definite(index, a.shape[-1]):
            found[index] = next(order for order in range(1, a.shape[-1] + 1) if not is_definite(index, order))
    return wrap(found)


def as_pseudoinverse(A: Tensor, inverse: Tensor) -> Tensor:
    """Records `inverse` as the pseudoinverse of A. This gradient holds where singular values repeat or vanish too."""

    def backward(grad: Tensor, _: Needs, x: Tensor) -> TensorGradients:
        across, along = grad.mH @ x @ x.mH, x.mH @ x @ grad.mH
        return (across - A @ (x @ across) + along - along @ x @ A - x.mH @ grad @ x.mH,)

    return derive(inverse._data, (A,), backward, (A,), True)
