"""Operations that write their result into their first operand."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec

import numpy as np

from pagebind_runtime.compute.quiet import quiet

from ..core import Tensor
from ..dtypes import Array, NumpyDType
from ..graph import check_inplace, mark_changed, needs_grad, record_inplace
from . import arithmetic
from .calling import operation
from .operands import CATEGORY, Number, Operand, array_of, pair

_Arguments = ParamSpec("_Arguments")


def _check_fits(target: Array, dtype: NumpyDType) -> None:
    if CATEGORY[dtype.kind] > CATEGORY[target.dtype.kind]:
        raise RuntimeError(f"a result of type {dtype} cannot be written into a tensor of type {target.dtype}")


@operation
def copy_(input: Tensor, src: Operand, non_blocking: bool = False) -> Tensor:
    """Copy `src` in, with broadcasting and conversion."""
    check_inplace(input)
    values = arithmetic.fill_value(src, input._data.dtype)
    if values.ndim > input._data.ndim:
        raise RuntimeError(f"cannot copy shape {list(values.shape)} into shape {list(input.shape)}")
    np.copyto(input._data, values)
    return record_inplace(
        input,
        (input, src),
        lambda grad, needs: (np.broadcast_to(grad.dtype.type(0), grad.shape) if needs[0] else None, grad),
        reusable=True,
    )


def fill_(input: Tensor, value: Operand) -> Tensor:
    if array_of(value).ndim:
        raise RuntimeError(f"value must be a number or a 0-d tensor, got shape {list(array_of(value).shape)}")
    return copy_(input, value)


def zero_(input: Tensor) -> Tensor:
    return copy_(input, 0)


def fill_diagonal_(input: Tensor, fill_value: Number) -> Tensor:
    input[(np.arange(min(input.shape)),) * input.ndim] = fill_value
    return input


def in_place(
    function: Callable[Concatenate[Tensor, _Arguments], Tensor],
) -> Callable[Concatenate[Tensor, _Arguments], Tensor]:
    """The form of `function` whose name ends in an underscore."""

    def method(input: Tensor, /, *args: Any, **kwargs: Any) -> Tensor:
        check_inplace(input)
        # The backward pass may read the old values, which are about to be overwritten.
        old = input.clone() if needs_grad(input, *args, *kwargs.values()) else input
        others: Any = [old if arg is input else arg for arg in args]
        result = function(old, *others, **kwargs)
        if result._data.shape != input._data.shape:
            raise RuntimeError(
                f"a result of shape {list(result.shape)} does not fit shape {list(input.shape)}"
            )
        _check_fits(input._data, result._data.dtype)
        quiet().run(np.copyto, input._data, result._data, "unsafe")
        return record_inplace(input, (result,), lambda grad, _: (grad,), reusable=True)

    method.__name__ = method.__qualname__ = f"{function.__name__}_"
    return method


def _update(compute: np.ufunc, input: Tensor, other: Operand, alpha: Number = 1) -> None:
    """The four basic operations need no temporary."""
    check_inplace(input)
    x, y = pair(input, other, as_float=compute is np.divide)
    _check_fits(input._data, x.dtype)
    compute(x, arithmetic.scaled(y, alpha, x.dtype), out=input._data, casting="unsafe")


@operation
def add_(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    _update(np.add, input, other, alpha)
    return record_inplace(input, (input, other), arithmetic.sum_backward(alpha), reusable=True)


@operation
def sub_(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    _update(np.subtract, input, other, alpha)
    return record_inplace(input, (input, other), arithmetic.sum_backward(-float(alpha)), reusable=True)


_recorded_mul = in_place(arithmetic.mul)
_recorded_div = in_place(arithmetic.div)


@operation
def mul_(input: Tensor, other: Operand) -> Tensor:
    if needs_grad(input, other):
        return _recorded_mul(input, other)
    _update(np.multiply, input, other)
    mark_changed(input)
    return input


@operation
def div_(input: Tensor, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is not None or needs_grad(input, other):
        return _recorded_div(input, other, rounding_mode=rounding_mode)
    _update(np.divide, input, other)
    mark_changed(input)
    return input


def reshaping(
    function: Callable[Concatenate[Tensor, _Arguments], Tensor],
) -> Callable[Concatenate[Tensor, _Arguments], Tensor]:
    """The in-place form of a view: the tensor becomes that view of its former self."""

    def method(input: Tensor, /, *args: Any, **kwargs: Any) -> Tensor:
        if not needs_grad(input):
            input._data = function(input.data, *args, **kwargs)._data
            return input
        if input._node is None:
            check_inplace(input)
        former = input.detach()
        vars(former).update(vars(input))
        vars(input).update(vars(function(former, *args, **kwargs)))
        return input

    method.__name__ = method.__qualname__ = f"{function.__name__}_"
    return method
