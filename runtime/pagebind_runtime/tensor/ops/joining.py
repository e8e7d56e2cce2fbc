"""Joining, splitting, repeating and rearranging."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import Tensor
from ..dtypes import Array
from ..graph import Gradients, Needs, link_view, record, record_many
from .calling import operation
from .operands import Sizes, array_of, axes_of, axis_of, contiguous, promote_pair, sizes_of
from .shapes import atleast_1d, atleast_2d, broadcast_tensors, diagonal, expand, reshape, unsqueeze


def _listed(tensors: Sequence[Tensor], name: str) -> list[Tensor]:
    if isinstance(tensors, Tensor) or not all(isinstance(tensor, Tensor) for tensor in tensors):
        raise TypeError(f"{name}(): tensors must be a list or tuple of Tensors")
    if not tensors:
        raise RuntimeError(f"{name}(): expected at least one tensor")
    return list(tensors)


def _cut(array: Array, lengths: Sequence[int], axis: int) -> list[Array]:
    lead = (slice(None),) * axis
    ends = itertools.accumulate(lengths)
    return [array[(*lead, slice(end - length, end))] for length, end in zip(lengths, ends, strict=True)]


@operation
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    listed = _listed(tensors, "cat")
    dtype = functools.reduce(promote_pair, {tensor._data.dtype for tensor in listed})
    # `tensor([])` may be joined to any shape, which loops that start from it rely on.
    parts = [tensor for tensor in listed if tensor._data.shape != (0,)] or listed
    arrays = [part._data for part in parts]
    axis = axis_of(dim, arrays[0].ndim)
    output = contiguous(np.concatenate(arrays, axis, dtype=dtype, casting="unsafe"))
    lengths = [array.shape[axis] for array in arrays]
    skipped = [tensor for tensor in listed if tensor._data.shape == (0,)] if len(parts) < len(listed) else []
    nothing = [np.empty(0, dtype)] * len(skipped)
    return record(output, parts + skipped, lambda grad, _: _cut(grad, lengths, axis) + nothing, reusable=True)


@operation
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    parts = _listed(tensors, "stack")
    arrays = [part._data for part in parts]
    for position, array in enumerate(arrays):
        if array.shape != arrays[0].shape:
            raise RuntimeError(
                f"stack expects each tensor to be equal size, but got {list(arrays[0].shape)} at entry 0 "
                f"and {list(array.shape)} at entry {position}"
            )
    axis = axis_of(dim, arrays[0].ndim + 1)
    dtype = functools.reduce(promote_pair, {array.dtype for array in arrays})
    output = contiguous(np.stack(arrays, axis, dtype=dtype, casting="unsafe"))
    return record(output, parts, lambda grad, _: list(np.moveaxis(grad, axis, 0)), reusable=True)


@operation
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    parts = [atleast_1d(tensor) for tensor in _listed(tensors, "hstack")]
    return cat(parts, 0 if parts[0].ndim == 1 else 1)


@operation
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat([atleast_2d(tensor) for tensor in _listed(tensors, "vstack")])


def _pieces(input: Tensor, lengths: Sequence[int], axis: int, squeeze: bool = False) -> tuple[Tensor, ...]:
    """One node for all the pieces, so that the backward pass fills one array and not one for each."""
    shape, dtype = input._data.shape, input._data.dtype

    def cut(array: Array) -> list[Array]:
        return [piece.squeeze(axis) if squeeze else piece for piece in _cut(array, lengths, axis)]

    def backward(grads: list[Array | None], _: Needs) -> Gradients:
        whole = np.empty(shape, dtype)
        for piece, grad in zip(cut(whole), grads, strict=True):
            piece[...] = 0 if grad is None else grad
        return (whole,)

    pieces = record_many(cut(input._data), (input,), backward, reusable=True)
    return tuple([link_view(piece, input) for piece in pieces])


@operation
def split(tensor: Tensor, split_size_or_sections: Sizes, dim: int = 0) -> tuple[Tensor, ...]:
    size = tensor.size(dim)
    if isinstance(split_size_or_sections, Sequence):
        lengths = list(sizes_of(split_size_or_sections))
        if sum(lengths) != size or min(lengths, default=0) < 0:
            raise RuntimeError(f"split sizes {lengths} must add up to {size}, the size of dimension {dim}")
    elif size == 0:
        lengths = [0]
    elif (step := split_size_or_sections) > 0:
        lengths = [min(step, size - start) for start in range(0, size, step)]
    else:
        raise RuntimeError(f"the split size must be positive, got {step}")
    return _pieces(tensor, lengths, axis_of(dim, tensor.ndim))


def split_method(input: Tensor, split_size: Sizes, dim: int = 0) -> tuple[Tensor, ...]:
    return split(input, split_size, dim)


@operation
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    if chunks < 1:
        raise RuntimeError(f"chunks must be positive, got {chunks}")
    size = input.size(dim)
    return split(input, -(-size // chunks) if size else [0] * chunks, dim)


@operation
def tensor_split(input: Tensor, indices_or_sections: Sizes, dim: int = 0) -> tuple[Tensor, ...]:
    parts = np.array_split(np.arange(input.size(dim)), array_of(indices_or_sections).tolist())
    return split(input, [len(part) for part in parts], dim)


@operation
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    return _pieces(input, [1] * input.size(dim), axis_of(dim, input.ndim), squeeze=True)


@operation
def repeat(input: Tensor, *sizes: Sizes, repeats: Sequence[int] | None = None) -> Tensor:
    counts = sizes_of(sizes, repeats)
    if len(counts) < input.ndim:
        raise RuntimeError(
            f"repeats needs a count for each of the {input.ndim} dimensions, got {list(counts)}"
        )
    shape = (1,) * (len(counts) - input.ndim) + input._data.shape
    spaced = reshape(input, [extent for size in shape for extent in (1, size)])
    tiled = expand(spaced, [extent for both in zip(counts, shape, strict=True) for extent in both])
    result = tiled._data.copy().reshape([count * size for count, size in zip(counts, shape, strict=True)])
    between = tiled._data.shape
    return record(result, (tiled,), lambda grad, _: (grad.reshape(between),), reusable=True)


@operation
def tile(input: Tensor, *sizes: Sizes, dims: Sequence[int] | None = None) -> Tensor:
    counts = sizes_of(sizes, dims)
    return repeat(input, (1,) * (input.ndim - len(counts)) + counts)


@operation
def repeat_interleave(input: Tensor, repeats: int | Tensor, dim: int | None = None) -> Tensor:
    source = input.flatten() if dim is None else input
    return source.index_select(dim or 0, np.arange(source.size(dim or 0)).repeat(array_of(repeats)))


@operation
def flip(input: Tensor, *order: Sizes, dims: Sequence[int] | None = None) -> Tensor:
    listed = sizes_of(order, dims)
    axes = axes_of(listed, input.ndim) if listed else ()
    return record(
        np.flip(input._data, axes).copy(), (input,), lambda grad, _: (np.flip(grad, axes),), reusable=True
    )


@operation
def roll(input: Tensor, shifts: Sizes, dims: Sizes | None = None) -> Tensor:
    output = contiguous(np.roll(input._data, shifts, dims))
    return record(
        output, (input,), lambda grad, _: (np.roll(grad, np.negative(shifts), dims),), reusable=True
    )


def _triangle(keep: Any, input: Tensor, offset: int) -> Tensor:
    if input.ndim < 2:
        raise RuntimeError(f"{keep.__name__}(): input must have at least 2 dimensions, got {input.ndim}")
    output = contiguous(keep(input._data, offset))
    return record(output, (input,), lambda grad, _: (keep(grad, offset),), reusable=True)


@operation
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    return _triangle(np.tril, input, diagonal)


@operation
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    return _triangle(np.triu, input, diagonal)


@operation
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """A matrix's diagonal, or the matrix that has a vector on its diagonal."""
    if input.ndim not in (1, 2):
        raise RuntimeError(f"diag(): input must have 1 or 2 dimensions, got {input.ndim}")
    return diag_embed(input, diagonal) if input.ndim == 1 else input.diagonal(diagonal).clone()


@operation
def diag_embed(input: Tensor, offset: int = 0) -> Tensor:
    side = input.size(-1) + abs(offset)
    result = input.new_zeros(*input.shape[:-1], side, side)
    diagonal(result, offset, -2, -1).copy_(input)
    return result


@operation
def trace(input: Tensor) -> Tensor:
    if input.ndim != 2:
        raise RuntimeError(f"trace(): input must have 2 dimensions, got {input.ndim}")
    return diagonal(input).sum()


@operation
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    vectors = list(tensors[0] if len(tensors) == 1 and isinstance(tensors[0], list | tuple) else tensors)
    if indexing not in (None, "ij", "xy"):
        raise RuntimeError(f"indexing must be 'ij' or 'xy', got {indexing!r}")
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines = [reshape(vector, -1) for vector in vectors]
    for position, axis in enumerate(axes):
        for _ in range(len(axes) - 1 - axis):
            lines[position] = unsqueeze(lines[position], -1)
    return broadcast_tensors(*lines)
