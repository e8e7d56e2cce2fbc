"""Scatters that multiply, average or keep an extreme."""

from __future__ import annotations

from typing import Literal

import numpy as np

from pagebind_runtime.compute.quiet import quietly

from ..core import Needs, Tensor
from ..dims import axis_of
from ..graph import TensorGradients, derive
from ..table import ops

Reduce = Literal["sum", "prod", "mean", "amax", "amin"]
_COMBINE = {"prod": np.multiply, "amax": np.maximum, "amin": np.minimum}


@quietly
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: Reduce, *, include_self: bool = True
) -> Tensor:
    """Without `include_self`, an element that is written to starts afresh."""
    if reduce not in ("sum", "mean", *_COMBINE):
        raise RuntimeError(f"reduce must be 'sum', 'prod', 'mean', 'amax' or 'amin', got {reduce!r}")
    if not input.ndim:
        return scatter_reduce(
            input[None], dim, index.reshape(-1), src.reshape(-1), reduce, include_self=include_self
        )[0]
    axis, index = axis_of(dim, input.ndim), ops.atleast_1d(index)
    src = ops.atleast_1d(src)[tuple(map(slice, index.shape))]
    if reduce in _COMBINE:
        # Any of the terms will do as the start of an extreme.
        start = input if include_self else input.scatter(axis, index, 1 if reduce == "prod" else src.detach())
        counted = ops.ones_like(input, dtype=bool).scatter_(axis, index, include_self)
        return _combined(start, counted, axis, index, src, reduce)
    total = (input if include_self else input.scatter(axis, index, 0)).scatter_add(axis, index, src)
    if reduce == "sum":
        return total
    counts = (
        ops.full_like(input, int(include_self), dtype=int).scatter_(axis, index, 1, reduce="add").clamp_min(1)
    )
    return (
        total / counts
        if total.is_floating_point() or total.is_complex()
        else (total // counts).to(total.dtype)
    )


def _combined(start: Tensor, counted: Tensor, axis: int, index: Tensor, src: Tensor, reduce: str) -> Tensor:
    start.gather(axis, index)  # refuses a bad index, as NumPy would not a negative one
    output, grid = start._data.copy(), list(np.indices(index.shape, sparse=True))
    grid[axis] = index._data
    _COMBINE[reduce].at(output, tuple(grid), src._data)

    def of_product(grad: Tensor, _: Needs) -> TensorGradients:
        # Each term gets the product of the others, which is zero if one of them is.
        vanishes, is_zero = start == 0, src == 0
        safe_start, safe = start.masked_fill(vanishes, 1), src.masked_fill(is_zero, 1)
        zeros = vanishes.long().scatter_add(axis, index, is_zero.long())
        share = grad * safe_start.scatter_reduce(axis, index, safe, "prod")
        for_src = (share.gather(axis, index) / safe).masked_fill(zeros.gather(axis, index) > is_zero, 0)
        return (share / safe_start).masked_fill(zeros > vanishes, 0), for_src

    def of_extreme(grad: Tensor, _: Needs, result: Tensor) -> TensorGradients:
        stays, wins = (start == result) & counted, src == result.gather(axis, index)
        share = grad / stays.long().scatter_add(axis, index, wins.long()).clamp_min(1)
        return share * stays, share.gather(axis, index) * wins

    is_product = reduce == "prod"
    return derive(
        output, (start, src), of_product if is_product else of_extreme, (start, src, index), not is_product
    )
