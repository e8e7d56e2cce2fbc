"""Tensor's members as JavaCPP spells them, where PyTorch has no method of that name."""

from __future__ import annotations

from typing import Any

import numpy as np

from pagebind_runtime.compute.quiet import quiet
from pagebind_runtime.javacpp import primitives
from pagebind_runtime.tensor import Tensor, dtypes
from pagebind_runtime.tensor.results import Extents
from pagebind_runtime.tensor.storage import memory_under

from .arguments import TensorOptions

_POINTERS = {
    **{"bool": "Bool", "uint8": "Byte", "int8": "Byte", "int16": "Short"},
    **{"int32": "Int", "int64": "Long", "float32": "Float", "float64": "Double"},
}


def sizes(input: Tensor, dim: int | None = None) -> Any:
    return Extents(input.shape) if dim is None else input.size(dim)


def strides(input: Tensor) -> Extents:
    return Extents(input.stride())


def item_as(input: Tensor, name: str) -> Any:
    """As in libtorch, a value that an integer type cannot hold is refused."""
    value, dtype = input.item(), dtypes.BY_NAME[name].dtype
    if dtype.kind in "iu" and not np.iinfo(dtype).min <= value <= np.iinfo(dtype).max:
        raise RuntimeError(f"value {value} cannot be converted to {name} without overflow")
    return quiet().run(dtype.type, value).item()


def pointer_to(input: Tensor, name: str) -> Any:
    """From the tensor's first element to the end of its storage, which the pointer keeps alive."""
    if input.dtype.name != name:
        raise RuntimeError(f"expected a tensor of {name}, got {input.dtype}")
    array = input.numpy(force=True)
    memory = memory_under(array)[input.storage_offset() * array.itemsize :]
    cls = getattr(primitives, f"{_POINTERS[name]}Pointer")
    return cls._at(cls._over(memory.data, memory.ctypes.data))


def options(input: Tensor) -> Any:
    return TensorOptions(input.dtype).device(input.device)
