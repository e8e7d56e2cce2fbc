"""NumPy without floating-point warnings: in PyTorch, infinities and NaN are ordinary results."""

import contextvars
import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

_context = contextvars.Context()
_context.run(np.seterr, all="ignore")

# `quiet().run(np.log, x)` costs a tenth of `with np.errstate(...)`. A context can be entered only once at a
# time, so every use takes a copy.
quiet = _context.copy

_Function = TypeVar("_Function", bound=Callable[..., Any])


def quietly(function: _Function) -> _Function:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return quiet().run(function, *args, **kwargs)

    return cast(_Function, call)
