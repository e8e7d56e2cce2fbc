"""The one place where matrices are multiplied.

Floating-point products run on the kernel pool. NumPy's BLAS would bring threads of its own, which go on
spinning after a call and take the cores from the next kernel.
"""

from __future__ import annotations

import functools

import numpy as np

from . import Array
from .contraction import Axis, Contraction
from .kernels import dense, empty
from .quiet import quiet

_Sizes = tuple[int, ...]
_REALS = (np.dtype(np.float32), np.dtype(np.float64))


def matmul(a: Array, b: Array, bias: Array | None = None) -> Array:
    """`a @ b` with NumPy's rules, for arrays of one dtype and any strides. The result is a new array.

    `bias` is added to it, and has one element for each column of `b`.
    """
    dtype = a.dtype
    if dtype not in _REALS or b.dtype != dtype or not (a.flags.aligned and b.flags.aligned):
        product = quiet().run(np.matmul, a, b)
        return np.asarray(product if bias is None else quiet().run(np.add, product, bias))
    shape, contraction = _plan(a.shape, a.strides, b.shape, b.strides, dtype.itemsize)
    if bias is not None:
        if b.ndim < 2 or bias.shape != shape[-1:]:
            raise ValueError(f"bias must have one element for each column of {b.shape}, got {bias.shape}")
        bias = dense(bias)
    out = empty(shape, dtype)
    contraction(a, b, out, bias)
    return out


@functools.lru_cache(maxsize=1024)
def _plan(
    a_shape: _Sizes, a_strides: _Sizes, b_shape: _Sizes, b_strides: _Sizes, itemsize: int
) -> tuple[_Sizes, Contraction]:
    a = [Axis(size, a=stride // itemsize) for size, stride in zip(a_shape, a_strides, strict=True)]
    b = [Axis(size, b=stride // itemsize) for size, stride in zip(b_shape, b_strides, strict=True)]
    columns = [b.pop()] if len(b) > 1 else []
    if not a or not b or a[-1].size != b[-1].size:
        raise ValueError(f"matrices of shapes {a_shape} and {b_shape} cannot be multiplied")
    depth = Axis(a[-1].size, a.pop().a, b.pop().b)
    rows = [a.pop()] if a else []
    sizes = np.broadcast_shapes([axis.size for axis in a], [axis.size for axis in b]) if a or b else ()
    batch = [Axis(size, _stride(a, i).a, _stride(b, i).b) for i, size in enumerate(sizes, -len(sizes))]

    kept, step = [*batch, *rows, *columns], 1
    for axis in reversed(kept):
        axis.out, step = step, step * axis.size
    for axis in columns:
        axis.bias = 1
    # Where b is shared, one tall product packs it once.
    while batch and batch[-1].b == 0:
        rows.insert(0, batch.pop())
    return tuple(axis.size for axis in kept), Contraction(batch, rows, columns, [depth])


def _stride(axes: list[Axis], index: int) -> Axis:
    """The axis at a negative index, or one that does not move if it is broadcast."""
    return axes[index] if -index <= len(axes) and axes[index].size != 1 else Axis(1)
