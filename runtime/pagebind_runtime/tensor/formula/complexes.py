"""The primitives of formulas on complex tensors, over NumPy. Each has the name of its operation in the table.

A gradient is that of a real loss for the real part, plus i times that for the imaginary part.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pagebind_runtime.compute.quiet import quiet

from ..core import Needs, Tensor, wrap
from ..graph import TensorGradients, derive
from ..table import ops


def _holomorphic(function: np.ufunc, *slopes: Callable[..., Any]) -> Callable[..., Tensor]:
    """Each slope is a function of the arguments and then the result."""

    def apply(*args: Tensor) -> Tensor:
        def backward(grad: Tensor, needs: Needs, output: Tensor) -> TensorGradients:
            wanted = zip(slopes, needs, strict=True)
            return [grad * slope(*args, output).conj() if is_needed else None for slope, is_needed in wanted]

        return derive(quiet().run(function, *[arg._data for arg in args]), args, backward, args, True)

    return apply


def _linear(function: np.ufunc, *factors: int) -> Callable[..., Tensor]:
    def apply(*args: Tensor) -> Tensor:
        output = quiet().run(function, *[arg._data for arg in args])
        return derive(output, args, lambda grad, _: [grad * factor for factor in factors], reusable=True)

    return apply


def _test(function: np.ufunc) -> Callable[..., Tensor]:
    return lambda *args: wrap(quiet().run(function, *[arg._data for arg in args]))


add, sub, neg = _linear(np.add, 1, 1), _linear(np.subtract, 1, -1), _linear(np.negative, -1)
mul = _holomorphic(np.multiply, lambda a, b, y: b, lambda a, b, y: a)
div = _holomorphic(np.divide, lambda a, b, y: 1 / b, lambda a, b, y: -y / b)
pow = _holomorphic(np.power, lambda a, b, y: b * a ** (b - 1), lambda a, b, y: y * a.log())
sqrt = _holomorphic(np.sqrt, lambda a, y: 0.5 / y)
exp = _holomorphic(np.exp, lambda a, y: y)
expm1 = _holomorphic(np.expm1, lambda a, y: y + 1)
log = _holomorphic(np.log, lambda a, y: 1 / a)
log1p = _holomorphic(np.log1p, lambda a, y: 1 / (1 + a))
sin = _holomorphic(np.sin, lambda a, y: a.cos())
cos = _holomorphic(np.cos, lambda a, y: -a.sin())
tan = _holomorphic(np.tan, lambda a, y: 1 + y * y)
tanh = _holomorphic(np.tanh, lambda a, y: 1 - y * y)
eq, ne = _test(np.equal), _test(np.not_equal)
logical_and, logical_or, logical_not = _test(np.logical_and), _test(np.logical_or), _test(np.logical_not)


def addcmul(a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    return add(a, mul(b, c))


def abs(a: Tensor) -> Tensor:
    return derive(np.abs(a._data), (a,), lambda grad, _: (grad * a.sgn(),), (a,))


def where(condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    def backward(grad: Tensor, _: Needs) -> TensorGradients:
        return ops.where(condition, grad, 0), ops.where(condition, 0, grad)

    return derive(np.where(condition._data, a._data, b._data), (a, b), backward, (condition,))
