"""Runs the kernels that are generated from formulas: arguments in, a result and its backward out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .family import Family
from .halved import Halved
from .launch import Backward, Kernel
from .results import Results, with_draws
from .variant import Updates

__all__ = ["Backward", "Family", "Kernel", "formula"]


def formula(name: str, forward: Kernel, backward: Backward | None = None, **keys: Any) -> Callable[..., Any]:
    """A function of the tensors, the scalars, then the mode's argument and `dim` if the operation has them."""
    if "u" in forward.roles.lower():
        return Updates(name, forward, backward, **keys).call
    if "halves" in keys:
        return Halved(name, forward, backward, **keys).entry()
    draws = keys.pop("draws", 0)
    variant = Results(name, forward, backward, **keys)
    return with_draws(variant, draws) if draws else variant.entry()
