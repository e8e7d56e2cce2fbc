"""Stacking, repeating, turning and padding."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

from ..core import Tensor
from ..devices import contiguous_format
from ..dims import Sizes, axis_of, sizes_of
from ..passes import sum_to_shape
from ..promotion import Number
from ..table import ops


def hstack(tensors: Sequence[Tensor]) -> Tensor:
    parts = ops.atleast_1d(tensors)
    return ops.cat(parts, 0 if not parts or parts[0].ndim == 1 else 1)


def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    return ops.cat(
        [tensor if tensor.ndim > 1 else tensor.reshape(tensor.numel(), 1) for tensor in tensors], 1
    )


def tile(input: Tensor, *sizes: Sizes, dims: Sequence[int] | None = None) -> Tensor:
    counts = sizes_of(sizes, dims)
    return input.repeat((1,) * (input.ndim - len(counts)) + counts)


def repeat_interleave(
    input: Tensor,
    repeats: int | Tensor | None = None,
    dim: int | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    """With `input` alone, it holds the counts, and the result has each position that many times."""
    if repeats is None:
        input, repeats = ops.arange(len(input), dtype=input.dtype), input
    source = input.flatten() if dim is None else input
    axis = axis_of(dim or 0, source.ndim)
    if isinstance(repeats, int):
        counts = [repeats if place == axis + 1 else -1 for place in range(source.ndim + 1)]
        if repeats < 0:
            raise RuntimeError(f"repeats must not be negative, got {repeats}")
        result = (
            source.unsqueeze(axis + 1)
            .expand(counts)
            .clone(memory_format=contiguous_format)
            .flatten(axis, axis + 1)
        )
    else:
        result = source.index_select(
            axis,
            ops.from_numpy(
                ops.arange(source.size(axis), device="cpu").numpy().repeat(ops.as_tensor(repeats).numpy())
            ),
        )
    if output_size not in (None, result.size(axis)):
        raise RuntimeError(f"output_size is {output_size}, but the repeats add up to {result.size(axis)}")
    return result


def roll(input: Tensor, shifts: Sizes, dims: Sizes | None = None) -> Tensor:
    steps, axes = sizes_of((shifts,)), () if dims is None else sizes_of((dims,))
    if not axes and len(steps) == 1:
        return roll(input.reshape(-1), steps, 0).reshape(input.shape)
    if len(steps) != len(axes):
        raise RuntimeError(f"shifts {list(steps)} and dims {list(axes)} must be as many")
    for step, axis in zip(steps, axes, strict=True):
        size = input.size(axis)
        input = ops.cat(input.split([size - step % (size or 1), step % (size or 1)], axis)[::-1], axis)
    return input


def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    if len({axis_of(dim, input.ndim) for dim in dims}) != 2 or len(dims) != 2:
        raise RuntimeError(f"dims must name two different dimensions, got {list(dims)}")
    turned = input.flip([(), (dims[1],), dims, (dims[0],)][k % 4])
    return turned.transpose(*dims) if k % 2 else turned


def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    vectors = list(tensors[0] if len(tensors) == 1 and isinstance(tensors[0], list | tuple) else tensors)
    if indexing not in (None, "ij", "xy"):
        raise RuntimeError(f"indexing must be 'ij' or 'xy', got {indexing!r}")
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines = [
        vector.reshape(vector.numel(), *[1] * (len(axes) - 1 - axis))
        for vector, axis in zip(vectors, axes, strict=True)
    ]
    return ops.broadcast_tensors(*lines)


def cartesian_prod(*tensors: Tensor) -> Tensor:
    return tensors[0] if len(tensors) == 1 else ops.stack([grid.flatten() for grid in meshgrid(*tensors)], 1)


def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    if input.ndim != 1 or r < 0:
        raise RuntimeError(
            f"combinations(): expected a vector and r >= 0, got the shape {list(input.shape)} and {r}"
        )
    chosen = list(
        (itertools.combinations_with_replacement if with_replacement else itertools.combinations)(
            range(len(input)), r
        )
    )
    return input[ops.tensor(chosen, dtype=int).reshape(len(chosen), r)] if r else input[:0].clone()


def kron(input: Tensor, other: Tensor) -> Tensor:
    rank = max(input.ndim, other.ndim)
    first, second = ((1,) * (rank - tensor.ndim) + tensor.shape for tensor in (input, other))
    outer = input.reshape([extent for size in first for extent in (size, 1)])
    inner = other.reshape([extent for size in second for extent in (1, size)])
    return (outer * inner).reshape([a * b for a, b in zip(first, second, strict=True)])


def block_diag(*tensors: Tensor) -> Tensor:
    blocks = ops.atleast_2d(tensors)
    if not blocks:
        return ops.empty(1, 0)
    ends = list(itertools.accumulate(block.shape[1] for block in blocks))
    return ops.cat(
        [
            constant_pad_nd(block, (end - block.shape[1], ends[-1] - end))
            for block, end in zip(blocks, ends, strict=True)
        ]
    )


def constant_pad_nd(input: Tensor, pad: Sequence[int], value: Number = 0) -> Tensor:
    """`pad` has an amount before and one after for each dimension, from the last. A negative one cuts."""
    if len(pad) % 2 or len(pad) > 2 * input.ndim:
        raise RuntimeError(
            f"pad must have two amounts for each of at most {input.ndim} dimensions, got {list(pad)}"
        )
    shape, inside = list(input.shape), [slice(None)] * input.ndim
    for axis, before, after in zip(range(-1, -input.ndim - 1, -1), pad[::2], pad[1::2], strict=False):
        shape[axis] += before + after
        input = input.narrow(axis, max(-before, 0), input.size(axis) + min(before, 0) + min(after, 0))
        inside[axis] = slice(max(before, 0), max(before, 0) + input.size(axis))
    if math.prod(shape) >= 2**62:
        raise RuntimeError(f"padding by {list(pad)} gives a tensor that is too large: {shape}")
    result = input.new_full(shape, value)
    result[tuple(inside)] = input
    return result


def sum_to_size(input: Tensor, *sizes: Sizes, size: Sequence[int] | None = None) -> Tensor:
    """Undoes broadcasting from that size."""
    shape = sizes_of(sizes, size)
    if not shape:
        return input.sum()
    return input if shape == input.shape else sum_to_shape(input, shape)
