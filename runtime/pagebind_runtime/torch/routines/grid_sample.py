"""Sampling at arbitrary points, and the points of an affine map."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence

import numpy as np

from pagebind_runtime.compute.kernels import dense, empty, load_own
from pagebind_runtime.tensor import Tensor, wrap
from pagebind_runtime.tensor.arguments import as_sizes
from pagebind_runtime.tensor.autograd import Gradients, Needs, record
from pagebind_runtime.tensor.dtypes import Array
from pagebind_runtime.tensor.operands import array_of, reals

_kernels = load_own("grid_sample")
_MODES = {"bilinear": 0, "nearest": 1, "bicubic": 2}
_PADDINGS = {"zeros": 0, "border": 1, "reflection": 2}


def sample_points(
    input: Tensor, grid: Tensor, mode: str, padding_mode: str, align_corners: bool | None
) -> Tensor:
    x, points = reals(input), reals(grid, "grid")
    rank = x.ndim - 2
    if rank not in (2, 3) or 0 in x.shape[2:]:
        raise RuntimeError(
            f"input must be (batch, channels) and 2 or 3 dimensions that are not empty, got {list(x.shape)}"
        )
    if points.ndim != x.ndim or len(points) != len(x) or points.shape[-1] != rank:
        raise RuntimeError(
            f"grid must be ({len(x)}, {rank} output sizes, {rank}) for an input of {list(x.shape)}, got {list(points.shape)}"
        )
    if points.dtype != x.dtype:
        raise RuntimeError(f"grid must be {x.dtype}, as the input is, got {points.dtype}")
    if mode == "bicubic" and rank == 3:
        raise RuntimeError("the mode 'bicubic' needs an input of 4 dimensions, got 5")
    batch, channels, count = len(x), x.shape[1], math.prod(points.shape[1:-1])
    settings = (rank, _MODES[mode], _PADDINGS[padding_mode], _aligns(align_corners), channels, count)
    sampler = np.array([*settings, *(*x.shape[:1:-1], 1)[:3]], np.int64)
    output, cost = empty((batch, channels, *points.shape[1:-1]), x.dtype), 32 + 8 * channels
    _kernels.sample(batch * count, cost, x, points, output, sampler)

    def backward(grad: Array, needs: Needs) -> Gradients:
        results = (np.zeros(x.shape, x.dtype) if needs[0] else None, empty(points.shape, x.dtype))
        _kernels.sample_gradient(batch, count * cost, x, points, dense(grad), *results, sampler)
        return results

    return record(output, (input, grid), backward, saved=(input, grid))


def affine_points(theta: Tensor, size: Sequence[int], align_corners: bool | None) -> Tensor:
    matrices, sizes, aligns = array_of(theta, "theta"), as_sizes(size), _aligns(align_corners)
    rank = len(sizes) - 2
    if matrices.dtype.kind != "f":
        raise ValueError(f"theta must be floating-point, got {matrices.dtype}")
    if rank not in (2, 3):
        raise NotImplementedError(f"size must have 4 or 5 sizes, got {list(sizes)}")
    if matrices.shape != (sizes[0], rank, rank + 1) or min(sizes) < 1:
        raise ValueError(
            f"size must be positive and theta ({sizes[0]}, {rank}, {rank + 1}), got {list(sizes)} and {list(matrices.shape)}"
        )
    axes = [(2 * np.arange(length) + 1 - length) / max(length - aligns, 1) for length in sizes[2:]]
    places = np.stack([*np.meshgrid(*axes, indexing="ij")[::-1], np.ones(sizes[2:])], -1).astype(
        matrices.dtype
    )
    return (wrap(places.reshape(-1, rank + 1)) @ theta.transpose(1, 2)).reshape(sizes[0], *sizes[2:], rank)


def _aligns(align_corners: bool | None) -> bool:
    if align_corners is None:
        warnings.warn("align_corners was not given, and is taken as False", stacklevel=5)
    return bool(align_corners)
