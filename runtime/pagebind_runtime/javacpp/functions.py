"""Free functions, which take either torch.nn.functional's arguments or an options object."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..arguments import like_inputs
from ..tensor import Tensor
from .options import Options
from .overloads import expected
from .pointer import Pointer
from .primitives import BytePointer, Primitive
from .tensors import TensorReference
from .values import Tag, Value


def _plain(value: Any) -> Any:
    if isinstance(value, TensorReference):
        return value.get()
    if isinstance(value, type) and issubclass(value, Tag):
        return value._value
    if not isinstance(value, Pointer):
        return value
    if isinstance(value, Value):
        return value._cell()
    if isinstance(value, BytePointer):
        return value.getString()
    return tuple(value) if isinstance(value, Primitive) else value


def call(
    operation: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    kind: type[Options],
    parameters: Mapping[str, str],
) -> Any:
    """Calls `operation`. `parameters` names the argument that each field of a final `kind` object gives."""
    values, named = [_plain(value) for value in args], {name: _plain(value) for name, value in kwargs.items()}
    options = values.pop() if values and isinstance(values[-1], Options) else named.pop("options", None)
    if options is None:
        return operation(*values, **named)
    if not isinstance(options, kind):
        raise TypeError(f"{operation.__name__}: options: {expected(f'a {kind.__name__}', options)}")
    inputs, fields = [*values, *named.values()], options._cell().record_values()
    given = {
        name: like_inputs(fields[field], *inputs) if isinstance(fields[field], Tensor) else fields[field]
        for field, name in parameters.items()
    }
    return operation(*values, **named, **given)
