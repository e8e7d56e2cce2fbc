"""Extremes, sorting and counting. NaN is larger than every number, and among equals the first comes first."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, overload

import numpy as np

from ..core import Tensor, wrap
from ..dtypes import Array
from ..graph import Gradients, Needs, record
from .arithmetic import maximum, minimum
from .calling import operation
from .operands import Dims, Operand, array_of, axes_of, axis_of, contiguous, pair
from .reductions import drop


class Selection(NamedTuple):
    """Elements chosen along a dimension, and where they were."""

    values: Tensor
    indices: Tensor


def _select(input: Tensor, positions: Array, axis: int, keepdim: bool = True) -> Selection:
    """Take distinct `positions` along `axis`."""
    shape, x = input._data.shape, np.atleast_1d(input._data)
    padded = x.shape
    result_shape = positions.shape if keepdim else positions.shape[:axis] + positions.shape[axis + 1 :]
    indices = wrap(contiguous(positions).reshape(result_shape if shape else ()))

    def backward(grad: Array, _: Needs) -> Gradients:
        result = np.zeros(padded, grad.dtype)
        np.put_along_axis(result, positions, grad.reshape(positions.shape), axis)
        return (result.reshape(shape),)

    values = contiguous(np.take_along_axis(x, positions, axis)).reshape(indices._data.shape)
    return Selection(record(values, (input,), backward, (indices,)), indices)


def _position(find: Callable[..., Any], input: Tensor, dim: int | None, keepdim: bool) -> Array:
    x = input._data
    axis = None if dim is None else axis_of(dim, x.ndim)
    if (x.size if axis is None or not x.ndim else x.shape[axis]) == 0:
        raise IndexError(f"cannot find an extreme along an empty dimension of shape {list(x.shape)}")
    return contiguous(find(x, axis if x.ndim else None, keepdims=keepdim))


@operation
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    return wrap(_position(np.argmax, input, dim, keepdim))


@operation
def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    return wrap(_position(np.argmin, input, dim, keepdim))


def _shared_by_ties(input: Tensor, kept: Array, axes: tuple[int, ...], keepdim: bool) -> Tensor:
    x = input._data

    def backward(grad: Array, _: Needs) -> Gradients:
        chosen = (x == kept) | (np.isnan(x) & np.isnan(kept))
        return (chosen * (grad.reshape(kept.shape) / chosen.sum(axes, grad.dtype, keepdims=True)),)

    return record(drop(kept, axes, keepdim), (input,), backward, (input,), True)


@operation
def amax(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
    axes = axes_of(dim, input.ndim)
    return _shared_by_ties(input, np.asarray(input._data.max(axes, keepdims=True)), axes, keepdim)


@operation
def amin(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
    axes = axes_of(dim, input.ndim)
    return _shared_by_ties(input, np.asarray(input._data.min(axes, keepdims=True)), axes, keepdim)


def _along(find: Callable[..., Any], input: Tensor, dim: int, keepdim: bool) -> Selection:
    return _select(input, np.atleast_1d(_position(find, input, dim, True)), axis_of(dim, input.ndim), keepdim)


@overload
def max(input: Tensor, other: Tensor = ...) -> Tensor: ...
@overload
def max(input: Tensor, dim: int, keepdim: bool = ...) -> Selection: ...
@operation  # type: ignore[misc]
def max(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Any = None) -> Tensor | Selection:
    """The largest element; along `dim`, the largest ones with their indices; with a tensor, the larger of each."""
    if other is not None or isinstance(dim, Tensor | np.ndarray):
        return maximum(input, dim if other is None else other)
    return amax(input) if dim is None else _along(np.argmax, input, dim, keepdim)


@overload
def min(input: Tensor, other: Tensor = ...) -> Tensor: ...
@overload
def min(input: Tensor, dim: int, keepdim: bool = ...) -> Selection: ...
@operation  # type: ignore[misc]
def min(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Any = None) -> Tensor | Selection:
    """The counterpart of `max`."""
    if other is not None or isinstance(dim, Tensor | np.ndarray):
        return minimum(input, dim if other is None else other)
    return amin(input) if dim is None else _along(np.argmin, input, dim, keepdim)


def _order(x: Array, axis: int, descending: bool) -> Array:
    if not descending:
        return x.argsort(axis, kind="stable")
    return np.asarray(x.shape[axis] - 1 - np.flip(np.flip(x, axis).argsort(axis, kind="stable"), axis))


@operation
def sort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Selection:
    axis = axis_of(dim, input.ndim)
    return _select(input, _order(np.atleast_1d(input._data), axis, descending), axis)


@operation
def argsort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Tensor:
    return sort(input, dim, descending).indices


@operation
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Selection:
    x, axis = np.atleast_1d(input._data), axis_of(dim, input.ndim)
    size = x.shape[axis]
    if not 0 <= k <= size:
        raise RuntimeError(f"k must be between 0 and the dimension's size {size}, got {k}")
    if not 0 < 16 * k < size:
        return _select(input, _order(x, axis, largest).take(np.arange(k), axis), axis)
    # A few out of many, as in sampling from a vocabulary: sort only those.
    wanted = np.arange(size - k, size) if largest else np.arange(k)
    few = np.sort(x.argpartition(size - k if largest else k - 1, axis).take(wanted, axis), axis)
    order = _order(np.take_along_axis(x, few, axis), axis, largest)
    return _select(input, np.take_along_axis(few, order, axis), axis)


@operation
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Selection:
    x, axis = np.atleast_1d(input._data), axis_of(dim, input.ndim)
    if not 1 <= k <= x.shape[axis]:
        raise RuntimeError(f"k must be between 1 and the dimension's size {x.shape[axis]}, got {k}")
    return _select(input, _order(x, axis, False).take([k - 1], axis), axis, keepdim)


def _middle(x: Array, axis: int) -> Array:
    middle = _order(x, axis, False).take([(x.shape[axis] - 1) // 2], axis)
    missing = np.isnan(x)
    return np.where(missing.any(axis, keepdims=True), missing.argmax(axis, keepdims=True), middle)


@overload
def median(input: Tensor) -> Tensor: ...
@overload
def median(input: Tensor, dim: int, keepdim: bool = ...) -> Selection: ...
@operation
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | Selection:
    """The lower of the two middle elements, when their number is even."""
    x = input._data
    if dim is None:
        value = x.ravel()[_middle(x.ravel(), 0)].reshape((1,) * x.ndim)
        return _shared_by_ties(input, value, tuple(range(x.ndim)), False)
    axis = axis_of(dim, x.ndim)
    return _select(input, _middle(np.atleast_1d(x), axis), axis, keepdim)


@operation
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    x = input._data
    values, inverse, counts = np.unique(x, False, True, True, dim, equal_nan=False)
    results = [wrap(contiguous(values))]
    if return_inverse:
        results.append(wrap(inverse.reshape(x.shape if dim is None else -1)))
    if return_counts:
        results.append(wrap(counts))
    return tuple(results) if len(results) > 1 else results[0]


@operation
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    if weights is None:
        return wrap(np.bincount(input._data, minlength=minlength))
    amounts = array_of(weights)
    totals = np.bincount(input._data, amounts, minlength)
    return wrap(totals.astype(np.float32) if amounts.dtype == np.float32 else totals)


@operation
def searchsorted(
    sorted_sequence: Tensor, input: Operand, *, right: bool = False, side: str = "left"
) -> Tensor:
    rows, values = pair(sorted_sequence, input)
    end: Any = "right" if right else side
    if rows.ndim == 1:
        return wrap(contiguous(rows.searchsorted(values, end)))
    if rows.shape[:-1] != np.shape(values)[:-1]:
        raise RuntimeError(f"all dimensions but the last must match, got {rows.shape} and {np.shape(values)}")
    result = np.empty(values.shape, np.int64)
    for index in np.ndindex(rows.shape[:-1]):
        result[index] = rows[index].searchsorted(values[index], end)
    return wrap(result)


@operation
def bucketize(input: Tensor, boundaries: Tensor, *, right: bool = False) -> Tensor:
    return searchsorted(boundaries, input, right=right)
