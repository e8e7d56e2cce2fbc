"""Views: the same memory under another shape."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, overload

import numpy as np

from .. import dtypes
from ..core import Size, Tensor, wrap
from ..dtypes import Array
from ..graph import Gradients, Needs, link_view, record
from ..region import Region
from .calling import operation
from .operands import Dims, Sizes, axis_of, named_axes, sizes_of


def record_view(output: Array, input: Tensor, restore: Callable[[Array], Array]) -> Tensor:
    return link_view(record(output, (input,), lambda grad, _: (restore(grad),), reusable=True), input)


@overload
def size(input: Tensor) -> Size: ...
@overload
def size(input: Tensor, dim: int) -> int: ...
def size(input: Tensor, dim: int | None = None) -> Size | int:
    shape = input._data.shape
    if dim is None:
        return Size(shape)
    if not shape:
        raise IndexError(f"dimension {dim} was asked of a tensor with no dimensions")
    return int(shape[axis_of(dim, len(shape))])


def dim(input: Tensor) -> int:
    return input._data.ndim


@operation
def numel(input: Tensor) -> int:
    return input._data.size


def stride(input: Tensor, dim: int | None = None) -> Any:
    strides = tuple(step // input._data.itemsize for step in input._data.strides)
    return strides if dim is None else strides[axis_of(dim, len(strides))]


def is_contiguous(input: Tensor) -> bool:
    return input._data.flags.c_contiguous


@operation
def reshape(input: Tensor, *sizes: Sizes, shape: Sequence[int] | None = None) -> Tensor:
    """A view if the strides allow one, and otherwise a copy."""
    x, target = input._data, sizes_of(sizes, shape)
    before = x.shape
    try:
        if min(target, default=0) < -1:  # NumPy would read it as -1
            raise ValueError
        output = x.reshape(target)
    except ValueError:
        raise RuntimeError(f"shape {list(target)} is invalid for input of size {x.size}") from None
    result = record(output, (input,), lambda grad, _: (grad.reshape(before),), reusable=True)
    return link_view(result, input) if x.flags.c_contiguous or np.may_share_memory(output, x) else result


def view(input: Tensor, *sizes: Sizes | dtypes.dtype, size: Sequence[int] | None = None) -> Tensor:
    """`reshape` that never copies; or, given a dtype, the same bytes read as that."""
    if len(sizes) == 1 and isinstance(sizes[0], dtypes.dtype):
        return wrap(input._data.view(sizes[0].dtype))._alias(input)
    result = reshape(input, sizes_of(sizes, size))
    if result._writes is None:
        raise RuntimeError(
            f"view size {list(result.shape)} is not compatible with the tensor's size {list(input.shape)} and "
            f"stride {list(stride(input))}; use reshape(), or call contiguous() first"
        )
    return result


def view_as(input: Tensor, other: Tensor) -> Tensor:
    return view(input, other.shape)


def reshape_as(input: Tensor, other: Tensor) -> Tensor:
    return reshape(input, other.shape)


@operation
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    shape = input._data.shape
    start, end = axis_of(start_dim, len(shape)), axis_of(end_dim, len(shape)) + 1
    if start >= end:
        raise RuntimeError(f"start_dim {start_dim} cannot come after end_dim {end_dim}")
    return reshape(input, (*shape[:start], math.prod(shape[start:end]), *shape[end:]))


@operation
def ravel(input: Tensor) -> Tensor:
    return flatten(input.contiguous())


@operation
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    shape, axis = input._data.shape, axis_of(dim, input.ndim)
    known = math.prod(size for size in sizes if size != -1)
    parts = [shape[axis] // max(known, 1) if size == -1 else size for size in sizes]
    if not parts or list(sizes).count(-1) > 1 or math.prod(parts) != shape[axis]:
        raise RuntimeError(
            f"sizes {list(sizes)} do not multiply up to {shape[axis]}, the size of dimension {dim}"
        )
    return reshape(input, (*shape[:axis], *parts, *shape[axis + 1 :]))


@operation
def squeeze(input: Tensor, dim: Dims = None, *more: int) -> Tensor:
    shape = input._data.shape
    axes = named_axes(sizes_of((dim, *more)) if more else dim, len(shape))
    return reshape(input, [size for axis, size in enumerate(shape) if size != 1 or axis not in axes])


@operation
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    shape = input._data.shape
    axis = axis_of(dim, len(shape) + 1)
    return reshape(input, (*shape[:axis], 1, *shape[axis:]))


@operation
def permute(input: Tensor, *order: Sizes, dims: Sequence[int] | None = None) -> Tensor:
    axes = [axis_of(dim, input.ndim) for dim in sizes_of(order, dims)]
    if sorted(axes) != list(range(input.ndim)):
        raise RuntimeError(f"dims must name each of the {input.ndim} dimensions once, got {axes}")
    return record_view(input._data.transpose(axes), input, lambda grad: grad.transpose(np.argsort(axes)))


@operation
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    x = input._data
    first, second = axis_of(dim0, x.ndim), axis_of(dim1, x.ndim)
    if not x.ndim:
        return reshape(input, ())
    return record_view(x.swapaxes(first, second), input, lambda grad: grad.swapaxes(first, second))


@operation
def t(input: Tensor) -> Tensor:
    if input.ndim > 2:
        raise RuntimeError(f"t() expects a tensor with at most 2 dimensions, got {input.ndim}")
    return reverse_dims(input)


def reverse_dims(input: Tensor) -> Tensor:
    return record_view(input._data.T, input, np.transpose)


@operation
def movedim(input: Tensor, source: Sizes, destination: Sizes) -> Tensor:
    output = np.moveaxis(input._data, source, destination)
    return record_view(output, input, lambda grad: np.moveaxis(grad, destination, source))


@operation
def expand(input: Tensor, *sizes: Sizes, size: Sequence[int] | None = None) -> Tensor:
    """Repeat along dimensions of size 1 without copying; -1 keeps a size."""
    x, asked = input._data, sizes_of(sizes, size)
    new = len(asked) - x.ndim
    shape = [
        x.shape[axis - new] if size == -1 and axis >= new >= 0 else size for axis, size in enumerate(asked)
    ]
    try:
        output = x.reshape(shape) if math.prod(shape) == x.size and tuple(shape[new:]) == x.shape else None
        output = np.broadcast_to(x, shape) if output is None else output
    except ValueError:
        raise RuntimeError(f"a tensor of size {list(x.shape)} cannot be expanded to {list(asked)}") from None
    return record_view(output, input, lambda grad: grad)


def expand_as(input: Tensor, other: Tensor) -> Tensor:
    return expand(input, other.shape)


@operation
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    shape = broadcast_shapes(*(tensor.shape for tensor in tensors))
    return tuple(expand(tensor, shape) for tensor in tensors)


def broadcast_shapes(*shapes: Sizes) -> Size:
    try:
        return Size(np.broadcast_shapes(*shapes))
    except ValueError:
        raise RuntimeError(f"shapes {shapes} cannot be broadcast together") from None


@operation
def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    extent = size(input, dim)
    if not -extent <= start <= extent:
        raise IndexError(f"start must be in [{-extent}, {extent}], got {start}")
    first = start + extent if start < 0 else start
    if not 0 <= length <= extent - first:
        raise RuntimeError(f"start ({start}) + length ({length}) exceeds the dimension's size ({extent})")
    return input[(slice(None),) * axis_of(dim, input.ndim) + (slice(first, first + length),)]


@operation
def select(input: Tensor, dim: int, index: int) -> Tensor:
    return input[(slice(None),) * axis_of(dim, input.ndim) + (index,)]


def _strided_view(input: Tensor, take: Callable[[Array], Array]) -> Tensor:
    """For views that have no simple inverse: `take` is repeated on a dense array to place the gradient."""
    shape = input._data.shape

    def backward(grad: Array, _: Needs) -> Gradients:
        dense = np.empty(shape, grad.dtype)
        return (Region(dense, take(dense)).embed(grad) if grad.size else np.zeros_like(dense),)

    return link_view(record(take(input._data), (input,), backward, reusable=True), input)


@operation
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    def take(array: Array) -> Array:
        result = array.diagonal(offset, dim1, dim2)
        result.flags.writeable = array.flags.writeable
        return result

    return _strided_view(input, take)


def unfold(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """Windows of `size` elements, `step` apart, along a new last dimension."""
    axis = axis_of(dimension, input.ndim)
    if step < 1 or not 0 <= size <= input.size(axis):
        raise RuntimeError(
            f"size must be at most {input.size(axis)} and step positive, got {size} and {step}"
        )

    def take(array: Array) -> Array:
        windows = np.lib.stride_tricks.sliding_window_view(array, size, axis, writeable=array.flags.writeable)
        return windows[(slice(None),) * axis + (slice(None, None, step),)]

    return _strided_view(input, take)


@operation
def atleast_1d(input: Tensor) -> Tensor:
    return input if input.ndim else reshape(input, 1)


@operation
def atleast_2d(input: Tensor) -> Tensor:
    return input if input.ndim > 1 else reshape(input, 1, input.numel())
