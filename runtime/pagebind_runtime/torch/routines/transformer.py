"""The Transformer's layers and stacks, over the children of a module of either face."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Sequence
from typing import Any

from pagebind_runtime.tensor import Tensor
from pagebind_runtime.torch import init, namespace as tensors
from pagebind_runtime.torch.module import Core

from . import Operation


def activation_function(activation: Any, *, relu: Operation, gelu: Operation) -> Any:
    if not isinstance(activation, str):
        return activation
    if activation not in ("relu", "gelu"):
        raise RuntimeError(f"activation must be 'relu', 'gelu' or a callable, got {activation!r}")
    return relu if activation == "relu" else gelu


def copies(layer: Core, count: int) -> list[Any]:
    return [copy.deepcopy(layer) for _ in range(count)]


def reset_matrices(module: Core) -> None:
    for _, parameter in module._named_parameters():
        if parameter.dim() > 1:
            init.xavier_uniform_(parameter)


def reset_descendants(module: Core) -> None:
    """Children before parents, as at construction: attention has the last word on its projection's bias."""
    for _, child in module._named_children():
        reset_descendants(child)
        for name in ("reset_parameters", "_reset_parameters"):
            getattr(child, name, lambda: None)()


def causal_mask(size: int, dtype: Any) -> Tensor:
    return tensors.full((size, size), -math.inf, dtype=dtype).triu(1)


def causal_hint(mask: Tensor | None, is_causal: bool | None, name: str) -> dict[str, bool]:
    """The hint as a keyword for a child, and only where it is set: the pages' face has none."""
    if is_causal and mask is None:
        raise RuntimeError(f"{name} is a hint about a mask, which must be given too")
    return {name: True} if is_causal else {}


def attention_block(
    x: Tensor,
    memory: Tensor | None,
    attention: Any,
    drop: Any,
    norm: Any,
    norm_first: bool,
    mask: Tensor | None,
    padding_mask: Tensor | None,
    is_causal: bool,
) -> Tensor:
    """Attends to `memory`, or without one to `x` itself."""

    def branch(query: Tensor) -> Any:
        source = query if memory is None else memory
        output, _ = attention(
            query,
            source,
            source,
            padding_mask,
            False,
            mask,
            True,
            **causal_hint(mask, is_causal, "is_causal"),
        )
        return drop(output)

    return _residual(x, branch, norm, norm_first)


def feed_forward_block(x: Tensor, steps: Sequence[Any], norm: Any, norm_first: bool) -> Tensor:
    def branch(hidden: Tensor) -> Tensor:
        for step in steps:
            hidden = step(hidden)
        return hidden

    return _residual(x, branch, norm, norm_first)


def _residual(
    x: Tensor, branch: Callable[[Tensor], Tensor], norm: Callable[[Tensor], Tensor], norm_first: bool
) -> Tensor:
    return x + branch(norm(x)) if norm_first else norm(x + branch(x))
