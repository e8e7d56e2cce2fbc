"""Comparisons, tests and bitwise operations. None has a gradient."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core import Tensor, wrap
from ..dtypes import Array
from .calling import operation
from .operands import Dims, Operand, array_of, axes_of, contiguous, named_axes, pair


def _binary(name: str, compute: np.ufunc) -> Callable[[Operand, Operand], Tensor]:
    def function(input: Operand, other: Operand) -> Tensor:
        return wrap(np.asarray(compute(*pair(input, other))))

    function.__name__ = function.__qualname__ = name
    return operation(function)


def _unary(name: str, compute: Callable[[Array], Any]) -> Callable[[Tensor], Tensor]:
    def function(input: Tensor) -> Tensor:
        return wrap(np.asarray(compute(input._data)))

    function.__name__ = function.__qualname__ = name
    return operation(function)


eq = _binary("eq", np.equal)
ne = _binary("ne", np.not_equal)
lt = _binary("lt", np.less)
le = _binary("le", np.less_equal)
gt = _binary("gt", np.greater)
ge = _binary("ge", np.greater_equal)
logical_and = _binary("logical_and", np.logical_and)
logical_or = _binary("logical_or", np.logical_or)
logical_xor = _binary("logical_xor", np.logical_xor)
bitwise_and = _binary("bitwise_and", np.bitwise_and)
bitwise_or = _binary("bitwise_or", np.bitwise_or)
bitwise_xor = _binary("bitwise_xor", np.bitwise_xor)
bitwise_left_shift = _binary("bitwise_left_shift", np.left_shift)
bitwise_right_shift = _binary("bitwise_right_shift", np.right_shift)
logical_not = _unary("logical_not", np.logical_not)
bitwise_not = _unary("bitwise_not", np.invert)
isnan = _unary("isnan", np.isnan)
isinf = _unary("isinf", np.isinf)
isposinf = _unary("isposinf", np.isposinf)
isneginf = _unary("isneginf", np.isneginf)
isfinite = _unary("isfinite", np.isfinite)


@operation
def isclose(
    input: Tensor, other: Tensor | Array, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    return wrap(np.asarray(np.isclose(input._data, array_of(other), rtol, atol, equal_nan)))


@operation
def allclose(
    input: Tensor, other: Tensor | Array, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    return bool(isclose(input, other, rtol, atol, equal_nan)._data.all())


@operation
def equal(input: Tensor, other: Tensor | Array) -> bool:
    """Whether two tensors have the same shape and elements."""
    return bool(np.array_equal(*pair(input, other)))


@operation
def isin(elements: Tensor, test_elements: Operand, *, invert: bool = False) -> Tensor:
    return wrap(np.asarray(np.isin(array_of(elements), array_of(test_elements), invert=invert)))


def _truth(reduce: Any, input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    """uint8, PyTorch's older mask, keeps its type."""
    found = reduce(input._data, named_axes(dim, input.ndim), keepdims=keepdim)
    return wrap(np.asarray(found, np.uint8 if input._data.dtype == np.uint8 else bool, order="C"))


@operation
def all(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return _truth(np.all, input, dim, keepdim)


@operation
def any(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return _truth(np.any, input, dim, keepdim)


@operation
def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    return wrap(contiguous(np.add.reduce(input._data != 0, axes_of(dim, input.ndim), np.int64)))
