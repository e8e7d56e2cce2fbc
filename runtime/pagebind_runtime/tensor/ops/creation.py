"""New tensors, from data or from a shape."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypedDict, Unpack

import numpy as np

from pagebind_runtime.compute.quiet import quiet

from ..core import Tensor, legacy_array, native_array, wrap
from ..dtypes import Array, DeviceLike, DTypeLike, NumpyDType, check_device, to_numpy
from .arithmetic import fill_value
from .nested import from_nested
from .operands import INT64, Number, Sizes, array_of, result_dtype, sizes_of


class Options(TypedDict, total=False):
    """The keywords that every constructor takes."""

    dtype: DTypeLike | None
    device: DeviceLike
    requires_grad: bool
    pin_memory: bool


def build(make: Callable[[NumpyDType], Array], default: NumpyDType | None, options: Options) -> Tensor:
    """Apply `options` around `make(dtype)`. With no `default`, it is the default floating-point type."""
    for name in options:
        if name not in Options.__optional_keys__:
            raise TypeError(f"got an unexpected keyword argument {name!r}")
    check_device(options.get("device"))
    dtype = options.get("dtype")
    result = wrap(quiet().run(make, to_numpy(default if dtype is None else dtype)))
    return result.requires_grad_() if options.get("requires_grad") else result


def shape_of(sizes: Sequence[Any], size: Sequence[int] | None = None) -> tuple[int, ...]:
    shape = sizes_of(sizes, size)
    if min(shape, default=0) < 0:
        raise RuntimeError(f"cannot create a tensor with a negative dimension: {list(shape)}")
    return shape


def tensor(data: Any, **options: Unpack[Options]) -> Tensor:
    """A copy of `data`. An array keeps its dtype; Python floats take the default one."""
    array, inferred = from_nested(data)
    return build(lambda dtype: np.array(array, dtype, order="C"), inferred, options)


def as_tensor(data: Any, dtype: DTypeLike | None = None, device: DeviceLike = None) -> Tensor:
    """`data` as a tensor, sharing its memory if it can."""
    if isinstance(data, np.ndarray):
        data = from_numpy(data)
    if isinstance(data, Tensor):
        return data.to(device=device, dtype=dtype)
    return tensor(data, dtype=dtype, device=device)


def from_numpy(ndarray: Array) -> Tensor:
    """A tensor over the memory of `ndarray`. Only an array in foreign byte order is copied."""
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"expected a NumPy array, got {type(ndarray).__name__}")
    return wrap(native_array(ndarray).view())


class _Capsule:
    """What `to_dlpack` returns, in the protocol that NumPy asks for."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __dlpack__(self, **options: object) -> object:
        return self._capsule


def from_dlpack(ext_tensor: Any, *, device: DeviceLike = None, copy: bool | None = None) -> Tensor:
    """A tensor over the memory of a DLPack capsule, or of any CPU object with a `__dlpack__` method."""
    check_device(device)
    source: Any = _Capsule(ext_tensor) if type(ext_tensor).__name__ == "PyCapsule" else ext_tensor
    array = native_array(np.from_dlpack(source))
    return wrap(array.copy("K") if copy else array)


def empty(*sizes: Sizes, size: Sequence[int] | None = None, **options: Unpack[Options]) -> Tensor:
    return build(lambda dtype: np.empty(shape_of(sizes, size), dtype), None, options)


def zeros(*sizes: Sizes, size: Sequence[int] | None = None, **options: Unpack[Options]) -> Tensor:
    return build(lambda dtype: np.zeros(shape_of(sizes, size), dtype), None, options)


def ones(*sizes: Sizes, size: Sequence[int] | None = None, **options: Unpack[Options]) -> Tensor:
    return build(lambda dtype: np.ones(shape_of(sizes, size), dtype), None, options)


def full(size: Sequence[int], fill_value: Number | Tensor, **options: Unpack[Options]) -> Tensor:
    return build(lambda dtype: _filled(size, fill_value, dtype), result_dtype(fill_value), options)


def _filled(size: Sequence[int], value: Any, dtype: NumpyDType) -> Array:
    return np.full(shape_of((size,)), fill_value(value, dtype), dtype)


def shaped_like(input: Tensor | Array, make: Callable[..., Tensor], options: Options) -> Tensor:
    """`make(shape, **options)`, with the dtype of `input` and its order of dimensions in memory."""
    array, options = array_of(input), like(input, options)
    if array.flags.c_contiguous or 0 in array.strides:
        return make(array.shape, **options)
    order = sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))
    result = make([array.shape[axis] for axis in order], **options)
    result._data = result._data.transpose(np.argsort(order))
    return result


def like(input: Tensor | Array, options: Options) -> Options:
    """`options`, with the dtype of `input` unless they name one."""
    return options if options.get("dtype") is not None else {**options, "dtype": array_of(input).dtype}


def empty_like(input: Tensor | Array, **options: Unpack[Options]) -> Tensor:
    return shaped_like(input, empty, options)


def zeros_like(input: Tensor | Array, **options: Unpack[Options]) -> Tensor:
    return shaped_like(input, zeros, options)


def ones_like(input: Tensor | Array, **options: Unpack[Options]) -> Tensor:
    return shaped_like(input, ones, options)


def full_like(input: Tensor | Array, fill_value: Number | Tensor, **options: Unpack[Options]) -> Tensor:
    return shaped_like(input, functools.partial(full, fill_value=fill_value), options)


def new_empty(
    input: Tensor, *sizes: Sizes, size: Sequence[int] | None = None, **options: Unpack[Options]
) -> Tensor:
    return empty(*sizes, size=size, **like(input, options))


def new_zeros(
    input: Tensor, *sizes: Sizes, size: Sequence[int] | None = None, **options: Unpack[Options]
) -> Tensor:
    return zeros(*sizes, size=size, **like(input, options))


def new_ones(
    input: Tensor, *sizes: Sizes, size: Sequence[int] | None = None, **options: Unpack[Options]
) -> Tensor:
    return ones(*sizes, size=size, **like(input, options))


def new_full(input: Tensor, size: Sequence[int], fill_value: Number, **options: Unpack[Options]) -> Tensor:
    return full(size, fill_value, **like(input, options))


def new_tensor(input: Tensor, data: Any, **options: Unpack[Options]) -> Tensor:
    return tensor(data, **like(input, options))


def new(input: Tensor, *args: Any) -> Tensor:
    return wrap(legacy_array(args, input._data.dtype))


def arange(
    start: Number | Tensor = 0,
    end: Number | Tensor | None = None,
    step: Number = 1,
    **options: Unpack[Options],
) -> Tensor:
    """From `start` up to but not including `end`; one argument is the end."""
    first, last, stride = (
        array_of(value).item() for value in ((0, start, step) if end is None else (start, end, step))
    )
    if stride == 0 or not math.isfinite(last - first) or (last - first) * stride < 0:
        raise RuntimeError(f"cannot go from {first} to {last} in steps of {stride}")
    whole = all(isinstance(value, int) for value in (first, last, stride))
    count = -((first - last) // stride) if whole else math.ceil((last - first) / stride)
    return build(
        lambda dtype: (first + np.arange(count) * stride).astype(dtype), INT64 if whole else None, options
    )


def linspace(start: Number, end: Number, steps: int, **options: Unpack[Options]) -> Tensor:
    return build(
        lambda dtype: np.linspace(float(start), float(end), shape_of([steps])[0]).astype(dtype), None, options
    )


def logspace(
    start: Number, end: Number, steps: int, base: float = 10.0, **options: Unpack[Options]
) -> Tensor:
    exponents = linspace(start, end, steps, dtype=np.float64)._data
    return build(lambda dtype: (base**exponents).astype(dtype), None, options)


def eye(n: int, m: int | None = None, **options: Unpack[Options]) -> Tensor:
    rows, columns = shape_of((n, n if m is None else m))
    return build(lambda dtype: np.eye(rows, columns, dtype=dtype), None, options)
