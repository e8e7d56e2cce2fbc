"""Nested Python data as an array, with the dtype that PyTorch infers for it."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from ..core import Tensor, native_array
from ..dtypes import Array, NumpyDType, to_numpy
from .operands import promote_pair

_NUMBERS = {bool, int, float}


def from_nested(data: Any) -> tuple[Array, NumpyDType]:
    """The values, in a type that holds them all, and the promotion of their own types."""
    if not isinstance(data, list | tuple):
        array = data._data if isinstance(data, Tensor) else native_array(data)
        return array, to_numpy(None) if array.dtype.kind == "f" and not hasattr(
            data, "dtype"
        ) else array.dtype
    found: set[NumpyDType] = set()
    array = native_array(_plain(data, found))
    return array, functools.reduce(promote_pair, found) if found else to_numpy(None)


def _plain(data: Any, found: set[NumpyDType]) -> Any:
    if isinstance(data, Tensor):  # one element is a number, whatever its shape
        data = data._data.reshape(()) if data._data.size == 1 else data._data
    if not isinstance(data, list | tuple):
        found.add(from_nested(data)[1])
    elif (kinds := set(map(type, data))) <= _NUMBERS:
        found.update(to_numpy(None) if kind is float else np.dtype(kind) for kind in kinds)
    else:
        return [_plain(item, found) for item in data]
    return data
