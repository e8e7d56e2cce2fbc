"""Finds the argument behind a TypeError, once there is one, so that a good call checks nothing."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])
_NUMBERS = {"int": ("__index__", "an integer"), "float": ("__float__", "a number")}


def blame_argument(function: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
    """Raises for the first argument that is annotated as a number and is none."""
    code = function.__code__
    given = dict(zip(code.co_varnames[: code.co_argcount], args, strict=False), **kwargs)
    for name, value in given.items():
        annotation = str(function.__annotations__.get(name))
        kind = annotation.removesuffix(" | None")
        if kind in _NUMBERS and (value is not None or kind == annotation):
            method, expected = _NUMBERS[kind]
            if not hasattr(value, method):
                owner = function.__qualname__.removesuffix(".__init__")
                raise TypeError(f"{owner}: {name} must be {expected}, got {value!r:.60}")


def names_bad_arguments(function: _Function) -> _Function:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except TypeError:
            blame_argument(function, args, kwargs)
            raise

    return cast("_Function", call)
