"""Checks what an operation was given, and says which argument is wrong."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import Tensor
from ..dtypes import FROM_NUMPY, Array, is_half

_USER_FRAME = 6
"""How far up the stack from `aligned` the operation's caller is."""


def as_array(operation: str, name: str, value: Any) -> Array:
    if isinstance(value, Tensor):
        if value._data.dtype.kind == "c":
            raise RuntimeError(f"{operation}: {name} must be real, got {value.dtype}")
        return value._data
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{operation}: {name} is not a regular array: {error}") from None
    if array.dtype.kind not in "fiub" and array.dtype.name != "bfloat16":
        got = f"dtype {array.dtype}" if isinstance(value, np.ndarray) else type(value).__name__
        raise TypeError(
            f"{operation}: {name} must be a Tensor, an array or a list of real numbers, got {got}"
        )
    return array


def readable(array: Array) -> Array:
    """The driver converts, block by block, all that a Tensor can hold and byte-swapped floats."""
    return array if array.dtype in FROM_NUMPY or array.dtype.char in "fd" else array.astype(np.float64)


def as_number(operation: str, name: str, value: Any) -> float:
    try:
        if not isinstance(value, str | bytes):
            return float(value)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        pass
    raise TypeError(f"{operation}: {name} must be a number, got {value!r:.60}")


def as_axis(operation: str, dim: Any, ndim: int) -> int:
    try:
        axis = operator.index(dim)
    except TypeError:
        raise TypeError(f"{operation}: dim must be an integer, got {dim!r:.60}") from None
    if not -ndim <= axis < ndim:
        raise IndexError(f"{operation}: dim must be in [{-ndim}, {ndim - 1}], got {axis}")
    return axis % ndim


def computes_in_double(
    operation: str,
    names: Sequence[str],
    values: Sequence[Any],
    arrays: Sequence[Array],
    rules: Mapping[str, str],
) -> bool:
    """Tensors promote one another, as in PyTorch. Otherwise the first argument that has a dtype decides."""
    leading = [
        array
        for name, value, array in zip(names, values, arrays, strict=True)
        if isinstance(value, Tensor) and array.dtype.kind == "f" and rules.get(name) != "expands"
    ]
    if leading:
        decides = max([array for array in leading if array.ndim] or leading, key=lambda array: array.itemsize)
    elif hasattr(values[0], "dtype"):
        decides = arrays[0]
    else:
        typed = (array for value, array in zip(values, arrays, strict=True) if hasattr(value, "dtype"))
        return next((array.itemsize == 8 for array in typed if array.dtype.char in "fd"), True)
    if decides.dtype.char not in "fd" and not is_half(decides.dtype):
        name = next(name for name, array in zip(names, arrays, strict=True) if array is decides)
        raise RuntimeError(f"{operation}: {name} must be floating point, got {decides.dtype}")
    return decides.itemsize == 8


def aligned(
    operation: str, name: str, array: Array, rule: str, first_name: str, first: tuple[int, ...]
) -> Array:
    """`array`, reshaped if need be to broadcast against the first argument's shape, as its `rule` says."""
    shape = array.shape

    def mismatch(expected: str) -> str:
        return (
            f"{operation}: {name} must {expected}, got {list(shape)} for {first_name} of shape {list(first)}"
        )

    if rule == "channels":
        channels = first[1] if len(first) > 1 else 1
        if array.ndim > 1 or array.size not in (1, channels):
            raise RuntimeError(mismatch(f"hold one value, or one for each of the {channels} channels"))
        return array.reshape((array.size,) + (1,) * (len(first) - 2) if array.size != 1 else ())
    if shape == first:
        return array
    if rule == "same":
        raise ValueError(mismatch(f"have the shape of {first_name}"))
    if rule == "warns":
        message = mismatch(f"have the shape of {first_name}").replace(" must ", " should ", 1)
        warnings.warn(f"{message}; broadcasting them is probably a mistake", stacklevel=_USER_FRAME)
    elif rule == "rank" and len(shape) != len(first):
        raise RuntimeError(mismatch(f"have {len(first)} dimension(s)"))
    elif rule == "expands":
        sizes = zip(reversed(shape), reversed(first), strict=False)
        if len(shape) > len(first) or any(size not in (1, full) for size, full in sizes):
            raise RuntimeError(mismatch(f"broadcast to the shape of {first_name}"))
    elif rule == "shared" and shape:
        if shape == first[:-1]:
            return array[..., None]
        if len(shape) != len(first) or [a for a, b in zip(shape, first, strict=True) if a != b] != [1]:
            raise ValueError(mismatch(f"have the shape of {first_name}, with one size 1 or without the last"))
    return array


def broadcast_shape(
    operation: str, names: Sequence[str], shapes: Sequence[tuple[int, ...]]
) -> tuple[int, ...]:
    result = shapes[0]
    for index, shape in enumerate(shapes):
        if shape == result or not shape:
            continue
        longer, shorter = (list(result), shape) if len(result) >= len(shape) else (list(shape), result)
        for axis, size in enumerate(shorter, len(longer) - len(shorter)):
            if longer[axis] == 1:
                longer[axis] = size
            elif size not in (1, longer[axis]):
                raise RuntimeError(
                    f"{operation}: {names[index]} must broadcast with the shape {list(result)} of "
                    f"{' and '.join(names[:index])}, got {list(shape)}"
                )
        result = tuple(longer)
    return result
