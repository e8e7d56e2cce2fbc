"""Element-wise functions of one tensor."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core import Tensor
from ..dtypes import Array
from ..graph import record
from .calling import operation
from .operands import floating

_Slope = Callable[[Array, Array], Any]
_TWO_OVER_ROOT_PI = 2 / math.sqrt(math.pi)


def _unary(
    name: str,
    compute: Callable[[Array], Any],
    slope: _Slope,
    *,
    from_output: bool = False,
    keeps_integers: bool = False,
) -> Callable[[Tensor], Tensor]:
    """`slope(grad, value)` is the gradient, from the input or else `from_output`."""

    def function(input: Tensor) -> Tensor:
        x = input._data if keeps_integers else floating(input._data)
        output = np.asarray(compute(x))
        kept = output if from_output else x
        saved = () if from_output else (input,)
        return record(output, (input,), lambda grad, _: (slope(grad, kept),), saved, from_output)

    function.__name__ = function.__qualname__ = name
    return operation(function)


def _stepwise(name: str, compute: Callable[[Array], Any]) -> Callable[[Tensor], Tensor]:
    def function(input: Tensor) -> Tensor:
        x = input._data
        return _record_flat(compute(x) if x.dtype.kind == "f" else x.copy(), input)

    function.__name__ = function.__qualname__ = name
    return operation(function)


def _record_flat(output: Array, input: Tensor) -> Tensor:
    return record(output, (input,), lambda grad, _: (np.zeros(grad.shape, grad.dtype),), reusable=True)


def _sigmoid(x: Array) -> Any:
    return 1 / (1 + np.exp(-x))


def _sign(x: Array) -> Any:
    return x.copy() if x.dtype.kind == "b" else np.subtract(x > 0, x < 0, dtype=np.int8).astype(x.dtype)


_ERF_STEPS, _ERF_END = 512, 6


@functools.cache
def _erf_table(dtype: np.dtype[Any]) -> tuple[Array, Array]:
    points = np.arange(_ERF_STEPS * _ERF_END + 1) / _ERF_STEPS
    values = np.array([math.erf(point) for point in points], dtype)
    return values, (_TWO_OVER_ROOT_PI * np.exp(-points * points)).astype(dtype)


def _erf(input: Array) -> Any:
    """NumPy has no erf. This takes a short Taylor series from the nearest point of a table."""
    x = input.astype(np.promote_types(input.dtype, np.float32), copy=False)
    values, slopes = _erf_table(x.dtype)
    size = np.minimum(np.abs(x), _ERF_END)
    nearest = np.rint(size * _ERF_STEPS)
    point = nearest / _ERF_STEPS
    step, square = size - point, point * point
    series = (2 * square - 1) / 3
    if x.dtype.itemsize == 8:
        series += step * (point * (3 - 2 * square) / 6 + step * (4 * square * (square - 3) + 3) / 30)
    series = step * (1 + step * (step * series - point))
    index = nearest.astype(np.intp)  # NaN lands anywhere, and `step` carries it to the result
    result = values.take(index, mode="clip") + slopes.take(index, mode="clip") * series
    return np.copysign(result, x).astype(input.dtype, copy=False)


def _erfc(x: Array) -> Array:
    return np.fromiter(map(math.erfc, x.ravel().tolist()), x.dtype, x.size).reshape(x.shape)


abs = _unary("abs", np.abs, lambda grad, x: grad * _sign(x), keeps_integers=True)
acos = _unary("acos", np.arccos, lambda grad, x: -grad / np.sqrt(1 - x * x))
acosh = _unary("acosh", np.arccosh, lambda grad, x: grad / np.sqrt(x * x - 1))
asin = _unary("asin", np.arcsin, lambda grad, x: grad / np.sqrt(1 - x * x))
asinh = _unary("asinh", np.arcsinh, lambda grad, x: grad / np.hypot(x, 1))
atan = _unary("atan", np.arctan, lambda grad, x: grad / (1 + x * x))
atanh = _unary("atanh", np.arctanh, lambda grad, x: grad / (1 - x * x))
ceil = _stepwise("ceil", np.ceil)
cos = _unary("cos", np.cos, lambda grad, x: -grad * np.sin(x))
cosh = _unary("cosh", np.cosh, lambda grad, x: grad * np.sinh(x))
erf = _unary("erf", _erf, lambda grad, x: grad * _TWO_OVER_ROOT_PI * np.exp(-x * x))
erfc = _unary("erfc", _erfc, lambda grad, x: grad * -_TWO_OVER_ROOT_PI * np.exp(-x * x))
exp = _unary("exp", np.exp, lambda grad, y: grad * y, from_output=True)
exp2 = _unary("exp2", np.exp2, lambda grad, y: grad * y * math.log(2), from_output=True)
expm1 = _unary("expm1", np.expm1, lambda grad, y: grad * (y + 1), from_output=True)
floor = _stepwise("floor", np.floor)
frac = _unary("frac", lambda x: x - np.trunc(x), lambda grad, x: grad)
log = _unary("log", np.log, lambda grad, x: grad / x)
log10 = _unary("log10", np.log10, lambda grad, x: grad / (x * math.log(10)))
log1p = _unary("log1p", np.log1p, lambda grad, x: grad / (1 + x))
log2 = _unary("log2", np.log2, lambda grad, x: grad / (x * math.log(2)))
reciprocal = _unary("reciprocal", np.reciprocal, lambda grad, y: -grad * (y * y), from_output=True)
relu = _unary(
    "relu",
    lambda x: np.maximum(x, 0),
    lambda grad, y: np.where(y <= 0, 0, grad),
    from_output=True,
    keeps_integers=True,
)
rsqrt = _unary("rsqrt", lambda x: 1 / np.sqrt(x), lambda grad, y: -0.5 * grad * (y * y * y), from_output=True)
sigmoid = _unary("sigmoid", _sigmoid, lambda grad, y: grad * (1 - y) * y, from_output=True)
sin = _unary("sin", np.sin, lambda grad, x: grad * np.cos(x))
sinh = _unary("sinh", np.sinh, lambda grad, x: grad * np.cosh(x))
sqrt = _unary("sqrt", np.sqrt, lambda grad, y: grad / (2 * y), from_output=True)
square = _unary("square", np.square, lambda grad, x: grad * 2 * x, keeps_integers=True)
tan = _unary("tan", np.tan, lambda grad, y: grad * (1 + y * y), from_output=True)
tanh = _unary("tanh", np.tanh, lambda grad, y: grad * (1 - y * y), from_output=True)
trunc = _stepwise("trunc", np.trunc)


@operation
def neg(input: Tensor) -> Tensor:
    if input._data.dtype.kind == "b":
        raise RuntimeError("a bool tensor cannot be negated; use ~")
    return record(-input._data, (input,), lambda grad, _: (-grad,), reusable=True)


@operation
def sign(input: Tensor) -> Tensor:
    return _record_flat(_sign(input._data), input)


@operation
def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    """Halves go to the even neighbour."""
    x = input._data
    return _record_flat(np.round(x, decimals) if x.dtype.kind == "f" else x.copy(), input)


@operation
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    x = floating(input._data)
    bounded = x if eps is None else x.clip(eps, 1 - eps)

    def slope(grad: Array) -> Array:
        inside = (x >= (eps or 0)) & (x <= 1 - (eps or 0))
        return np.where(inside, grad / (x * (1 - x)), np.nan if eps is None else 0)

    return record(np.log(bounded / (1 - bounded)), (input,), lambda grad, _: (slope(grad),), (input,))


@operation
def nan_to_num(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    x = input._data
    output = np.nan_to_num(x, nan=nan or 0.0, posinf=posinf, neginf=neginf)
    return record(output, (input,), lambda grad, _: (grad * np.isfinite(x),), (input,))
