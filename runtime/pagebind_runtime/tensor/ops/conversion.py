"""Copies, casts, and the ways out to Python, NumPy and DLPack."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, overload

import numpy as np

from pagebind_runtime.compute.quiet import quiet

from .. import dtypes
from ..core import Tensor
from ..dtypes import Array, DeviceLike, DTypeLike
from ..graph import mark_changed, record, tracks
from ..printing import describe
from .calling import operation
from .operands import copy_as

_OLDER_NAMES = {"uint8": "Byte", "int8": "Char", "int16": "Short", "int32": "Int", "int64": "Long"}
_OLDER_NAMES |= {"float16": "Half", "float32": "Float", "float64": "Double"}


def _copy(input: Tensor, output: Array) -> Tensor:
    return record(output, (input,), lambda grad, _: (grad,), reusable=True)


@operation
def clone(input: Tensor) -> Tensor:
    return _copy(input, copy_as(input._data, input._data.dtype))


def contiguous(input: Tensor) -> Tensor:
    return input if input._data.flags.c_contiguous else _copy(input, input._data.copy())


def to(
    input: Tensor,
    *targets: Tensor | DTypeLike | DeviceLike,
    device: DeviceLike = None,
    dtype: DTypeLike | None = None,
    non_blocking: bool = False,
    copy: bool = False,
) -> Tensor:
    """Cast to a dtype, or to another tensor's. The only device is the CPU."""
    chosen = chosen_dtype(targets, device, dtype)
    if len(targets) > 2 and isinstance(targets[-2], bool):  # non_blocking, and then copy
        copy = bool(targets[-1])
    target = input._data.dtype if chosen is None else dtypes.to_numpy(chosen)
    if target == input._data.dtype and not copy:
        return input
    return _copy(input, quiet().run(copy_as, input._data, target))


def chosen_dtype(targets: tuple[Any, ...], device: DeviceLike, dtype: DTypeLike | None) -> DTypeLike | None:
    """The dtype among the arguments of a `to` method, whose devices are checked."""
    dtypes.check_device(device)
    for target in targets:
        if isinstance(target, Tensor):
            dtype = target.dtype
        elif isinstance(target, str | int | dtypes.device):
            dtypes.check_device(None if isinstance(target, bool) else target)  # a bool is non_blocking
        elif target is not None:
            dtype = target
    return dtype


def caster(dtype: dtypes.dtype) -> Callable[[Tensor], Tensor]:
    return lambda input: to(input, dtype=dtype)


def type_as(input: Tensor, other: Tensor) -> Tensor:
    return to(input, other)


@overload
def cast_type(input: Tensor) -> str: ...
@overload
def cast_type(input: Tensor, dtype: DTypeLike) -> Tensor: ...
def cast_type(input: Tensor, dtype: DTypeLike | None = None) -> Tensor | str:
    """A cast; or with no argument, the name of the tensor's type in PyTorch's older spelling."""
    if dtype is not None:
        return to(input, dtype=dtype)
    name = input.dtype.name
    return f"penlight.{_OLDER_NAMES.get(name, name.title())}Tensor"


def itself(input: Tensor) -> Tensor:
    return input


def cuda(input: Tensor, *args: object, **kwargs: object) -> Tensor:
    return to(input, "cuda")


@operation
def is_floating_point(input: Tensor) -> bool:
    return input._data.dtype.kind == "f"


def is_complex(input: Tensor) -> bool:
    return False


def defined(input: Tensor) -> bool:
    return True


def put(input: Tensor, x: Any) -> Tensor:
    """C++'s assignment, as JavaCPP spells it: `input` takes the data of `x`, and stays the same object."""
    input.data = x
    mark_changed(input)
    return input


def scalar_type(input: Tensor) -> dtypes.dtype:
    return input.dtype


def element_size(input: Tensor) -> int:
    return input._data.itemsize


def data_ptr(input: Tensor) -> int:
    return input._data.ctypes.data


def item(input: Tensor) -> Any:
    """The only element, as a Python number."""
    if input._data.size != 1:
        raise RuntimeError(f"a tensor with {input._data.size} elements cannot be converted to a number")
    return input._data.item()


def to_float(input: Tensor) -> float:
    return float(item(input))


def to_int(input: Tensor) -> int:
    return int(item(input))


def to_bool(input: Tensor) -> bool:
    if input._data.size != 1:
        raise RuntimeError(
            f"the truth of a tensor with {input._data.size} elements is ambiguous; use any() or all()"
        )
    return bool(item(input))


def to_index(input: Tensor) -> int:
    if input._data.size != 1 or input._data.dtype.kind == "f":
        raise TypeError("only an integer tensor of one element can be used as an index")
    return to_int(input)


def item_float(input: Tensor) -> float:
    return float(quiet().run(np.float32, item(input)))


def integer_item(dtype: dtypes.dtype) -> Callable[[Tensor], int]:
    """`item_int` and its kin, which like libtorch refuse a value that does not fit."""

    def method(input: Tensor) -> int:
        value, limits = item(input), np.iinfo(dtype.dtype)
        if not limits.min <= value <= limits.max:
            raise RuntimeError(f"value {value} cannot be converted to {dtype.name} without overflow")
        return int(value)

    return method


def tolist(input: Tensor) -> Any:
    return input._data.tolist()


def numpy(input: Tensor, *, force: bool = False) -> Array:
    """The tensor's memory as an array. Autograd does not notice writes through it."""
    if not force and tracks(input):
        raise RuntimeError("cannot call numpy() on a tensor that requires grad; use tensor.detach().numpy()")
    return input._data.view()


def to_array(input: Tensor, dtype: Any = None, copy: bool | None = None) -> Array:
    return np.array(numpy(input), dtype, copy=copy)


def to_dlpack(input: Tensor, **options: Any) -> Any:
    if tracks(input):
        raise BufferError("cannot export a tensor that requires grad; use tensor.detach()")
    return input._data.__dlpack__(**options)


def dlpack_device(input: Tensor) -> Any:
    return input._data.__dlpack_device__()


def length(input: Tensor) -> int:
    if not input._data.ndim:
        raise TypeError("len() of a 0-d tensor")
    return len(input._data)


def contains(input: Tensor, element: Any) -> bool:
    return bool(input.eq(element)._data.any())


def to_text(input: Tensor) -> str:
    return describe(input)


def formatted(input: Tensor, format_spec: str) -> str:
    return format(input._data.item() if not input._data.ndim else str(input), format_spec)
