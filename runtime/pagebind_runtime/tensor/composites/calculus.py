"""Differences, derivatives and integrals of sampled functions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core import Tensor
from ..dims import Dims, axes_of, axis_of
from ..promotion import floating
from ..table import ops


def _neighbours(input: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    size = input.size(dim)
    length = max(size - 1, 0)
    return input.narrow(dim, 0, length), input.narrow(dim, size - length, length)


def diff(
    input: Tensor, n: int = 1, dim: int = -1, prepend: Tensor | None = None, append: Tensor | None = None
) -> Tensor:
    if n < 0:
        raise RuntimeError(f"n must not be negative, got {n}")
    if n and (prepend is not None or append is not None):
        input = ops.cat([part for part in (prepend, input, append) if part is not None], dim)
    for _ in range(n):
        earlier, later = _neighbours(input, dim)
        input = later ^ earlier if input._data.dtype.kind == "b" else later - earlier
    return input


def _areas(y: Tensor, x: Tensor | None, dx: float | None, dim: int) -> Tensor:
    axis = axis_of(dim, y.ndim)
    left, right = _neighbours(y, axis)
    if x is None:
        return (left + right) * ((1 if dx is None else dx) / 2)
    if x.ndim == 1 and len(x) != y.size(axis):
        raise RuntimeError(f"x must have one value for each of the {y.size(axis)} samples, got {len(x)}")
    places = x.reshape(-1, *[1] * (y.ndim - 1 - axis)) if x.ndim == 1 else x
    return (left + right) * diff(places, 1, axis - y.ndim) / 2


def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1) -> Tensor:
    return _areas(y, x, dx, dim).sum(axis_of(dim, y.ndim) - y.ndim)


def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    return _areas(y, x, dx, dim).cumsum(axis_of(dim, y.ndim) - y.ndim)


def _derivative(values: Tensor, spacing: Any, edge_order: int) -> Tensor:
    """Along the last dimension, from the parabola through each sample and its neighbours."""
    if values.shape[-1] <= edge_order:
        raise RuntimeError(
            f"gradient(): each dimension needs at least {edge_order + 1} samples, got {values.shape[-1]}"
        )
    is_listed = isinstance(spacing, Tensor) and spacing.ndim
    steps = diff(spacing) if is_listed else values.new_ones(values.shape[-1] - 1) * spacing
    slopes = diff(values) / steps
    (before, after), (first, second) = _neighbours(slopes, -1), _neighbours(steps, -1)
    bend = (after - before) / (first + second)
    start, end = slopes[..., :1], slopes[..., -1:]
    if edge_order == 2:
        start, end = start - bend[..., :1] * steps[0], end + bend[..., -1:] * steps[-1]
    return ops.cat([start, before + bend * first, end], -1)


def gradient(
    input: Tensor,
    *,
    spacing: float | Sequence[float] | Sequence[Tensor] | None = None,
    dim: Dims = None,
    edge_order: int = 1,
) -> tuple[Tensor, ...]:
    """The derivative along each of `dim`. `spacing` is a step, or for each a step or the samples' coordinates."""
    axes = axes_of(dim, input.ndim)
    spacings = spacing if isinstance(spacing, Sequence) else [1 if spacing is None else spacing] * len(axes)
    if edge_order not in (1, 2) or len(spacings) != len(axes):
        raise RuntimeError(
            f"gradient(): edge_order must be 1 or 2, and spacing have one item for each of {len(axes)} dimensions"
        )
    values = floating(input)
    return tuple(
        [
            _derivative(values.movedim(axis, -1), each, edge_order).movedim(-1, axis)
            for axis, each in zip(axes, spacings, strict=True)
        ]
    )
