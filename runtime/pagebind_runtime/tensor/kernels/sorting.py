"""Sorting, and what follows from it. NaN is larger than every number, and among equals the first comes first."""

from __future__ import annotations

from typing import overload

import numpy as np

from pagebind_runtime.compute.kernels import dense, empty, load_own

from ..core import Tensor, wrap
from ..dims import axis_of, resized
from ..dtypes import Array
from ..promotion import INT64
from ..results import Selection
from .extremes import selected, shared_by_ties
from .lines import is_real, lines_of

_kernels = load_own("sort")
_LONGEST = 2**32 - 1  # the kernel keeps places in 32 bits


def _first(x: Array, dim: int, count: int | None, descending: bool) -> tuple[Array, Array]:
    """The first `count` along `dim` in order, or all, with their places."""
    axis = axis_of(dim, x.ndim)
    if not x.ndim:
        return x.copy(), np.zeros((), INT64)
    is_last = axis == x.ndim - 1
    rows = dense(x if is_last else x.swapaxes(axis, -1))
    length = rows.shape[-1]
    shape = (*rows.shape[:-1], length if count is None else count)
    if is_real(x) and length <= _LONGEST:
        values, places = empty(shape, x.dtype), empty(shape, INT64)
        if values.size:
            _kernels.sort_rows(
                x.size // length, length + 8 * shape[-1], rows, values, places, length, shape[-1], descending
            )
    elif x.dtype.kind == "c":
        raise RuntimeError("complex numbers have no order")
    else:
        order = (
            length - 1 - rows[..., ::-1].argsort(-1, "stable")[..., ::-1]
            if descending
            else rows.argsort(-1, "stable")
        )
        places = dense(order[..., : shape[-1]])
        values = np.take_along_axis(rows, places, -1)
    return (
        (values, places) if is_last else (dense(values.swapaxes(axis, -1)), dense(places.swapaxes(axis, -1)))
    )


def sort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False) -> Selection:
    return selected(input, *_first(input._data, dim, None, descending), dim)


def argsort(input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Tensor:
    return wrap(_first(input._data, dim, None, descending)[1])


def _length(input: Tensor, dim: int) -> int:
    shape = input._data.shape
    axis = axis_of(dim, len(shape))
    return shape[axis] if shape else 1


def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Selection:
    if not 0 <= k <= _length(input, dim):
        raise RuntimeError(f"k must be between 0 and the dimension's size {_length(input, dim)}, got {k}")
    return selected(input, *_first(input._data, dim, k, largest), dim)


def _ranked(
    input: Tensor, dim: int, keepdim: bool, values: Array, places: Array, ranks: Array | int
) -> Selection:
    """From each sorted line, the element at its rank."""
    axis, shape = axis_of(dim, input.ndim), input._data.shape
    if not _length(input, dim):
        raise IndexError(f"dimension {dim} of shape {list(shape)} is empty")
    if shape:
        at = np.broadcast_to(ranks, resized(shape, axis, 1))
        result = resized(shape, axis, *[1] * keepdim)
        values, places = (
            dense(np.take_along_axis(part, at, axis)).reshape(result) for part in (values, places)
        )
    return selected(input, values, places, dim)


def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Selection:
    if not 1 <= k <= _length(input, dim):
        raise RuntimeError(f"k must be between 1 and the dimension's size {_length(input, dim)}, got {k}")
    return _ranked(input, dim, keepdim, *_first(input._data, dim, k, False), k - 1)


def _middle(input: Tensor, dim: int | None, keepdim: bool, skips_nan: bool) -> Tensor | Selection:
    if dim is None:
        if not input.numel():
            return (
                input.sum().to(input.dtype) * float("nan")
                if input.is_floating_point()
                else input.new_zeros(())
            )
        value = _middle(input.detach().reshape(-1), 0, False, skips_nan)[0]
        return shared_by_ties(input, value._data, lines_of(input._data.shape, None, False))
    values, places = _first(input._data, dim, None, False)
    present = np.sum(np.atleast_1d(values == values), axis_of(dim, input.ndim), keepdims=True)
    middle = np.maximum(present - 1, 0) // 2
    return _ranked(
        input,
        dim,
        keepdim,
        values,
        places,
        middle if skips_nan else np.where(present < _length(input, dim), present, middle),
    )


@overload
def median(input: Tensor) -> Tensor: ...
@overload
def median(input: Tensor, dim: int, keepdim: bool = ...) -> Selection: ...
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | Selection:
    """The lower of the two middle elements, when their number is even."""
    return _middle(input, dim, keepdim, False)


@overload
def nanmedian(input: Tensor) -> Tensor: ...
@overload
def nanmedian(input: Tensor, dim: int, keepdim: bool = ...) -> Selection: ...
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | Selection:
    return _middle(input, dim, keepdim, True)


def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Selection:
    """The smallest of the commonest values, and where it last is."""
    values, places = _first(input._data, dim, None, False)
    axis = axis_of(dim, input.ndim)
    rows = np.moveaxis(np.atleast_1d(values), axis, -1)
    steps, is_new = np.arange(rows.shape[-1]), np.ones(rows.shape, bool)
    is_new[..., 1:] = rows[..., 1:] != rows[..., :-1]
    runs = steps - np.maximum.accumulate(np.where(is_new, steps, 0), -1)
    ranks = np.moveaxis(runs.argmax(-1, keepdims=True), -1, axis) if rows.shape[-1] else 0
    return _ranked(input, dim, keepdim, values, places, ranks)
