"""What every operation shares: PyTorch's calling conventions, its exception types and its silence on NaN."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from pagebind_runtime.compute.quiet import quiet

from ..boundary import converts_arrays
from ..core import Tensor
from ..graph import check_inplace, mark_changed, needs_grad

_Function = TypeVar("_Function", bound=Callable[..., Any])
_NUMPY_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}
_OPERANDS = (Tensor, float, int, np.ndarray, np.generic)


def operation(function: _Function) -> _Function:
    """Let `function`, written for a Tensor, also take arrays (giving arrays), `out`, `axis` and `keepdims`."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        out = None
        if kwargs:
            out = kwargs.pop("out", None)
            kwargs = {_NUMPY_KEYWORDS.get(name, name): value for name, value in kwargs.items()}
        try:
            if args and isinstance(args[0], Tensor):
                result = quiet().run(function, *args, **kwargs)
            else:
                result = quiet().run(_over_arrays(function), *args, **kwargs)
        except ValueError as error:
            raise _as_pytorch(function, error) from None
        return result if out is None else _write_out(out, result)

    return cast(_Function, call)


@functools.cache
def _over_arrays(function: Callable[..., Any]) -> Callable[..., Any]:
    return converts_arrays(function)


def _as_pytorch(function: Callable[..., Any], error: ValueError) -> Exception:
    """NumPy refuses shapes with a ValueError, and PyTorch with a RuntimeError."""
    kind = IndexError if isinstance(error, IndexError) else RuntimeError
    return kind(f"{function.__name__}(): {str(error).strip()}")


def _write_out(out: Any, result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple.__new__(type(result), [_write_out(*pair) for pair in zip(out, result, strict=True)])
    if needs_grad(out, result):
        raise RuntimeError("out= cannot be differentiated, but an argument requires grad")
    check_inplace(out)
    values = result._data if isinstance(result, Tensor) else result
    if out._data.shape != values.shape:
        out.data = np.empty(values.shape, out._data.dtype)
    np.copyto(out._data, values)
    mark_changed(out)
    return out


def operator(function: Callable[..., Tensor], reflected: bool = False) -> Callable[[Tensor, Any], Tensor]:
    """A special method for a binary `operation`, which leaves unknown operands to their own class."""
    plain = vars(function)["__wrapped__"]

    def method(self: Tensor, other: Any) -> Any:
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        try:
            return quiet().run(plain, other, self) if reflected else quiet().run(plain, self, other)
        except ValueError as error:
            raise _as_pytorch(function, error) from None

    return method
