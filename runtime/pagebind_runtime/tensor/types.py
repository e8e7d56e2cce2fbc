"""Questions about types, and PyTorch's older constructors that name one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from . import dtypes
from .core import Tensor, legacy_array, wrap
from .dtypes import FROM_NUMPY, DTypeLike, to_numpy
from .ops.operands import Operand, promote_pair, result_dtype


def is_tensor(obj: object) -> TypeGuard[Tensor]:
    return isinstance(obj, Tensor)


def promote_types(type1: DTypeLike, type2: DTypeLike) -> dtypes.dtype:
    return FROM_NUMPY[promote_pair(to_numpy(type1), to_numpy(type2))]


def result_type(tensor1: Operand, tensor2: Operand) -> dtypes.dtype:
    return FROM_NUMPY[result_dtype(tensor1, tensor2)]


class finfo:
    """The limits of a floating-point type, as Python numbers."""

    def __init__(self, type: DTypeLike | None = None) -> None:
        dtype = to_numpy(type)
        if dtype.kind != "f":
            raise TypeError(f"finfo needs a floating point dtype, got {dtype}; use iinfo")
        limits = np.finfo(dtype)
        self.bits, self.dtype = limits.bits, dtype.name
        self.min, self.max, self.eps = float(limits.min), float(limits.max), float(limits.eps)
        self.tiny = self.smallest_normal = float(limits.smallest_normal)
        self.resolution = 10.0**-limits.precision


class iinfo:
    """The limits of an integer type."""

    def __init__(self, type: DTypeLike) -> None:
        dtype = to_numpy(type)
        if dtype.kind not in "iu":
            raise TypeError(f"iinfo needs an integer dtype, got {dtype}; use finfo")
        limits = np.iinfo(dtype)
        self.bits, self.dtype, self.min, self.max = limits.bits, dtype.name, limits.min, limits.max


class _Typed(type):
    """Calling such a class makes a plain Tensor, and every Tensor of its dtype is an instance."""

    dtype: dtypes.NumpyDType

    def __call__(cls, *args: Any) -> Tensor:
        return wrap(legacy_array(args, cls.dtype))

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor) and instance._data.dtype == cls.dtype


if TYPE_CHECKING:
    BoolTensor = ByteTensor = IntTensor = LongTensor = FloatTensor = DoubleTensor = Tensor
else:
    BoolTensor = _Typed("BoolTensor", (), {"dtype": np.dtype(np.bool_)})
    ByteTensor = _Typed("ByteTensor", (), {"dtype": np.dtype(np.uint8)})
    IntTensor = _Typed("IntTensor", (), {"dtype": np.dtype(np.int32)})
    LongTensor = _Typed("LongTensor", (), {"dtype": np.dtype(np.int64)})
    FloatTensor = _Typed("FloatTensor", (), {"dtype": np.dtype(np.float32)})
    DoubleTensor = _Typed("DoubleTensor", (), {"dtype": np.dtype(np.float64)})
