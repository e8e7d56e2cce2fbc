"""Lays a tensor out for the kernels that work along one axis of a dense (outer, length, inner)."""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from pagebind_runtime.compute.kernels import dense

from ..core import Tensor
from ..dims import axes_of
from ..dtypes import Array

Shape = tuple[int, ...]


class Lines(NamedTuple):
    """How some dimensions of a shape are reduced."""

    axes: Shape
    kept: Shape
    """The result's shape with those dimensions left in, with size 1."""
    shape: Shape
    """The result's shape as it was asked for."""
    order: Shape | None
    """The permutation that brings the axes together, if they are apart."""
    outer: int
    length: int
    inner: int

    def dense(self, x: Array) -> Array:
        return dense(x if self.order is None else x.transpose(self.order))

    def spread(self, reduced: Tensor) -> Tensor:
        """A result, in the shape that broadcasts against the input."""
        return reduced.reshape(self.kept)


def lines_of(shape: Shape, dim: Any, keepdim: bool) -> Lines:
    return _lines(shape, dim if dim is None or type(dim) is int else axes_of(dim, len(shape)), keepdim)


@functools.lru_cache(maxsize=4096)
def _lines(shape: Shape, dim: Any, keepdim: bool) -> Lines:
    axes = tuple(sorted(axes_of(dim, len(shape))))
    others = [axis for axis in range(len(shape)) if axis not in axes]
    kept = tuple([1 if axis in axes else size for axis, size in enumerate(shape)])
    result = kept if keepdim else tuple([shape[axis] for axis in others])
    length = math.prod([shape[axis] for axis in axes])
    last = axes[-1] if axes else 0
    before, after = [axis for axis in others if axis < last], [axis for axis in others if axis > last]
    is_apart = any(axis > axes[0] and shape[axis] != 1 for axis in before)
    order = (*before, *axes, *after) if is_apart else None
    outer, inner = (math.prod([shape[axis] for axis in part]) for part in (before, after))
    return Lines(axes, kept, result, order, outer, length, inner)


def is_real(x: Array) -> bool:
    """Whether the kernels take it. Other dtypes are left to NumPy."""
    return x.dtype.char in "fd"


def shaped(result: Any, lines: Lines) -> Array:
    """NumPy's reduction in the shape that was asked for, and in C order."""
    return np.asarray(result, order="C").reshape(lines.shape)
