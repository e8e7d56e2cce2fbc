"""Turns arguments into dimensions and sizes."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from pagebind_runtime.compute.kernels import native

from .core import Size

Dims: TypeAlias = "int | Sequence[int] | None"
Sizes: TypeAlias = "int | Sequence[int]"


axis_of = native.axis_of


def axes_of(dims: Dims, ndim: int) -> tuple[int, ...]:
    """The dimensions to reduce; None or none at all means every one."""
    if type(dims) is int and ndim:
        return (axis_of(dims, ndim),)
    listed = dims if isinstance(dims, Sequence) else () if dims is None else (dims,)
    axes = tuple([axis_of(dim, ndim) for dim in listed])
    if len(set(axes)) < len(axes):
        raise RuntimeError(f"a dimension appears more than once in {list(listed)}")
    return axes if axes and ndim else tuple(range(ndim))


def named_axes(dims: Dims, ndim: int) -> tuple[int, ...]:
    """As `axes_of`, for the operations where an empty list names no dimension."""
    return () if isinstance(dims, Sequence) and not dims else axes_of(dims, ndim)


def sizes_of(args: Sequence[Any], keyword: Any = None) -> tuple[int, ...]:
    """Integers given one by one, as one sequence, or as one sequence by keyword."""
    if keyword is not None:
        args = (keyword,)
    if len(args) == 1 and isinstance(args[0], tuple | list):
        args = args[0]
    elif len(args) == 1 and not hasattr(args[0], "__index__") and hasattr(args[0], "__iter__"):
        args = tuple(args[0])  # such as the pages' LongPointer
    try:
        return tuple(map(operator.index, args))
    except TypeError:
        raise TypeError(f"sizes and dimensions must be integers, got {tuple(args)!r}") from None


def around(shape: Sequence[int], axis: int) -> tuple[int, int, int]:
    """The shape as kernels see it: the elements before `axis`, along it, and after it."""
    return math.prod(shape[:axis]), shape[axis] if shape else 1, math.prod(shape[axis + 1 :])


def resized(shape: tuple[int, ...], axis: int, *sizes: int) -> tuple[int, ...]:
    """`shape` with `sizes` in place of the one at `axis`."""
    return shape[:axis] + sizes + shape[axis + 1 :]


def broadcast_shapes(*shapes: Sizes) -> Size:
    try:
        return Size(np.broadcast_shapes(*shapes))
    except ValueError:
        raise RuntimeError(f"shapes {shapes} cannot be broadcast together") from None
