"""Element-wise operations on two or more operands, with broadcasting."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, overload

import numpy as np

from ..core import Tensor, wrap
from ..dtypes import Array
from ..graph import Gradients, Needs, record
from .calling import operation
from .operands import Number, Operand, array_of, cast, pair, result_dtype

_Partial = Callable[[Array], Array]


def _record_pair(output: Array, first: Any, second: Any, for_first: _Partial, for_second: _Partial) -> Tensor:
    def backward(grad: Array, needs: Needs) -> Gradients:
        return for_first(grad) if needs[0] else None, for_second(grad) if needs[1] else None

    return record(output, (first, second), backward, (first, second))


def _if_needed(value: Any, by: Any) -> Any:
    """`value` is read by the backward pass only if `by` gets a gradient."""
    return value if isinstance(by, Tensor) and by.requires_grad else None


def scaled(values: Any, alpha: Number, dtype: np.dtype[Any]) -> Any:
    if alpha == 1:
        return values
    if dtype.kind != "f" and isinstance(alpha, float):
        raise RuntimeError(f"alpha must be an integer for {dtype} tensors, got {alpha}")
    return values * dtype.type(alpha)


def sum_backward(alpha: Number) -> Callable[[Array, Needs], Gradients]:
    """The gradients of `first + alpha * second`."""
    return lambda grad, needs: (grad, scaled(grad, alpha, grad.dtype) if needs[1] else None)


@operation
def add(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    x, y = pair(input, other)
    return record(x + scaled(y, alpha, x.dtype), (input, other), sum_backward(alpha), reusable=True)


@operation
def sub(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    x, y = pair(input, other)
    if x.dtype.kind == "b":
        raise RuntimeError("bool tensors cannot be subtracted; use ^ or ~")
    return record(x - scaled(y, alpha, x.dtype), (input, other), sum_backward(-float(alpha)), reusable=True)


@operation
def mul(input: Operand, other: Operand) -> Tensor:
    x, y = pair(input, other)

    def backward(grad: Array, needs: Needs) -> Gradients:
        return grad * y if needs[0] else None, grad * x if needs[1] else None

    return record(x * y, (input, other), backward, (_if_needed(input, other), _if_needed(other, input)))


def _check_divisor(x: Array, y: Any) -> None:
    if x.dtype.kind != "f" and not np.all(y):
        raise RuntimeError("ZeroDivisionError: integer division by zero")


@operation
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    x, y = pair(input, other, as_float=rounding_mode is None)
    if rounding_mode is None:

        def backward(grad: Array, needs: Needs) -> Gradients:
            return grad / y if needs[0] else None, -grad * (x / y / y) if needs[1] else None

        return record(x / y, (input, other), backward, (_if_needed(input, other), other))
    _check_divisor(x, y)
    if rounding_mode == "floor":
        output = x // y
    elif rounding_mode == "trunc":
        output = np.trunc(x / y) if x.dtype.kind == "f" else (x - np.fmod(x, y)) // y
    else:
        raise RuntimeError(f"rounding_mode must be None, 'trunc' or 'floor', got {rounding_mode!r}")
    return record(output, (input, other), lambda grad, _: (np.zeros_like(grad),) * 2, reusable=True)


@operation
def floor_divide(input: Operand, other: Operand) -> Tensor:
    return div(input, other, rounding_mode="floor")


@operation
def remainder(input: Operand, other: Operand) -> Tensor:
    x, y = pair(input, other)
    _check_divisor(x, y)
    return _record_pair(x % y, input, other, lambda grad: grad, lambda grad: -grad * (x // y))


@operation
def fmod(input: Operand, other: Operand) -> Tensor:
    x, y = pair(input, other)
    _check_divisor(x, y)
    return _record_pair(np.fmod(x, y), input, other, lambda grad: grad, lambda grad: -grad * np.trunc(x / y))


def _power(x: Array, y: Any) -> Any:
    if isinstance(y, int | float):
        if y == 3:  # as in a hand-written GELU; NumPy's general power is many times slower
            return x * x * x
        return x**y
    if x.dtype.kind == "i" and y.ndim and (y < 0).any():
        return np.where((y < 0) & (np.abs(x) != 1), 0, x ** np.abs(y))
    return x**y


@operation
def pow(input: Operand, exponent: Operand) -> Tensor:
    x, y = pair(input, exponent)

    def for_base(grad: Array) -> Array:
        slope = y * _power(x, y - 1)
        return grad * (slope if np.all(y) else np.where(y == 0, 0, slope))

    def for_exponent(grad: Array) -> Array:
        return np.multiply(grad, np.where((x == 0) & (y >= 0), 0, x**y * np.log(x)))

    return _record_pair(_power(x, y), input, exponent, for_base, for_exponent)


@operation
def atan2(input: Operand, other: Operand) -> Tensor:
    x, y = pair(input, other, as_float=True)

    def over_radius(values: Array) -> Array:
        squared = x * x + y * y
        return np.where(squared == 0, 0, values / squared)

    return _record_pair(
        np.arctan2(x, y),
        input,
        other,
        lambda grad: over_radius(grad * y),
        lambda grad: over_radius(-grad * x),
    )


@operation
def hypot(input: Operand, other: Operand) -> Tensor:
    x, y = pair(input, other, as_float=True)
    return _record_pair(
        np.hypot(x, y),
        input,
        other,
        lambda grad: grad * x / np.hypot(x, y),
        lambda grad: grad * y / np.hypot(x, y),
    )


@operation
def logaddexp(input: Operand, other: Operand) -> Tensor:
    x, y = pair(input, other, as_float=True)
    return _record_pair(
        np.logaddexp(x, y),
        input,
        other,
        lambda grad: grad / (1 + np.exp(y - x)),
        lambda grad: grad / (1 + np.exp(x - y)),
    )


@operation
def xlogy(input: Operand, other: Operand) -> Tensor:
    x, y = pair(input, other, as_float=True)
    logarithm = np.log(np.asarray(y, x.dtype))
    return _record_pair(
        np.where((x == 0) & ~np.isnan(y), 0, x * logarithm),
        input,
        other,
        lambda grad: np.where((x == 0) & (y <= 0), 0, grad * logarithm),
        lambda grad: grad * x / y,
    )


def _extreme(choose: np.ufunc, loses: np.ufunc, input: Operand, other: Operand) -> Tensor:
    x, y = pair(input, other)

    def share(grad: Array, own: Any, rival: Any) -> Array:
        return np.where(loses(own, rival), 0, np.where(own == rival, grad / 2, grad))

    return _record_pair(
        choose(x, y), input, other, lambda grad: share(grad, x, y), lambda grad: share(grad, y, x)
    )


@operation
def maximum(input: Operand, other: Operand) -> Tensor:
    return _extreme(np.maximum, np.less, input, other)


@operation
def minimum(input: Operand, other: Operand) -> Tensor:
    return _extreme(np.minimum, np.greater, input, other)


@operation
def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    if min is None and max is None:
        raise RuntimeError("clamp(): at least one of min and max must be given")
    dtype = result_dtype(input, *(bound for bound in (min, max) if bound is not None))
    x = cast(input, dtype)
    low, high = (None if bound is None else fill_value(bound, dtype) for bound in (min, max))

    def backward(grad: Array, needs: Needs) -> Gradients:
        floor, ceiling = -np.inf if low is None else low, np.inf if high is None else high
        return (
            np.where((x >= floor) & (x <= ceiling), grad, 0),
            np.where((x < floor) & (floor < ceiling), grad, 0) if needs[1] else None,
            np.where((x > ceiling) | (ceiling < floor), grad, 0) if needs[2] else None,
        )

    return record(np.clip(x, low, high), (input, min, max), backward, (input, min, max))


@operation
def clamp_min(input: Tensor, min: Operand) -> Tensor:
    return clamp(input, min)


@operation
def clamp_max(input: Tensor, max: Operand) -> Tensor:
    return clamp(input, None, max)


@operation
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    return add(input, mul(sub(end, input), weight))


@operation
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    return add(input, mul(tensor1, tensor2), alpha=value)


@operation
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Number = 1) -> Tensor:
    return add(input, div(tensor1, tensor2), alpha=value)


def mask_of(mask: Any, name: str) -> Array:
    array = array_of(mask)
    if array.dtype.kind != "b":
        raise RuntimeError(f"{name} must be a bool tensor, got dtype {array.dtype}")
    return array


@overload
def where(condition: Tensor) -> tuple[Tensor, ...]: ...
@overload
def where(condition: Tensor | Array, input: Operand, other: Operand) -> Tensor: ...
@operation
def where(condition: Any, input: Operand | None = None, other: Operand | None = None) -> Any:
    """`input` where `condition` holds and `other` elsewhere; with neither, the positions at which it holds."""
    if input is None and other is None:
        return tuple(wrap(axis.copy()) for axis in np.atleast_1d(array_of(condition)).nonzero())
    mask = mask_of(condition, "condition")

    def backward(grad: Array, needs: Needs) -> Gradients:
        return np.where(mask, grad, 0) if needs[0] else None, np.where(mask, 0, grad) if needs[1] else None

    return record(np.where(mask, *pair(input, other)), (input, other), backward, (condition,))


def where_method(input: Tensor, condition: Tensor, other: Operand) -> Tensor:
    return where(condition, input, other)


@operation
def masked_fill(input: Tensor, mask: Tensor | Array, value: Operand) -> Tensor:
    chosen, dtype = mask_of(mask, "mask"), input._data.dtype
    if array_of(value).ndim:
        raise RuntimeError(f"value must be a number or a 0-d tensor, got shape {list(array_of(value).shape)}")
    output = np.empty(np.broadcast_shapes(chosen.shape, input._data.shape), dtype)
    output[...] = input._data
    np.copyto(output, fill_value(value, dtype), where=chosen)

    def backward(grad: Array, needs: Needs) -> Gradients:
        return np.where(chosen, 0, grad), np.where(chosen, grad, 0) if needs[1] else None

    return record(output, (input, value), backward, (mask,))


def fill_value(value: Any, dtype: np.dtype[Any]) -> Array:
    """`value` in `dtype`. A number that an integer type cannot hold, such as -inf, is refused."""
    if dtype.kind in "iu" and isinstance(value, int | float):
        limits = np.iinfo(dtype)
        if not (limits.min if dtype.kind == "i" else -limits.max) <= value <= limits.max:
            raise RuntimeError(f"value {value} cannot be converted to {dtype} without overflow")
    return cast(value, dtype)
