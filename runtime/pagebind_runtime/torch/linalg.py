"""The norms of `torch.linalg` that need no decomposition."""

from __future__ import annotations

from collections.abc import Sequence

from pagebind_runtime.tensor import Tensor
from pagebind_runtime.tensor.dtypes import DTypeLike
from pagebind_runtime.tensor.limits import unsupported
from pagebind_runtime.tensor.ops.calling import operation
from pagebind_runtime.tensor.ops.operands import Dims

__all__ = ["norm", "vector_norm"]


@operation
def vector_norm(
    x: Tensor, ord: float = 2, dim: Dims = None, keepdim: bool = False, *, dtype: DTypeLike | None = None
) -> Tensor:
    return x.norm(ord, dim, keepdim, dtype=dtype)


@operation
def norm(
    input: Tensor,
    ord: float | str | None = None,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """A vector norm along one dimension, or the Frobenius norm along several."""
    count = input.ndim if dim is None else len(dim) if isinstance(dim, Sequence) else 1
    if count > 1 and ord not in (None, "fro"):
        raise unsupported(f"the matrix norm of order {ord!r}")
    return input.norm(ord, dim, keepdim, dtype=dtype)
