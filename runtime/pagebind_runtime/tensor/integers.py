"""Integer inputs for the few activations that PyTorch computes on them. The kernels take only floats."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from . import Tensor, wrap
from .core import native_array


def holds_integers(input: Any) -> bool:
    return (input._data if isinstance(input, Tensor) else np.asarray(input)).dtype.kind in "iu"


def on_integers(method: Callable[[Tensor], Tensor], input: Any, inplace: bool = False) -> Any:
    """What a Tensor's `method` gives, as an array if `input` is one."""
    is_tensor = isinstance(input, Tensor)
    result = method(input) if is_tensor else method(wrap(native_array(input)))._data
    if not inplace:
        return result
    input[...] = result
    return input
