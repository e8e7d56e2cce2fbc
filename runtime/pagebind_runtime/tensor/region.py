"""Moves gradients between a view and its base, knowing only where each lies in memory."""

from __future__ import annotations

import numpy as np

from .dtypes import Array


class Region:
    """The place of `view` in `base`. It holds neither array."""

    def __init__(self, base: Array, view: Array) -> None:
        (low, high), (view_low, view_high) = map(np.lib.array_utils.byte_bounds, (base, view))
        low, high = min(low, view_low), max(high, view_high)
        self._bytes = high - low
        self._layouts = [
            (each.shape, each.dtype, each.ctypes.data - low, each.strides) for each in (base, view)
        ]

    def _zeros(self) -> list[Array]:
        """Zeros laid out like the base, and the view into them."""
        memory = np.zeros(self._bytes, np.uint8)
        return [
            np.ndarray(shape, dtype, memory, start, steps) for shape, dtype, start, steps in self._layouts
        ]

    def split(self, grad: Array) -> tuple[Array, Array]:
        """The base's gradient, as the part outside the view and the part inside it."""
        outside, view = self._zeros()
        outside[...] = grad
        inside = view.copy()
        view[...] = 0
        return outside, inside

    def embed(self, grad: Array) -> Array:
        """The view's gradient as a gradient of the base."""
        base, view = self._zeros()
        if _may_overlap(view):
            np.add.at(view, tuple(np.indices(view.shape, sparse=True)), grad)
        else:
            view[...] = grad
        return base


def _may_overlap(array: Array) -> bool:
    reach = 0
    for stride, size in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if size > 1 and stride <= reach:
            return True
        reach += stride * (size - 1)
    return False
