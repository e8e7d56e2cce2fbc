"""A tensor's own part in autograd."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .. import engine
from ..core import Node, Tensor, wrap
from ..graph import tracks
from ..hooks import RemovableHandle

_Tensor = TypeVar("_Tensor", bound=Tensor)


def requires_grad_(input: _Tensor, requires_grad: bool = True) -> _Tensor:
    if tracks(input) and input._node is not None:
        if not requires_grad:
            raise RuntimeError("requires_grad can be turned off only for a leaf tensor; use detach()")
        return input
    if requires_grad:
        if input._data.dtype.kind != "f":
            raise RuntimeError(f"only floating point tensors can require gradients, got {input.dtype}")
        input._base = None  # a leaf from here on, whatever it was a view of
    input._requires_grad = bool(requires_grad)
    return input


def grad_fn(input: Tensor) -> Node | None:
    return input._node if tracks(input) else None


def detach(input: Tensor) -> Tensor:
    """The same memory, cut off from the graph."""
    return wrap(input._data)._alias(input)


def detach_(input: _Tensor) -> _Tensor:
    input._node = input._base = None
    input._requires_grad = False
    return input


def backward(
    input: Tensor,
    gradient: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Tensor | Sequence[Tensor] | None = None,
) -> None:
    """Add this tensor's gradient to `.grad` of every leaf that it was computed from, and free the graph."""
    seed = None if gradient is None else (gradient,)
    engine.backward(input, seed, retain_graph, create_graph, inputs)


def register_hook(input: Tensor, hook: Callable[[Tensor], Tensor | None]) -> RemovableHandle:
    """Call `hook` with this tensor's gradient; a tensor that it returns takes the gradient's place."""
    if not tracks(input):
        raise RuntimeError("cannot register a hook on a tensor that does not require grad")
    if input._node is None:
        hooks = input._hooks = {} if input._hooks is None else input._hooks
    else:
        hooks = input._node.hooks = {} if input._node.hooks is None else input._node.hooks
    return RemovableHandle(hooks, hook)


def retain_grad(input: Tensor) -> None:
    """Fill `.grad` of this tensor too, although it is not a leaf."""
    if not tracks(input):
        raise RuntimeError("cannot retain the gradient of a tensor that does not require grad")
    if input._node is not None:
        input._node.retainer = weakref.ref(input)
