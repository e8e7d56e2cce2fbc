"""Joining and rearranging, into new memory."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pagebind_runtime.compute.kernels import copy_into, dense, empty, native

from ..core import Needs, Tensor
from ..dims import Sizes, axes_of, axis_of, resized, sizes_of
from ..dtypes import Array
from ..graph import TensorGradients, derive, linear_in
from ..promotion import promote_pair
from ..views.slices import ALL

_FEW = 32768
"""Up to this many elements, NumPy's one call beats a threaded copy of each part."""


def _arrays(tensors: Sequence[Tensor], name: str) -> list[Array]:
    try:
        arrays = [tensor._data for tensor in tensors] if isinstance(tensors, list | tuple) else None
    except AttributeError:
        arrays = None
    if arrays is None:
        raise TypeError(f"{name}(): tensors must be a list or tuple of Tensors")
    if not arrays:
        raise RuntimeError(f"{name}(): expected at least one tensor")
    return arrays


def _joined(arrays: list[Array], axis: int, dtype: np.dtype) -> Array:
    first, length = arrays[0], 0
    if first.size * len(arrays) < _FEW:
        return dense(np.concatenate(arrays, axis, dtype=dtype, casting="unsafe"))
    for array in arrays:
        if array.ndim != first.ndim or resized(array.shape, axis) != resized(first.shape, axis):
            raise RuntimeError(
                f"the shapes {list(first.shape)} and {list(array.shape)} must match except in dimension {axis}"
            )
        length += array.shape[axis]
    output, start = empty(resized(first.shape, axis, length), dtype), 0
    for array in arrays:
        copy_into(output[(ALL,) * axis + (slice(start, start := start + array.shape[axis]),)], array)
    return output


def _common(arrays: list[Array]) -> np.dtype:
    dtype = arrays[0].dtype
    for array in arrays:
        if array.dtype is not dtype:
            dtype = promote_pair(dtype, array.dtype)
    return dtype


def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    arrays = _arrays(tensors, "cat")
    # `tensor([])` may be joined to any shape, which loops that start from it rely on.
    parts = [array for array in arrays if array.size or array.ndim != 1] or arrays
    axis = axis_of(dim, parts[0].ndim)
    output = _joined(parts, axis, _common(arrays))
    if not native.needs_grad(*tensors):
        return native.wrap(output)  # type: ignore[no-any-return]
    lengths = [0 if array.shape == (0,) else array.shape[axis] for array in arrays]
    is_blank = [array.shape == (0,) for array in arrays]

    def backward(grad: Tensor, _: Needs) -> TensorGradients:
        return [
            piece.reshape(0) if blank else piece
            for piece, blank in zip(grad.split(lengths, axis), is_blank, strict=True)
        ]

    return derive(output, tensors, backward, reusable=True)


def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    arrays = _arrays(tensors, "stack")
    shape = arrays[0].shape
    axis = axis_of(dim, len(shape) + 1)
    for position, array in enumerate(arrays):
        if array.shape != shape:
            raise RuntimeError(
                f"stack expects each tensor to be equal size, but got {list(shape)} at entry 0 "
                f"and {list(array.shape)} at entry {position}"
            )
    longer = (*shape[:axis], 1, *shape[axis:])
    output = _joined([array.reshape(longer) for array in arrays], axis, _common(arrays))
    return derive(output, tensors, lambda grad, _: grad.unbind(axis), reusable=True)


def flip(input: Tensor, *order: Sizes, dims: Sequence[int] | None = None) -> Tensor:
    x, listed = input._data, sizes_of(order, dims)
    axes = axes_of(listed, x.ndim) if listed else ()
    turned = x[(*[slice(None, None, -1) if axis in axes else ALL for axis in range(x.ndim)], ...)]
    return linear_in(input, copy_into(empty(x.shape, x.dtype), turned), lambda grad: flip(grad, axes))


def repeat(input: Tensor, *sizes: Sizes, repeats: Sequence[int] | None = None) -> Tensor:
    x, counts = input._data, sizes_of(sizes, repeats)
    if len(counts) < x.ndim or min(counts, default=0) < 0:
        raise RuntimeError(
            f"repeats needs a count, not negative, for each of the {x.ndim} dimensions, got {list(counts)}"
        )
    before, shape = x.shape, (1,) * (len(counts) - x.ndim) + x.shape
    spaced = [extent for size in shape for extent in (1, size)]
    tiled = [extent for both in zip(counts, shape, strict=True) for extent in both]
    output = copy_into(empty(tiled, x.dtype), x.reshape(spaced)).reshape(
        [count * size for count, size in zip(counts, shape, strict=True)]
    )
    return linear_in(input, output, lambda grad: grad.reshape(tiled).sum_to_size(spaced).reshape(before))
