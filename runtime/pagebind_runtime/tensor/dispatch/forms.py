"""Makes each spelling of an operation from the function that computes it."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from pagebind_runtime.compute.kernels import native

from ..boundary import map_nested
from ..core import Tensor
from ..devices import contiguous_format
from ..graph import check_inplace, needs_grad
from ..promotion import category
from .general import parameters_of
from .traits import Kind, Traits

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _made(
    cls: type[native.Operation], function: Callable[..., Any], traits: Traits, name: str
) -> native.Operation:
    parameters = parameters_of(function)
    made = cls(
        function,
        sys.maxsize if parameters.has_rest or traits.kind == "functional" else len(parameters.positional),
        parameters.keywords,
        takes_arrays=traits.kind == "functional" or traits.effect == "places",
        needs_tensor=traits.kind != "functional" and traits.effect != "places",
        takes_halves=not traits.widens,
        takes_integers=not traits.integers,
        is_operator=traits.is_operator,
    )
    vars(made).update(traits=traits, __name__=name, __qualname__=name, __doc__=function.__doc__)
    return made


def operation(kind: Kind, module: str, name: str = "", **traits: Any) -> Callable[[_Function], _Function]:
    """Routes the calls of a function through the dispatcher. The result is to be `name` in `module`."""

    def decorate(function: _Function) -> _Function:
        made = _made(native.Operation, function, Traits(kind, **traits), name or function.__name__)
        made.__module__ = module
        return cast(_Function, made)

    return decorate


def method(name: str, of: Any, function: Callable[..., Any] | None = None, **traits: Any) -> native.Operation:
    """The operation `of` as a method of Tensor, or with `function` one that takes its arguments otherwise."""
    made = _made(
        native.Method, function or of.__wrapped__, of.traits._replace(takes_out=False, **traits), name
    )
    vars(made).update(__qualname__=f"Tensor.{name}", __module__=Tensor.__module__)
    return made


def operator(name: str, of: Any, *, reflected: bool = False) -> native.Operation:
    """A special method for a binary operation, which leaves operands that it does not know to their own class."""
    function = of.__wrapped__

    def swapped(input: Tensor, other: Tensor) -> Any:
        return function(other, input)

    return method(name, of, swapped if reflected else None, is_operator=True, overloads=())


def in_place(of: Any) -> Callable[..., Tensor]:
    """The function that writes the result of the operation `of` into its first argument."""

    @functools.wraps(of)
    def write(input: Tensor, /, *args: Any, **kwargs: Any) -> Tensor:
        check_inplace(input)
        # The backward pass may read the old values, which are about to be overwritten.
        old = input.clone() if needs_grad(input, *args, *kwargs.values()) else input
        result = of(old, *[old if arg is input else arg for arg in args], **kwargs)
        check_fits(input, result)
        return input.copy_(result)

    return write


def check_fits(target: Tensor, result: Tensor) -> None:
    if result._data.shape != target._data.shape:
        raise RuntimeError(f"a result of shape {list(result.shape)} does not fit shape {list(target.shape)}")
    if category(result._data.dtype) > category(target._data.dtype):
        raise RuntimeError(
            f"a result of type {result.dtype} cannot be written into a tensor of type {target.dtype}"
        )


def reshaping(of: Any) -> Callable[..., Tensor]:
    """The in-place form of a view: the tensor becomes that view of its former self."""

    @functools.wraps(of.__wrapped__)
    def become(input: Tensor, /, *args: Any, **kwargs: Any) -> Tensor:
        if not needs_grad(input):
            input._data = of(input.data, *args, **kwargs)._data
            return input
        if input._node is None:
            check_inplace(input)
        former = input.detach()
        former._become(input)
        input._become(of(former, *args, **kwargs))
        return input

    return become


def copy_of(of: Any) -> Callable[..., Any]:
    """The function that gives what the view `of` does, in memory of its own."""

    @functools.wraps(of.__wrapped__)
    def copied(*args: Any, **kwargs: Any) -> Any:
        return map_nested(lambda view: view.clone(memory_format=contiguous_format), of(*args, **kwargs))

    return copied


def copying(write: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The function that applies an in-place one to a copy."""

    @functools.wraps(write)
    def on_copy(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return write(input.clone(), *args, **kwargs)

    return on_copy
