"""Calls on the meta device. The operation runs as ever, but its kernels do not, and its arrays take no memory."""

from __future__ import annotations

from _thread import _local
from collections.abc import Callable, Sequence
from typing import Any

from pagebind_runtime.compute.kernels import native

from ..boundary import leaves_of
from ..core import Tensor


class _State(_local):
    is_dry = False


_state = _State()


def call(operation: native.Operation, tensors: Sequence[Tensor], compute: Callable[[], Any]) -> Any:
    """`tensors` are those among the arguments, and one of them is on the meta device."""
    name, traits = operation.__name__, operation.traits
    if _state.is_dry:
        return compute()
    if traits.effect == "reads":
        raise RuntimeError(f"{name}() needs values, which a tensor on the meta device does not have")
    if traits.effect == "writes" and not tensors[0]._is_meta:
        raise NotImplementedError(f"{name}(): a tensor on the meta device has no values to write to the CPU")
    if (
        traits.effect == "writes" and traits.kind == "kernel"
    ):  # NumPy, which some of them use, would touch the pages
        return tensors[0]
    _state.is_dry = True
    try:
        result = native.dry_run(compute)
    finally:
        _state.is_dry = False
    for leaf in leaves_of([result], []):
        if isinstance(leaf, Tensor) and not any(leaf is tensor for tensor in tensors):
            leaf._is_meta = True
    return result
