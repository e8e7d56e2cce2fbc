"""Turns arguments into arrays, dimensions and sizes, with PyTorch's type promotion."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import dtypes
from ..core import Tensor, native_array
from ..dtypes import Array, NumpyDType

Number: TypeAlias = "float | np.number[Any] | np.bool_"
Operand: TypeAlias = "Tensor | Array | Number"
Dims: TypeAlias = "int | Sequence[int] | None"
Sizes: TypeAlias = "int | Sequence[int]"

CATEGORY = {"b": 0, "u": 1, "i": 1, "f": 2}
INT64 = np.dtype(np.int64)


def array_of(value: Any) -> Array:
    return value._data if isinstance(value, Tensor) else native_array(value)


def copy_as(array: Array, dtype: NumpyDType) -> Array:
    """Keeps the order of the dimensions, except for an expanded array, whose repeats NumPy would put innermost."""
    return array.astype(dtype, "C" if 0 in array.strides else "K")


def floating(array: Array) -> Array:
    return array if array.dtype.kind == "f" else copy_as(array, dtypes.to_numpy(None))


def contiguous(array: Array) -> Array:
    """C order, as PyTorch gives where NumPy would follow the layout of the inputs."""
    return np.asarray(array, order="C")


def promote_pair(first: NumpyDType, second: NumpyDType) -> NumpyDType:
    """The higher category wins outright: int64 with float32 is float32."""
    if CATEGORY[first.kind] == CATEGORY[second.kind]:
        return np.promote_types(first, second)
    return first if CATEGORY[first.kind] > CATEGORY[second.kind] else second


def _ranked_dtype(value: Any) -> tuple[int, NumpyDType]:
    """Within a category, tensors decide before 0-d tensors, those before arrays, and those before numbers."""
    if isinstance(value, Tensor):
        return (3 if value._data.ndim else 2), value._data.dtype
    if isinstance(value, bool | np.bool_):
        return 0, np.dtype(bool)
    if isinstance(value, int | np.integer):
        return 0, INT64
    if isinstance(value, float | np.floating):
        return 0, dtypes.to_numpy(None)
    if not isinstance(value, np.ndarray):
        raise TypeError(f"expected a Tensor, an array or a number, got {type(value).__name__}")
    return 1, native_array(value).dtype


def result_dtype(*values: Any) -> NumpyDType:
    rank, dtype = _ranked_dtype(values[0])
    for value in values[1:]:
        next_rank, next_dtype = _ranked_dtype(value)
        standing, next_standing = (CATEGORY[dtype.kind], rank), (CATEGORY[next_dtype.kind], next_rank)
        if next_standing == standing:
            dtype = np.promote_types(dtype, next_dtype)
        elif next_standing > standing:
            rank, dtype = next_rank, next_dtype
    return dtype


def cast(value: Any, dtype: NumpyDType) -> Array:
    array = np.asarray(value._data if isinstance(value, Tensor) else value)
    return array if array.dtype == dtype else copy_as(array, dtype)


def pair(first: Any, second: Any, as_float: bool = False) -> tuple[Any, Any]:
    """Two operands in their common dtype. The second may stay a Python number, which NumPy adapts."""
    if isinstance(first, Tensor) and (x := first._data).dtype.kind == "f":
        if type(second) is float or type(second) is int:
            return x, second
        if isinstance(second, Tensor) and second._data.dtype == x.dtype:
            return x, second._data
    dtype = result_dtype(first, second)
    if as_float and dtype.kind != "f":
        dtype = dtypes.to_numpy(None)
    return cast(first, dtype), cast(second, dtype)


def axis_of(dim: int, ndim: int) -> int:
    """`dim` counted from the front. As in PyTorch, a 0-d tensor accepts 0 and -1."""
    count = ndim or 1
    if not -count <= operator.index(dim) < count:
        raise IndexError(f"dimension out of range (expected to be in [{-count}, {count - 1}], but got {dim})")
    return operator.index(dim) % count


def axes_of(dims: Dims, ndim: int) -> tuple[int, ...]:
    """The dimensions to reduce; None or none at all means every one."""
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


def indices_of(index: Any, size: int, name: str = "index") -> Array:
    """Positions along a dimension of `size`, none of them negative."""
    array = array_of(index)
    if array.dtype.kind not in "iu":
        raise RuntimeError(f"{name} must hold integers, got dtype {array.dtype}")
    if array.size and not (array.min() >= 0 and array.max() < size):
        bad = array.min() if array.min() < 0 else array.max()
        raise RuntimeError(f"{name} {bad} is out of bounds for a dimension of size {size}")
    return array
