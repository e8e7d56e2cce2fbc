"""The same elements under another shape or another order of dimensions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, overload

from pagebind_runtime.compute.kernels import dense, native

from .. import dtypes
from ..core import Tensor, wrap
from ..dims import Dims, Sizes, axis_of, broadcast_shapes, named_axes, resized, sizes_of
from ..dtypes import Array
from ..graph import linear_in, link_view, needs_grad, view_of
from ..results import Pieces


def _reshaped(input: Tensor, output: Array) -> Tensor:
    if not needs_grad(input):
        return link_view(wrap(output), input)
    before = input._data.shape
    return view_of(input, output, lambda grad: grad.reshape(before))


def _viewed(x: Array, target: tuple[int, ...]) -> Array | None:
    """None if the strides allow no view of that shape."""
    try:
        if min(target, default=0) >= -1:  # NumPy would read a lower size as -1
            return x.reshape(target) if x.flags.c_contiguous else x.reshape(target, copy=False)
    except ValueError as error:
        if "copy" in str(error):
            return None
    raise RuntimeError(f"shape {list(target)} is invalid for input of size {x.size}")


def reshape(input: Tensor, *sizes: Sizes, shape: Sequence[int] | None = None) -> Tensor:
    """A view if the strides allow one, and otherwise a copy."""
    if (output := native.plainly_reshaped(input._data, sizes)) is not None:
        return _reshaped(input, output)
    x, target = input._data, sizes_of(sizes, shape)
    if (output := _viewed(x, target)) is not None:
        return _reshaped(input, output)
    before = x.shape
    return linear_in(input, dense(x).reshape(target), lambda grad: grad.reshape(before))


def view(
    input: Tensor,
    *sizes: Sizes | dtypes.dtype,
    size: Sequence[int] | None = None,
    dtype: dtypes.dtype | None = None,
) -> Tensor:
    """`reshape` that never copies; or, given a dtype, the same bytes read as that."""
    if (output := native.plainly_reshaped(input._data, sizes)) is not None:
        return _reshaped(input, output)
    if len(sizes) == 1 and isinstance(sizes[0], dtypes.dtype):
        dtype = sizes[0]
    if dtype is not None:
        return wrap(input._data.view(dtype.dtype))._alias(input)
    target = sizes_of(sizes, size)
    if (output := _viewed(input._data, target)) is None:
        raise RuntimeError(
            f"view size {list(target)} is not compatible with the tensor's size {list(input.shape)} and "
            f"stride {list(input.stride())}; use reshape(), or call contiguous() first"
        )
    return _reshaped(input, output)


def alias(input: Tensor) -> Tensor:
    return _reshaped(input, input._data)


def detach(input: Tensor) -> Tensor:
    """The same memory, cut off from the graph."""
    return wrap(input._data)._alias(input)


def detach_(input: Tensor) -> Tensor:
    input._node = input._base = None
    input._requires_grad = False
    return input


def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    shape = input._data.shape
    start, end = axis_of(start_dim, len(shape)), axis_of(end_dim, len(shape)) + 1
    if start >= end:
        raise RuntimeError(f"start_dim {start_dim} cannot come after end_dim {end_dim}")
    return reshape(input, (*shape[:start], math.prod(shape[start:end]), *shape[end:]))


def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    shape, axis = input._data.shape, axis_of(dim, input.ndim)
    known = math.prod(size for size in sizes if size != -1)
    parts = [shape[axis] // max(known, 1) if size == -1 else size for size in sizes]
    if not parts or list(sizes).count(-1) > 1 or math.prod(parts) != shape[axis]:
        raise RuntimeError(
            f"sizes {list(sizes)} do not multiply up to {shape[axis]}, the size of dimension {dim}"
        )
    return reshape(input, resized(shape, axis, *parts))


def squeeze(input: Tensor, dim: Dims = None, *more: int) -> Tensor:
    x = input._data
    axes = named_axes(sizes_of((dim, *more)) if more else dim, x.ndim)
    return _reshaped(input, x.squeeze(tuple([axis for axis in axes if x.shape[axis] == 1])))


def unsqueeze(input: Tensor, dim: int) -> Tensor:
    x = input._data
    shape, axis = x.shape, axis_of(dim, x.ndim + 1)
    return _reshaped(input, x.reshape((*shape[:axis], 1, *shape[axis:])))


def permute(input: Tensor, *order: Sizes, dims: Sequence[int] | None = None) -> Tensor:
    x, axes = input._data, sizes_of(order, dims)
    ndim = x.ndim
    try:
        output = x.transpose(axes)
    except ValueError:
        named = [axis_of(dim, ndim) for dim in axes]
        raise RuntimeError(f"dims must name each of the {ndim} dimensions once, got {named}") from None
    return view_of(
        input, output, lambda grad: grad.permute(sorted(range(ndim), key=lambda place: axes[place] % ndim))
    )


def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    x = input._data
    first, second = axis_of(dim0, x.ndim), axis_of(dim1, x.ndim)
    return view_of(
        input, x.swapaxes(first, second) if x.ndim else x, lambda grad: grad.transpose(first, second)
    )


def t(input: Tensor) -> Tensor:
    if input._data.ndim > 2:
        raise RuntimeError(f"t() expects a tensor with at most 2 dimensions, got {input.ndim}")
    return view_of(input, input._data.T, reverse_dims)


def reverse_dims(input: Tensor) -> Tensor:
    return view_of(input, input._data.T, reverse_dims)


def transpose_matrices(input: Tensor) -> Tensor:
    if input._data.ndim == 1:
        raise RuntimeError("only a matrix or a stack of them can be transposed, got a vector")
    return transpose(input, -2 if input._data.ndim else -1, -1)


def movedim(input: Tensor, source: Sizes, destination: Sizes) -> Tensor:
    ndim = input._data.ndim
    moved, places = ([axis_of(dim, ndim) for dim in sizes_of((dims,))] for dims in (source, destination))
    if len({*moved}) < len(moved) or len({*places}) < len(places) or len(moved) != len(places):
        raise RuntimeError(f"source {moved} and destination {places} must name as many dimensions, each once")
    order = [axis for axis in range(ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return permute(input, order[:ndim])


def _as_it_is(grad: Tensor) -> Tensor:
    """The backward pass itself sums a gradient over the dimensions that were broadcast."""
    return grad


def expand(input: Tensor, *sizes: Sizes, size: Sequence[int] | None = None) -> Tensor:
    """Repeat along dimensions of size 1 without copying; -1 keeps a size."""
    return view_of(input, native.expanded(input._data, sizes_of(sizes, size)), _as_it_is)


def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    shape = broadcast_shapes(*(tensor.shape for tensor in tensors))
    return Pieces([expand(tensor, shape) for tensor in tensors])


def _at_least(tensors: Sequence[Any], *shapes: tuple[int | None, ...]) -> Any:
    """`shapes` has a pattern for each lower rank, in which None stands for one of the tensor's own sizes."""

    def raised(tensor: Tensor) -> Tensor:
        if tensor.ndim >= len(shapes):
            return tensor
        sizes = iter(tensor.shape)
        return tensor.reshape([next(sizes) if size is None else size for size in shapes[tensor.ndim]])

    if len(tensors) == 1 and isinstance(tensors[0], Tensor):
        return raised(tensors[0])
    return tuple(map(raised, tensors[0] if len(tensors) == 1 else tensors))


@overload
def atleast_1d(input: Tensor, /) -> Tensor: ...
@overload
def atleast_1d(*tensors: Any) -> Any: ...
def atleast_1d(*tensors: Any, input: Tensor | None = None) -> Any:
    return _at_least(tensors or [input], (1,))


@overload
def atleast_2d(input: Tensor, /) -> Tensor: ...
@overload
def atleast_2d(*tensors: Any) -> Any: ...
def atleast_2d(*tensors: Any, input: Tensor | None = None) -> Any:
    return _at_least(tensors or [input], (1, 1), (1, None))


def atleast_3d(*tensors: Any) -> Any:
    return _at_least(tensors, (1, 1, 1), (1, None, 1), (None, None, 1))
