"""Norms of vectors and matrices, and distances."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..core import Tensor
from ..dims import Dims, axes_of, axis_of, sizes_of
from ..dtypes import DTypeLike
from ..promotion import Operand, require_inexact
from ..table import ops

_MOST_DIFFERENCES = 2**22


def vector_norm(
    x: Tensor, ord: float = 2, dim: Dims = None, keepdim: bool = False, *, dtype: DTypeLike | None = None
) -> Tensor:
    """Its gradient at zero is zero."""
    if dtype is not None:
        return ops.linalg_vector_norm(x.to(dtype), ord, dim, keepdim)
    require_inexact(x, "norm")
    if ord == 2:
        return ops.euclidean_length(x.abs() if x.is_complex() else x, dim, keepdim)
    size = x.abs()
    if ord in (0, 1):
        return (size if ord else size.sign()).sum(dim, keepdim)
    if math.isinf(ord):
        return (size.amax if ord > 0 else size.amin)(dim, keepdim)
    # Zeros are kept out of the powers, whose slope there may be infinite.
    is_zero = size == 0
    total = (
        (size.masked_fill(is_zero, 1) ** ord)
        .masked_fill(is_zero, 0 if ord > 0 else math.inf)
        .sum(dim, keepdim)
    )
    vanishes = (total == 0) | (total == math.inf) & (ord < 0)
    return (total.masked_fill(vanishes, 1) ** (1 / ord)).masked_fill(vanishes, 0)


def matrix_norm(
    A: Tensor,
    ord: float | str = "fro",
    dim: Sequence[int] = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    A, axes = A.to(dtype), axes_of(dim, A.ndim)
    if len(dim) != 2 or len(axes) != 2:
        raise RuntimeError(f"a matrix norm needs two dimensions of the tensor, got dim={dim} for {A.ndim}")
    if ord == "fro":
        return vector_norm(A, 2, axes, keepdim)
    matrices = A.movedim(axes, (-2, -1))
    if ord == "nuc":
        result = ops.linalg_svdvals(matrices).sum(-1)
    elif isinstance(ord, str) or abs(ord) not in (1, 2, math.inf):
        raise RuntimeError(f"ord must be 'fro', 'nuc', or 1, 2 or inf with either sign; got {ord!r}")
    else:
        sizes = (
            ops.linalg_svdvals(matrices)
            if abs(ord) == 2
            else vector_norm(matrices, 1, -2 if abs(ord) == 1 else -1)
        )
        result = sizes.amin(-1) if ord < 0 else sizes.amax(-1) if sizes.shape[-1] else sizes.sum(-1)
    return (
        result.reshape([1 if axis in axes else size for axis, size in enumerate(A.shape)])
        if keepdim
        else result
    )


def linalg_norm(
    input: Tensor,
    ord: float | str | None = None,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """A vector norm along one dimension, or a matrix norm along two. With no `ord`, the Euclidean norm of them all."""
    axes = tuple(range(input.ndim)) if dim is None else sizes_of((dim,))
    if ord is None or (len(axes) <= 1 and not isinstance(ord, str)):
        return vector_norm(input, 2 if ord is None else float(ord), dim, keepdim, dtype=dtype)
    if ord == "fro" and len(axes) != 2:
        return vector_norm(input, 2, dim, keepdim, dtype=dtype)
    return matrix_norm(input, ord, axes, keepdim, dtype=dtype)


def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """The p-norm of the elements along `dim`, or the nuclear norm of matrices."""
    if p == "nuc":
        return matrix_norm(input, p, (-2, -1) if dim is None else sizes_of((dim,)), keepdim, dtype=dtype)
    if isinstance(p, str) and p not in ("fro", "inf", "-inf"):
        raise RuntimeError(f"p must be a number, 'fro' or 'nuc', got {p!r}")
    return vector_norm(input, 2 if p is None or p == "fro" else float(p), dim, keepdim, dtype=dtype)


def dist(input: Tensor, other: Operand, p: float = 2) -> Tensor:
    return vector_norm(input - other, p)


def cdist(
    x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary"
) -> Tensor:
    """The distance from each row of `x1` to each row of `x2`. It is always taken from their differences."""
    if x1.ndim < 2 or x2.ndim < 2 or x1.shape[-1] != x2.shape[-1] or p < 0:
        raise RuntimeError(
            f"cdist(): expected matrices with rows of one length and p >= 0, got {list(x1.shape)}, {list(x2.shape)} and {p}"
        )
    # In bands of rows, so that the differences never take much more memory than the result.
    bands = x1.split(max(1, _MOST_DIFFERENCES // max(1, x2.numel())), -2)
    return ops.cat(
        [vector_norm(band.unsqueeze(-2) - x2.unsqueeze(-3), p if x1.shape[-1] else 1, -1) for band in bands],
        -2,
    )


def pdist(input: Tensor, p: float = 2) -> Tensor:
    """The distance between each pair of rows."""
    if input.ndim != 2:
        raise RuntimeError(f"pdist(): expected a matrix, got the shape {list(input.shape)}")
    return cdist(input, input, p)[tuple(ops.triu_indices(len(input), len(input), 1))]


def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """Scales down each slice along `dim` whose norm exceeds `maxnorm`."""
    if input.ndim < 2 or not p > 0 or not maxnorm >= 0:
        raise RuntimeError(
            f"renorm(): needs 2 dimensions, p > 0 and maxnorm >= 0; got {input.ndim}, {p} and {maxnorm}"
        )
    sizes = vector_norm(
        input, p, [axis for axis in range(input.ndim) if axis != axis_of(dim, input.ndim)], True
    )
    return input * (maxnorm / (sizes + 1e-7)).masked_fill(sizes <= maxnorm, 1)


def cond(A: Tensor, p: float | str | None = None) -> Tensor:
    if not A.numel():
        return A.real.sum((-2, -1))
    if p in (None, 2, -2):
        values = ops.linalg_svdvals(A)
        return values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    assert p is not None
    inverse, info = ops.linalg_inv_ex(A)
    return (matrix_norm(A, p) * matrix_norm(inverse, p)).masked_fill(info != 0, math.inf)
