"""Sums that stay accurate however long they are."""

from __future__ import annotations

import math

import numpy as np

from .dtypes import Array, NumpyDType

Axes = tuple[int, ...]

_LONG_SUM = 2048


def count_of(x: Array, axes: Axes) -> int:
    return math.prod([x.shape[axis] for axis in axes])


def total(x: Array, axes: Axes, dtype: NumpyDType | None = None) -> Array:
    """A sum with its dimensions kept. NumPy adds pairwise only along memory, so other long sums are widened."""
    result = wide = x.dtype if dtype is None else dtype
    if result.kind == "f" and result.itemsize < 8:
        along_memory = x.flags.c_contiguous and (not axes or min(axes) == x.ndim - len(axes))
        is_long = not along_memory and count_of(x, axes) > _LONG_SUM
        wide = np.dtype(np.float64 if is_long else np.float32)
    return np.asarray(np.add.reduce(x, axes, wide, keepdims=True), result)
