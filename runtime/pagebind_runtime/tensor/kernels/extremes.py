"""The largest and the smallest along dimensions. NaN wins, and among equals the first does."""

from __future__ import annotations

from typing import Any, overload

import numpy as np

from pagebind_runtime.compute.kernels import empty, load_own

from ..core import Needs, Tensor, wrap
from ..dims import Dims, axis_of
from ..dtypes import Array
from ..graph import TensorGradients, derive, needs_grad
from ..promotion import INT64
from ..results import Selection
from ..table import ops
from .lines import Lines, is_real, lines_of, shaped

_kernels = load_own("reduce")


def _search(x: Array, lines: Lines, largest: bool, with_places: bool) -> tuple[Array, Any]:
    if lines.length == 0:
        kind = IndexError if len(lines.axes) < x.ndim or with_places else RuntimeError
        raise kind(f"cannot find an extreme along an empty dimension of shape {list(x.shape)}")
    if is_real(x):
        values, places = empty(lines.shape, x.dtype), empty(lines.shape, INT64) if with_places else None
        _kernels.extreme(
            1, x.size, lines.dense(x), values, places, lines.outer, lines.length, lines.inner, largest
        )
        return values, places
    if x.dtype.kind == "c":
        raise RuntimeError("complex numbers have no order")
    block = lines.dense(x).reshape(lines.outer, lines.length, lines.inner)
    values = shaped(block.max(1) if largest else block.min(1), lines)
    return values, shaped(block.argmax(1) if largest else block.argmin(1), lines) if with_places else None


def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    return wrap(_search(input._data, lines_of(input._data.shape, dim, keepdim), True, True)[1])


def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    return wrap(_search(input._data, lines_of(input._data.shape, dim, keepdim), False, True)[1])


def shared_by_ties(input: Tensor, output: Array, lines: Lines) -> Tensor:
    """`output` holds one of the values of each line, whose gradient goes in equal parts to all that have it."""

    def backward(grad: Tensor, _: Needs, result: Tensor) -> TensorGradients:
        value = lines.spread(result.detach())
        chosen = (input == value) | (input.isnan() & value.isnan())
        return (chosen * (lines.spread(grad) / chosen.sum(lines.axes, True)),)

    return derive(output, (input,), backward, (input,), True)


def amax(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
    lines = lines_of(input._data.shape, dim, keepdim)
    return shared_by_ties(input, _search(input._data, lines, True, False)[0], lines)


def amin(input: Tensor, dim: Dims = (), keepdim: bool = False) -> Tensor:
    lines = lines_of(input._data.shape, dim, keepdim)
    return shared_by_ties(input, _search(input._data, lines, False, False)[0], lines)


def selected(input: Tensor, values: Array, places: Array, dim: int) -> Selection:
    """`values` are those of `input` at `places` along `dim`, which they may have lost."""
    indices = wrap(places)
    if not needs_grad(input):
        return Selection(wrap(values), indices)
    shape, axis = input._data.shape, axis_of(dim, input._data.ndim)

    def backward(grad: Tensor, _: Needs) -> TensorGradients:
        index, source = (part.unsqueeze(axis) if part.ndim < len(shape) else part for part in (indices, grad))
        return (grad.new_zeros(shape).scatter_add_(axis, index, source),)

    return Selection(derive(values, (input,), backward, (indices,)), indices)


def _extreme(largest: bool, input: Tensor, dim: Any, keepdim: bool, other: Any) -> Tensor | Selection:
    if other is not None or isinstance(dim, Tensor):
        return (ops.maximum if largest else ops.minimum)(input, dim if other is None else other)
    if dim is None:
        return (amax if largest else amin)(input, None)
    lines = lines_of(input._data.shape, axis_of(dim, input._data.ndim), keepdim)
    return selected(input, *_search(input._data, lines, largest, True), dim)


@overload
def max(input: Tensor, other: Tensor = ...) -> Tensor: ...
@overload
def max(input: Tensor, dim: int, keepdim: bool = ...) -> Selection: ...
def max(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Any = None) -> Tensor | Selection:  # type: ignore[misc]
    """The largest element; along `dim`, the largest ones with their indices; with a tensor, the larger of each."""
    return _extreme(True, input, dim, keepdim, other)


@overload
def min(input: Tensor, other: Tensor = ...) -> Tensor: ...
@overload
def min(input: Tensor, dim: int, keepdim: bool = ...) -> Selection: ...
def min(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Any = None) -> Tensor | Selection:  # type: ignore[misc]
    """The counterpart of `max`."""
    return _extreme(False, input, dim, keepdim, other)


def _running(largest: bool, input: Tensor, dim: int) -> Selection:
    x, axis = np.atleast_1d(input._data), axis_of(dim, input.ndim)
    values = (np.maximum if largest else np.minimum).accumulate(x, axis)
    steps = np.arange(x.shape[axis]).reshape(-1, *[1] * (x.ndim - 1 - axis))
    places = np.maximum.accumulate(np.where((x == values) | (x != x), steps, 0), axis)
    values, places = (np.ascontiguousarray(part).reshape(input.shape) for part in (values, places))
    return selected(input, values, places, dim)


def cummax(input: Tensor, dim: int) -> Selection:
    """The largest so far, and where it last was."""
    return _running(True, input, dim)


def cummin(input: Tensor, dim: int) -> Selection:
    return _running(False, input, dim)
