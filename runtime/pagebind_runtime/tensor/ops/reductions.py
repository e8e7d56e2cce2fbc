"""Sums, products, moments, norms and their running forms."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..core import Tensor
from ..dtypes import Array, DTypeLike, NumpyDType, to_numpy
from ..graph import Gradients, Needs, record
from ..sums import Axes, count_of, total
from .calling import operation
from .operands import INT64, Dims, Operand, axes_of, axis_of, contiguous, floating

_FLOAT64 = np.dtype(np.float64)
_SMALLEST_SAFE = 1e-30


def _everywhere(value: Array, shape: tuple[int, ...]) -> Array:
    """A quicker `broadcast_to` for one element. It is read-only because bytes are."""
    return np.ndarray(shape, value.dtype, value.tobytes(), 0, (0,) * len(shape))


def spread(grad: Array, axes: Axes, shape: tuple[int, ...]) -> Array:
    """A reduced array repeated over `axes` to `shape`, as a view."""
    if len(axes) == len(shape):
        return _everywhere(grad, shape)
    return np.broadcast_to(
        grad.reshape([1 if axis in axes else size for axis, size in enumerate(shape)]), shape
    )


def drop(kept: Array, axes: Axes, keepdim: bool) -> Array:
    """The result of a reduction that was computed with its dimensions kept."""
    return contiguous(kept if keepdim else np.squeeze(kept, axes))


def _sum_type(input: Tensor, dtype: DTypeLike | None) -> NumpyDType:
    if dtype is not None:
        return to_numpy(dtype)
    return input._data.dtype if input._data.dtype.kind == "f" else INT64


def _accumulated(input: Tensor, dtype: DTypeLike | None) -> Array:
    return input._data.astype(_sum_type(input, dtype), copy=False)


def _real(input: Tensor, dtype: DTypeLike | None, name: str) -> Array:
    x = input._data if dtype is None else input._data.astype(to_numpy(dtype), copy=False)
    if x.dtype.kind != "f":
        raise RuntimeError(f"{name}(): expected a floating point tensor, got {x.dtype}; call float() first")
    return x


@operation
def sum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DTypeLike | None = None) -> Tensor:
    # NumPy widens integers a block at a time, so they need no copy.
    x, kind = input._data if dtype is None else _accumulated(input, dtype), _sum_type(input, dtype)
    shape = x.shape
    if dim is None and not keepdim and x.flags.c_contiguous:  # how most losses end
        output = np.add.reduce(x, None, kind)
        return record(output, (input,), lambda grad, _: (_everywhere(grad, shape),), reusable=True)
    axes = axes_of(dim, x.ndim)
    output = drop(total(x, axes, kind), axes, keepdim)
    return record(output, (input,), lambda grad, _: (spread(grad, axes, shape),), reusable=True)


@operation
def nansum(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return sum(input.masked_fill(np.isnan(input._data), 0), dim, keepdim)


@operation
def nanmean(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return nansum(input, dim, keepdim) / sum(~input.isnan(), dim, keepdim)


@operation
def mean(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DTypeLike | None = None) -> Tensor:
    x = _real(input, dtype, "mean")
    axes, shape = axes_of(dim, x.ndim), x.shape
    count = count_of(x, axes)
    wide = x.astype(np.float32) if x.itemsize < 4 else x  # the sum of float16 overflows long before the mean
    output = drop(np.asarray(total(wide, axes) / count, x.dtype), axes, keepdim)
    return record(
        output, (input,), lambda grad, _: (spread(np.asarray(grad / count), axes, shape),), reusable=True
    )


@operation
def prod(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: DTypeLike | None = None
) -> Tensor:
    x = _accumulated(input, dtype)
    axes = axes_of(dim, x.ndim)

    def backward(grad: Array, _: Needs) -> Gradients:
        zero = x == 0
        safe = np.where(zero, 1, x)
        others = np.where(zero.sum(axes, keepdims=True) > zero, 0, safe.prod(axes, keepdims=True) / safe)
        return (spread(grad, axes, x.shape) * others,)

    return record(contiguous(x.prod(axes, x.dtype, keepdims=keepdim)), (input,), backward, (input,))


def _deviation(input: Tensor, dim: Any, unbiased: Any, keepdim: bool, correction: Any, root: bool) -> Tensor:
    if isinstance(dim, bool):  # var(input, unbiased)
        dim, unbiased = None, dim
    x = _real(input, None, "std" if root else "var")
    axes = axes_of(dim, x.ndim)
    count = count_of(x, axes)
    freedom = max(0, count - (correction if correction is not None else unbiased is None or bool(unbiased)))
    centre = total(x, axes, _FLOAT64) / count  # so that a constant's is exact
    for kind in dict.fromkeys((np.promote_types(x.dtype, np.float32), _FLOAT64)):
        centred = x - centre.astype(kind)
        variance = total(np.asarray(centred * centred), axes) / freedom
        if np.all((variance > _SMALLEST_SAFE) & (variance < np.inf)):  # or the squares need more range
            break
    kept = np.asarray(np.sqrt(variance) if root else variance)

    def backward(grad: Array, _: Needs) -> Gradients:
        scale = grad.reshape(kept.shape)
        return (centred * ((np.where(kept == 0, 0, scale / kept) if root else 2 * scale) / freedom),)

    return record(drop(kept.astype(x.dtype), axes, keepdim), (input,), backward, (input,), root)


@operation
def var(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    return _deviation(input, dim, unbiased, keepdim, correction, root=False)


@operation
def std(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    return _deviation(input, dim, unbiased, keepdim, correction, root=True)


@operation
def var_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    return var(input, dim, unbiased, keepdim, correction=correction), _centre(input, dim, keepdim)


@operation
def std_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    return std(input, dim, unbiased, keepdim, correction=correction), _centre(input, dim, keepdim)


def _centre(input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    return mean(input, None if isinstance(dim, bool) else dim, keepdim)


def _norm(x: Array, p: float, axes: Axes) -> Any:
    if p == 2:
        return np.sqrt(total(np.asarray(x * x), axes))
    if p == 0:
        return total(np.asarray(x != 0, x.dtype), axes)
    if math.isinf(p):
        return (np.maximum if p > 0 else np.minimum).reduce(np.abs(x), axes, keepdims=True)
    return total(np.asarray(np.abs(x) ** p), axes) ** (1 / p)


@operation
def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """The p-norm of the elements along `dim`. Its gradient at zero is zero."""
    if isinstance(p, str) and p not in ("fro", "inf", "-inf"):
        raise RuntimeError(f"p must be a number or 'fro', got {p!r}")
    order = 2.0 if p is None or p == "fro" else float(p)
    x = _real(input, dtype, "norm")
    axes = axes_of(dim, x.ndim)
    kept = np.asarray(_norm(x, order, axes))

    def backward(grad: Array, _: Needs) -> Gradients:
        scale = grad.reshape(kept.shape)
        if order == 2:
            return (x * np.where(kept == 0, 0, scale / kept),)
        if math.isinf(order):
            chosen = np.abs(x) == kept
            return (np.sign(x) * chosen * scale / chosen.sum(axes, x.dtype, keepdims=True),)
        flat = (x == 0) | (kept == 0) | (order == 0)
        return (np.where(flat, 0, np.sign(x) * (np.abs(x) / kept) ** (order - 1) * scale),)

    return record(drop(kept, axes, keepdim), (input,), backward, (input,), True)


@operation
def dist(input: Tensor, other: Operand, p: float = 2) -> Tensor:
    return norm(input - other, p)


@operation
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0) -> Tensor:
    """The distance from each row of `x1` to each row of `x2`."""
    # In bands of rows, so that the differences never take much more memory than the result.
    rows = max(1, 2**22 // max(1, x2.numel()))
    bands = [norm(band.unsqueeze(-2) - x2.unsqueeze(-3), p, -1) for band in x1.split(rows, -2)]
    edges = np.cumsum([band.shape[-2] for band in bands[:-1]], dtype=int)
    output = np.concatenate([band._data for band in bands], -2)
    return record(output, bands, lambda grad, _: np.split(grad, edges, -2))


def _shifted(x: Array, axes: Axes) -> Array:
    return np.asarray(x - np.maximum.reduce(x, axes, keepdims=True, initial=-np.inf), order="C")


@operation
def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    x = floating(input._data)
    axes = axes_of(dim, x.ndim)
    peak = np.maximum.reduce(x, axes, keepdims=True, initial=-np.inf)
    peak = np.where(np.isinf(peak), 0, peak)
    kept = np.asarray(np.log(total(np.asarray(np.exp(x - peak)), axes)) + peak)

    def backward(grad: Array, _: Needs) -> Gradients:
        return (grad.reshape(kept.shape) * np.exp(x - kept),)

    return record(drop(kept, axes, keepdim), (input,), backward, (input,), True)


@operation
def softmax(input: Tensor, dim: int, dtype: DTypeLike | None = None) -> Tensor:
    axes = axes_of(dim, input.ndim)
    y = _shifted(_real(input, dtype, "softmax"), axes)
    np.exp(y, out=y)
    y /= total(y, axes)
    return record(y, (input,), lambda grad, _: (y * (grad - total(grad * y, axes)),), save_output=True)


@operation
def log_softmax(input: Tensor, dim: int, dtype: DTypeLike | None = None) -> Tensor:
    axes = axes_of(dim, input.ndim)
    y = _shifted(_real(input, dtype, "log_softmax"), axes)
    y -= np.log(total(np.exp(y), axes))
    return record(y, (input,), lambda grad, _: (grad - np.exp(y) * total(grad, axes),), save_output=True)


def _sum_from_end(values: Array, axis: int) -> Array:
    return np.flip(np.flip(np.atleast_1d(values), axis).cumsum(axis), axis).reshape(values.shape)


@operation
def cumsum(input: Tensor, dim: int, *, dtype: DTypeLike | None = None) -> Tensor:
    x, axis = _accumulated(input, dtype), axis_of(dim, input.ndim)
    wide = np.float64 if x.dtype.kind == "f" else x.dtype
    output = np.asarray(x.cumsum(axis, wide), x.dtype, order="C").reshape(x.shape)
    return record(output, (input,), lambda grad, _: (_sum_from_end(grad, axis),), reusable=True)


@operation
def cumprod(input: Tensor, dim: int, *, dtype: DTypeLike | None = None) -> Tensor:
    x, axis = _accumulated(input, dtype), axis_of(dim, input.ndim)
    y = contiguous(x.cumprod(axis, x.dtype)).reshape(x.shape)

    def backward(grad: Array, _: Needs) -> Gradients:
        # Before the first zero, divide the factor out; at it, leave it out; after it, nothing matters.
        zeros = (x == 0).cumsum(axis).reshape(x.shape)
        first = (x == 0) & (zeros == 1)
        without = np.where(first, 1, x).cumprod(axis).reshape(x.shape)
        before = np.where(zeros == 0, _sum_from_end(grad * y, axis) / x, 0)
        return (np.where(first, _sum_from_end(grad * without, axis), before),)

    return record(y, (input,), backward, (input,), True)


@operation
def diff(input: Tensor, n: int = 1, dim: int = -1) -> Tensor:
    for _ in range(n):
        length = max(input.size(dim) - 1, 0)
        later, earlier = input.narrow(dim, input.size(dim) - length, length), input.narrow(dim, 0, length)
        input = later ^ earlier if input._data.dtype.kind == "b" else later - earlier
    return input
