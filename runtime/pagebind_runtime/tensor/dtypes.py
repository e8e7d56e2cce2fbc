"""Element types and the one device, spelled as in PyTorch."""

from __future__ import annotations

import builtins
from typing import Any, TypeAlias

import numpy as np

from .limits import unsupported

Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"
NumpyDType: TypeAlias = "np.dtype[Any]"


class dtype:
    """An element type. NumPy accepts it wherever it takes one of its own, through the `dtype` attribute."""

    __slots__ = ("dtype", "is_complex", "is_floating_point", "is_signed", "itemsize", "name")

    def __init__(self, name: str) -> None:
        self.name = name
        self.dtype: NumpyDType = np.dtype(name)
        self.itemsize = self.dtype.itemsize
        self.is_floating_point = self.dtype.kind == "f"
        self.is_signed = self.dtype.kind in "fi"
        self.is_complex = False

    def __repr__(self) -> str:
        return f"penlight.{self.name}"

    def __reduce__(self) -> str:
        return self.name


DTypeLike: TypeAlias = "dtype | np.dtype[Any] | type | str"

bool = dtype("bool")
uint8 = dtype("uint8")
uint16 = dtype("uint16")
uint32 = dtype("uint32")
uint64 = dtype("uint64")
int8 = dtype("int8")
int16 = dtype("int16")
int32 = dtype("int32")
int64 = dtype("int64")
float16 = dtype("float16")
float32 = dtype("float32")
float64 = dtype("float64")

FROM_NUMPY = {
    each.dtype: each
    for each in (bool, uint8, uint16, uint32, uint64, int8, int16, int32, int64, float16, float32, float64)
}

_default = float32


def get_default_dtype() -> dtype:
    """The type of new floating-point tensors and parameters."""
    return _default


def set_default_dtype(d: DTypeLike) -> None:
    """Choose float32 or float64 for new floating-point tensors and parameters."""
    global _default
    chosen = FROM_NUMPY[to_numpy(d)]
    if chosen not in (float32, float64):
        raise TypeError(f"the default dtype must be float32 or float64, got {chosen}")
    _default = chosen


def to_numpy(value: DTypeLike | None) -> NumpyDType:
    """NumPy's type for one of ours, NumPy's or Python's. None stands for the default floating-point type."""
    if value is None:
        return _default.dtype
    if isinstance(value, dtype):
        return value.dtype
    try:
        return FROM_NUMPY[np.dtype(value).newbyteorder("=")].dtype
    except (TypeError, KeyError):
        names = ", ".join(each.name for each in FROM_NUMPY.values())
        raise TypeError(f"dtype must be one of {names}; got {value!r}") from None


class device:
    """Where a tensor lives. Any device can be named, so that programs can compare them; only the CPU works."""

    __slots__ = ("index", "type")

    def __init__(self, type: str | device, index: int | None = None) -> None:
        if not isinstance(type, str | device):
            raise TypeError(f"device must be a string such as 'cpu', got {type!r}")
        kind, _, number = str(type).partition(":")
        self.type: str = kind
        self.index: int | None = int(number) if number else index

    def __eq__(self, other: object) -> builtins.bool:
        return isinstance(other, device) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type={self.type!r}{index})"


DeviceLike: TypeAlias = "device | str | None"
CPU = device("cpu")


def check_device(value: DeviceLike | int) -> None:
    if value is not None and (isinstance(value, int) or device(value).type != "cpu"):
        raise unsupported(f"device {str(value)!r} (only 'cpu' exists)")
