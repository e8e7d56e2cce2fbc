"""Diagonals and triangles of matrices."""

from __future__ import annotations

import numpy as np

from ..core import Tensor, wrap
from ..promotion import Number
from ..table import ops


def _without(input: Tensor, offset: int, lower: bool) -> Tensor:
    if input.ndim < 2:
        raise RuntimeError(f"a triangle needs at least 2 dimensions, got {input.ndim}")
    rows, columns = input.shape[-2:]
    below = np.tri(rows, columns, min(max(offset, -rows - 1), columns), bool)
    return input.masked_fill(wrap(below if lower else ~below), 0).contiguous()


def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    return _without(input, diagonal, False)


def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    return _without(input, diagonal - 1, True)


def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """A matrix's diagonal, or the matrix that has a vector on its diagonal."""
    if input.ndim not in (1, 2):
        raise RuntimeError(f"diag(): input must have 1 or 2 dimensions, got {input.ndim}")
    return diag_embed(input, diagonal) if input.ndim == 1 else input.diagonal(diagonal).clone()


def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    side = input.size(-1) + abs(offset)
    result = input.new_zeros(*input.shape[:-1], side, side)
    result.diagonal(offset, -2, -1).copy_(input)
    return result.movedim((-2, -1), (dim1, dim2)).contiguous()


def trace(input: Tensor) -> Tensor:
    if input.ndim != 2:
        raise RuntimeError(f"trace(): input must have 2 dimensions, got {input.ndim}")
    return input.diagonal().sum()


def fill_diagonal_(input: Tensor, fill_value: Number, wrap: bool = False) -> Tensor:
    """With `wrap`, the diagonal of a tall matrix starts again below the last column."""
    rows = ops.arange(input.size(0) if wrap and input.ndim == 2 else min(input.shape))
    columns = rows % (input.size(1) + 1)
    inside = columns < input.size(1)
    input[(rows[inside], *[columns[inside]] * (input.ndim - 1))] = fill_value
    return input
