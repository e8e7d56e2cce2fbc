"""The bytes that a tensor and all its views share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pagebind_runtime.compute.kernels import native

from . import devices
from .dtypes import Array, NumpyDType


def memory_under(array: Array) -> Array:
    """All the bytes of the array that `array` is a view of."""
    owner: Any = array
    while owner is not None:  # NumPy's stride tricks put an object of their own between the two
        array = owner if isinstance(owner, np.ndarray) else array
        owner = getattr(owner, "base", None)
    return native.bytes_under(array)


def offset_in_memory(array: Array) -> int:
    """In elements."""
    return (array.ctypes.data - memory_under(array).ctypes.data) // array.itemsize


def laid_over(
    memory: Array, dtype: NumpyDType, offset: int, size: Sequence[int], stride: Sequence[int] | None
) -> Array:
    """An array in the bytes of `memory`. The offset and the strides count elements."""
    if stride is not None and (len(stride) != len(size) or min(stride, default=0) < 0):
        raise RuntimeError(
            f"stride must have one number for each size {list(size)}, none negative; got {list(stride)}"
        )
    strides = None if stride is None else [step * dtype.itemsize for step in stride]
    try:
        return np.ndarray(size, dtype, memory, offset * dtype.itemsize if all(size) else 0, strides)
    except (TypeError, ValueError, OverflowError):
        raise RuntimeError(
            f"sizes {list(size)}, strides {stride and list(stride)} and offset {offset} of {dtype} "
            f"do not fit a storage of {memory.size} bytes"
        ) from None


class UntypedStorage:
    """A run of bytes: new zeros, a copy of a sequence of bytes, or what `Tensor.untyped_storage` gives."""

    def __init__(self, size: int | Sequence[int] = 0, *, device: devices.DeviceLike = None) -> None:
        devices.check_device(device)
        self._bytes: Array = (
            np.zeros(size, np.uint8) if isinstance(size, int) else np.array(list(size), np.uint8)
        )
        self.device = devices.CPU

    @classmethod
    def _over(cls, memory: Array, device: devices.device = devices.CPU) -> UntypedStorage:
        storage = cls.__new__(cls)
        storage._bytes, storage.device = memory, device
        return storage

    def data_ptr(self) -> int:
        return self._bytes.ctypes.data if self._bytes.size and self.device == devices.CPU else 0

    def nbytes(self) -> int:
        return self._bytes.size

    size = __len__ = nbytes

    def element_size(self) -> int:
        return 1

    def clone(self) -> UntypedStorage:
        return self._over(self._values().copy())

    def copy_(self, source: UntypedStorage, non_blocking: bool = False) -> UntypedStorage:
        if source.nbytes() != self.nbytes():
            raise RuntimeError(
                f"cannot copy a storage of {source.nbytes()} bytes into one of {self.nbytes()}"
            )
        self._values()[:] = source._values()
        return self

    def fill_(self, value: int) -> UntypedStorage:
        self._values().fill(value)
        return self

    def tolist(self) -> list[int]:
        return list(self._values().tobytes())

    def _values(self) -> Array:
        if self.device != devices.CPU:
            raise RuntimeError("a storage on the meta device holds no bytes")
        return self._bytes

    def __getitem__(self, index: int | slice) -> Any:
        if not isinstance(index, slice):
            return int(self._values()[index])
        if index.step not in (None, 1):
            raise RuntimeError(f"a storage can be sliced only with a step of 1, got {index.step}")
        # Through a memoryview, so that the slice is the whole storage of the tensors that are laid over it.
        return self._over(np.asarray(self._bytes[index].data), self.device)

    def __setitem__(self, index: int | slice, value: int) -> None:
        self._values()[index] = value

    def __repr__(self) -> str:
        return f"<UntypedStorage of {self.nbytes()} bytes>"
