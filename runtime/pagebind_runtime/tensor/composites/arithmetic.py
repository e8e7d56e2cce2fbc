"""Element-wise operations that choose among formulas, or that have several results."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, overload

import numpy as np

from pagebind_runtime.compute.quiet import quiet

from .. import dtypes
from ..core import Tensor, wrap
from ..graph import derive
from ..promotion import Operand, floating, result_dtype
from ..results import with_getters
from ..table import ops
from ..types import finfo


@overload
def where(condition: Tensor) -> tuple[Tensor, ...]: ...
@overload
def where(condition: Tensor, input: Operand, other: Operand) -> Tensor: ...
def where(condition: Tensor, input: Any = None, other: Any = None) -> Any:
    """`input` where `condition` holds and `other` elsewhere; with neither, the positions at which it holds."""
    if input is None and other is None:
        return ops.nonzero(condition, as_tuple=True)
    return ops.choose(condition, input, other)


def where_method(input: Tensor, condition: Tensor, other: Operand) -> Tensor:
    return ops.choose(condition, input, other)


def nan_to_num(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    if input.is_complex():
        return ops.view_as_complex(nan_to_num(ops.view_as_real(input), nan, posinf, neginf))
    if not input.is_floating_point():
        return input.clone()
    largest = finfo(input.dtype).max
    return ops.replace_special(
        input, nan or 0.0, largest if posinf is None else posinf, -largest if neginf is None else neginf
    )


def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    return bool(ops.isclose(input, other, rtol, atol, equal_nan).all())


def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    input, other = input.detach(), other.detach()
    wide = (
        tensor if tensor.dtype.category > dtypes.Category.INTEGER else tensor.double()
        for tensor in (input, other)
    )
    distance, same = ops.sub(*wide).abs(), input == other
    close = same | (distance.isfinite() & (distance <= floating(other).abs() * rtol + atol))
    return close | (input.isnan() & other.isnan()) if equal_nan else close


def equal(input: Tensor, other: Tensor) -> bool:
    """Whether two tensors have the same shape and elements."""
    return input.shape == other.shape and bool((input == other).all())


def float_power(input: Operand, exponent: Operand) -> Tensor:
    """In double precision."""
    is_complex = any(
        isinstance(value, complex) or (isinstance(value, Tensor) and value.is_complex())
        for value in (input, exponent)
    )
    dtype = dtypes.complex128 if is_complex else dtypes.float64
    return ops.pow(*[value.to(dtype) if isinstance(value, Tensor) else value for value in (input, exponent)])


@with_getters
class Decomposed(NamedTuple):
    mantissa: Tensor
    exponent: Tensor


def nextafter(input: Tensor, other: Tensor) -> Tensor:
    """Not a formula, because the step is that of the dtype itself, which for halves no kernel computes in."""
    start, end = ops.broadcast_tensors(
        *(floating(each.to(dtypes.FROM_NUMPY[result_dtype(input, other)])) for each in (input, other))
    )
    return derive(
        np.asarray(quiet().run(np.nextafter, start._data, end._data)),
        (start, end),
        lambda grad, _: (grad, ops.zeros_like(grad)),
    )


def frexp(input: Tensor) -> Decomposed:
    exponent = wrap(np.frexp(input._data)[1])
    half = exponent // 2  # in two steps, because the whole power may not fit the dtype
    return Decomposed(input.ldexp(-half).ldexp(half - exponent), exponent)


def angle(input: Tensor) -> Tensor:
    return ops.atan2(input.imag, input.real) if input.is_complex() else ops.angle_of_real(input)


def mvlgamma(input: Tensor, p: int) -> Tensor:
    """The logarithm of the multivariate gamma function."""
    if p < 1:
        raise RuntimeError(f"p must be at least 1, got {p}")
    x = floating(input)
    return (x.unsqueeze(-1) - ops.arange(p, dtype=x.dtype) / 2).lgamma().sum(-1) + p * (p - 1) * math.log(
        math.pi
    ) / 4


def polygamma(n: int, input: Tensor) -> Tensor:
    """The `n`th derivative of `digamma`."""
    return polygamma_method(input, n)


def polygamma_method(input: Tensor, n: int) -> Tensor:
    if n < 0:
        raise RuntimeError(f"n must not be negative, got {n}")
    return ops.digamma_derivative(input, n)
