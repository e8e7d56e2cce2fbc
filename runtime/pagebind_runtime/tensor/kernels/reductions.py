"""Sums, products and moments over any dimensions. However long a sum is, it is kept in double precision."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

from pagebind_runtime.compute.kernels import empty, load_own
from pagebind_runtime.compute.quiet import quiet

from ..core import Needs, Tensor, wrap
from ..dims import Dims, named_axes
from ..dtypes import Array, DTypeLike, to_numpy
from ..graph import TensorGradients, derive, linear_in
from ..promotion import INT64, require_inexact
from ..table import ops
from .lines import Lines, is_real, lines_of, shaped

_kernels = load_own("reduce")
_SUM, _PRODUCT, _SQUARES, _DEVIATIONS = range(4)


def _fold(kind: int, x: Array, lines: Lines, divisor: float = 1, root: bool = False) -> Array:
    if not x.flags.c_contiguous and x.T.flags.c_contiguous and x.ndim == 2:  # as it lies, with no copy
        turned = lines_of(x.T.shape, tuple([1 - axis for axis in lines.axes]), False)
        return _fold(kind, x.T, turned, divisor, root).reshape(lines.shape)
    output = empty(lines.shape, x.dtype)
    _kernels.fold(
        1, x.size, lines.dense(x), output, kind, lines.outer, lines.length, lines.inner, divisor, root
    )
    return output


def _total(input: Tensor, lines: Lines, divisor: int, dtype: Any) -> Tensor:
    x = input._data
    if x.dtype.kind == "b" and dtype.kind == "i" and lines.length == x.size:
        output = np.full(lines.shape, np.count_nonzero(x), dtype)
    elif not is_real(x):
        total = quiet().run(np.add.reduce, x, lines.axes, np.complex128 if dtype.kind == "c" else dtype)
        output = shaped(total if divisor == 1 else quiet().run(np.divide, total, divisor), lines).astype(
            dtype, copy=False
        )
    elif lines.order is not None and lines.inner == 1 and x.flags.c_contiguous and x.size:
        # As for a bias among channels: the last axes first, which leaves little to rearrange.
        last = builtins.max([axis for axis in range(x.ndim) if axis not in lines.axes]) + 1
        rows = _fold(_SUM, x, lines_of(x.shape, tuple(range(last, x.ndim)), True)) if last < x.ndim else x
        output = _fold(_SUM, rows, lines_of(rows.shape, lines.axes, False), divisor).reshape(lines.shape)
    else:
        output = _fold(_SUM, x, lines, divisor)
    shape = x.shape
    return linear_in(
        input, output, lambda grad: lines.spread(grad if divisor == 1 else grad / divisor).expand(shape)
    )


def _needs_cast(input: Tensor, dtype: DTypeLike | None) -> bool:
    """NumPy widens integers a block at a time, so they need no copy."""
    if dtype is None or (wanted := to_numpy(dtype)) == input._data.dtype:
        return False
    return not (input._data.dtype.kind in "biu" and wanted.kind in "iu")


def _accumulator(x: Array, dtype: DTypeLike | None) -> Any:
    return to_numpy(dtype) if dtype is not None else INT64 if x.dtype.kind in "biu" else x.dtype


def sum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DTypeLike | None = None) -> Tensor:
    """Integers and flags add up to int64."""
    if _needs_cast(input, dtype):
        return ops.sum(input.to(dtype), dim, keepdim).to(dtype)
    x = input._data
    return _total(input, lines_of(x.shape, dim, keepdim), 1, _accumulator(x, dtype))


def mean(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DTypeLike | None = None) -> Tensor:
    if _needs_cast(input, dtype):
        return ops.mean(input.to(dtype), dim, keepdim)
    require_inexact(input, "mean")
    lines = lines_of(input._data.shape, dim, keepdim)
    return _total(input, lines, lines.length, input._data.dtype)


def prod(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: DTypeLike | None = None
) -> Tensor:
    if _needs_cast(input, dtype):
        return ops.prod(input.to(dtype), dim, keepdim).to(dtype)
    x = input._data
    lines = lines_of(x.shape, dim, keepdim)
    if is_real(x):
        output = _fold(_PRODUCT, x, lines)
    else:
        output = shaped(quiet().run(np.multiply.reduce, x, lines.axes, _accumulator(x, dtype)), lines)

    def backward(grad: Tensor, _: Needs) -> TensorGradients:
        # The product of all the others: of those before each element, times those after it.
        line = input.reshape(lines.outer, lines.length, lines.inner)
        one = line.new_ones(lines.outer, 1, lines.inner)
        before, after = (ops.cat([one, part], 1)[:, :-1].cumprod(1) for part in (line, line.flip(1)))
        return (lines.spread(grad) * (before * after.flip(1)).reshape(input.shape).conj(),)

    return derive(output, (input,), backward, (input,))


def length(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """The Euclidean norm. Its gradient at zero is zero."""
    lines = lines_of(input._data.shape, dim, keepdim)

    def backward(grad: Tensor, _: Needs, output: Tensor) -> TensorGradients:
        return (input * lines.spread(_over(grad, output)),)

    return derive(_fold(_SQUARES, input._data, lines, root=True), (input,), backward, (input,), True)


def _over(grad: Tensor, root: Tensor) -> Tensor:
    vanishes = root == 0
    return (grad / root.masked_fill(vanishes, 1)).masked_fill(vanishes, 0)


def _deviation(input: Tensor, dim: Any, unbiased: Any, keepdim: bool, correction: Any, root: bool) -> Tensor:
    if isinstance(dim, bool):  # var(input, unbiased)
        dim, unbiased = None, dim
    require_inexact(input, "std" if root else "var")
    if input._data.dtype.kind == "c":
        real, imaginary = (
            _deviation(part, dim, unbiased, keepdim, correction, False) for part in (input.real, input.imag)
        )
        return (real + imaginary).sqrt() if root else real + imaginary
    lines = lines_of(input._data.shape, dim, keepdim)
    freedom = builtins.max(
        0, lines.length - (correction if correction is not None else unbiased is None or bool(unbiased))
    )

    def backward(grad: Tensor, _: Needs, output: Tensor | None = None) -> TensorGradients:
        scale = 2 * grad if output is None else _over(grad, output)
        return ((input - input.mean(lines.axes, True)) * lines.spread(scale / freedom),)

    return derive(_fold(_DEVIATIONS, input._data, lines, freedom, root), (input,), backward, (input,), root)


def var(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    return _deviation(input, dim, unbiased, keepdim, correction, False)


def std(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    return _deviation(input, dim, unbiased, keepdim, correction, True)


def _truth(reduce: np.ufunc, input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    """uint8, PyTorch's older mask, keeps its type."""
    x = input._data
    found = reduce.reduce(
        x if x.dtype.kind == "b" else (input != 0)._data, named_axes(dim, x.ndim), keepdims=keepdim
    )
    return wrap(np.asarray(found, np.uint8 if x.dtype == np.uint8 else bool, order="C"))


def all(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return _truth(np.logical_and, input, dim, keepdim)


def any(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return _truth(np.logical_or, input, dim, keepdim)
