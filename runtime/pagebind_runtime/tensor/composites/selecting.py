"""Reading and writing chosen elements, over indexing, `gather` and `scatter`."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..core import Tensor
from ..dims import axis_of, broadcast_shapes, resized, sizes_of
from ..graph import mark_changed
from ..promotion import Operand, check_number, mask_of
from ..table import ops


def take(input: Tensor, index: Tensor) -> Tensor:
    return input.flatten()[index.flatten()].reshape(index.shape)


def put_(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """Writes at positions in the flattened tensor."""
    flat = input.flatten().index_put((index.flatten(),), source.flatten(), accumulate)
    return input.copy_(flat.reshape(input.shape))


def put(
    input: Tensor,
    x: Tensor | None = None,
    source: Tensor | None = None,
    accumulate: bool = False,
    *,
    index: Tensor | None = None,
) -> Tensor:
    """`put_` on a copy, at `index` or `x`. With `x` alone it is C++'s assignment, as JavaCPP spells it."""
    if (given := x if index is None else index) is None:
        raise TypeError("put() needs an index and a source")
    if source is not None:
        return put_(input.clone(), given, source, accumulate)
    input.data = given
    mark_changed(input)
    return input


def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    if dim is None:
        return take(input, indices).flatten()
    axis = axis_of(dim, input.ndim)
    if input.ndim != indices.ndim:
        raise RuntimeError(f"indices must have the input's {input.ndim} dimensions, got {indices.ndim}")
    common = broadcast_shapes(resized(input.shape, axis, 1), resized(indices.shape, axis, 1))
    source, places = (
        tensor.expand(resized(common, axis, -1)) if tensor.ndim else tensor for tensor in (input, indices)
    )
    return source.gather(
        axis, ops.where(places < 0, places + (input.size(axis) if input.ndim else 1), places)
    )


def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    mask_of(mask, "mask")
    source, chosen = ops.broadcast_tensors(input, mask)
    return source[chosen]


def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    mask_of(mask, "mask")
    target, chosen = ops.broadcast_tensors(input, mask)
    return target.index_put((chosen,), source.flatten().narrow(0, 0, int(chosen.sum())))


def index_fill_(input: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
    check_number(value)
    axis, size = axis_of(dim, input.ndim), input.size(dim) if input.ndim else 1
    if index.ndim > 1:
        raise IndexError(f"index must be a vector, got shape {list(index.shape)}")
    chosen = ops.zeros(size, dtype=bool, device=input.device).index_put_(
        (index.flatten(),), True
    )  # a slice is filled once
    return input.masked_fill_(chosen.reshape([size, *[1] * (input.ndim - 1 - axis)][: input.ndim]), value)


def index_reduce(
    input: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    places = index.reshape([-1, *[1] * (source.ndim - 1 - axis_of(dim, source.ndim))][: source.ndim]).expand(
        source.shape
    )
    return input.scatter_reduce(dim, places, source, reduce, include_self=include_self)  # type: ignore[arg-type]


def _replaced(whole: Tensor, part: Tensor, src: Tensor) -> Tensor:
    if part.shape != src.shape:
        raise RuntimeError(
            f"src must have the shape {list(part.shape)} of the part that it replaces, got {list(src.shape)}"
        )
    part.copy_(src)
    return whole


def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    return _replaced(copy := input.clone(), copy.select(dim, index), src)


def slice_scatter(
    input: Tensor, src: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    return _replaced(copy := input.clone(), ops.slice_along(copy, dim, start, end, step), src)


def diagonal_scatter(input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    return _replaced(copy := input.clone(), copy.diagonal(offset, dim1, dim2), src)


def nonzero_static(input: Tensor, *, size: int, fill_value: int = -1) -> Tensor:
    """`nonzero`, cut or filled to `size` rows."""
    found = input.nonzero()[:size]
    return ops.cat([found, found.new_full((size - len(found), input.ndim), fill_value)])


def unravel_index(indices: Tensor, shape: int | Sequence[int]) -> tuple[Tensor, ...]:
    sizes = sizes_of((shape,))
    return tuple([indices.long() // math.prod(sizes[axis + 1 :]) % size for axis, size in enumerate(sizes)])
