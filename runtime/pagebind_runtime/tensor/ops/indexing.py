"""Reading and writing elements by position or by mask."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Literal, overload

import numpy as np

from pagebind_runtime.compute.quiet import quiet

from ..core import Tensor, wrap
from ..dtypes import Array
from ..graph import Gradients, Needs, check_inplace, link_view, needs_grad, record, record_inplace
from .arithmetic import fill_value, mask_of, where
from .calling import operation
from .operands import CATEGORY, Operand, array_of, axis_of, contiguous, indices_of

Index = tuple[Any, ...]
_ALL = slice(None)
_MOST_PARTS = 32
_STRUCTURED = (Tensor, np.ndarray, Sequence, slice, type(None), type(...))


def _part(part: Any) -> Any:
    """One entry of an index, as an int, a slice, None, an ellipsis or an array."""
    if type(part) is int or part is None or part is Ellipsis:
        return part
    if type(part) is slice:
        if part.step is not None and part.step <= 0:
            raise ValueError("a slice's step must be greater than zero; use flip() to reverse")
        return part
    array = part._data if isinstance(part, Tensor) else np.asarray(part)
    if array.size == 0 and isinstance(part, Sequence):
        return array.astype(np.intp)
    if array.dtype.kind not in "biu":
        raise IndexError(f"an index must hold integers or booleans, got {array.dtype}")
    if array.dtype == np.uint8 and not isinstance(part, np.integer):  # PyTorch's older spelling of a mask
        return array.astype(bool)
    return array if array.ndim or array.dtype.kind == "b" else int(array)


def _parts(index: Any) -> Index:
    """As in PyTorch, a short list that holds more than numbers stands for a tuple."""
    if isinstance(index, list) and len(index) < _MOST_PARTS:
        return tuple(index) if any(isinstance(part, _STRUCTURED) for part in index) else (index,)
    return index if isinstance(index, tuple) else (index,)


def _plan(parts: Index) -> tuple[Index, Index | None]:
    """An index that makes a view, and one of arrays (if any) to apply to that view.

    PyTorch applies integers first, where NumPy would treat them as arrays and may reorder the dimensions.
    """
    basic: list[Any] = []
    arrays: list[Any] = []
    advanced = ellipsis = False
    for part in map(_part, parts):
        if type(part) is np.ndarray:
            advanced = True
            basic += [_ALL] * (part.ndim if part.dtype.kind == "b" else 1)
            arrays.append(part)
        else:
            ellipsis |= part is Ellipsis
            basic.append(part)
            if type(part) is not int:
                arrays.append(part if part is Ellipsis else _ALL)
    if not ellipsis:
        basic.append(Ellipsis)  # so that one element comes as a 0-d view
    return tuple(basic), tuple(arrays) if advanced else None


def getitem(input: Tensor, index: Any) -> Tensor:
    parts = _parts(index)
    basic, arrays = _plan(parts)
    shape, view = input._data.shape, input._data[basic]

    def backward(grad: Array, _: Needs) -> Gradients:
        result = np.zeros(shape, grad.dtype)
        if arrays is None:
            result[basic] = grad
        else:
            np.add.at(result[basic], arrays, grad)
        return (result,)

    if arrays is None:
        return link_view(record(view, (input,), backward, reusable=True), input)
    return record(contiguous(view[arrays]), (input,), backward, parts)


def setitem(input: Tensor, index: Any, value: Any) -> None:
    _put(input, _parts(index), value, False)


def _put(input: Tensor, parts: Index, value: Any, accumulate: bool) -> Tensor:
    check_inplace(input)
    basic, arrays = _plan(parts)
    chosen: Any = ... if arrays is None else arrays
    values = quiet().run(fill_value, value, input._data.dtype)
    rank = values.ndim
    while values.ndim and values.shape[0] == 1:
        values = values[0, ...]
    try:
        if accumulate:
            quiet().run(np.add.at, input._data[basic], chosen, values)
        else:
            input._data[basic][chosen] = values
    except (ValueError, TypeError) as error:
        raise RuntimeError(f"cannot assign a value of shape {list(np.shape(values))}: {error}") from None

    def backward(grad: Array, needs: Needs) -> Gradients:
        taken = np.asarray(grad[basic][chosen])
        if needs[0] and not accumulate:
            grad = grad.copy()
            grad[basic][chosen] = 0
        return grad, taken.reshape((1,) * (rank - taken.ndim) + taken.shape)

    return record_inplace(input, (input, value), backward, parts, reusable=arrays is None)


def _fitting(source: Any, input: Tensor) -> Any:
    """`source`, unless writing it into `input` would cut off its fractions or its magnitude."""
    if isinstance(source, Tensor) and CATEGORY[source._data.dtype.kind] > CATEGORY[input._data.dtype.kind]:
        raise RuntimeError(f"cannot write values of {source.dtype} into a tensor of {input.dtype}; cast them")
    return source


def index_put_(input: Tensor, indices: Sequence[Tensor], values: Operand, accumulate: bool = False) -> Tensor:
    return _put(input, tuple(indices), _fitting(values, input), accumulate)


@operation
def index_put(input: Tensor, indices: Sequence[Tensor], values: Operand, accumulate: bool = False) -> Tensor:
    return index_put_(input.clone(), indices, values, accumulate)


def iterate(input: Tensor) -> Iterator[Tensor]:
    if not input._data.ndim:
        raise TypeError("iteration over a 0-d tensor")
    if needs_grad(input):
        return iter(input.unbind())
    return (getitem(input, row) for row in range(len(input._data)))


def _along(input: Tensor, dim: int, index: Tensor | Array) -> Index:
    """The index of whole slices along `dim`."""
    if array_of(index).ndim > 1:
        raise IndexError(f"index must be a vector, got shape {list(array_of(index).shape)}")
    try:
        positions = indices_of(index, input.size(dim))
    except RuntimeError as error:
        raise IndexError(*error.args) from None
    return (_ALL,) * axis_of(dim, input.ndim) + (positions.flatten(),)


@operation
def index_select(input: Tensor, dim: int, index: Tensor | Array) -> Tensor:
    return getitem(input, _along(input, dim, index))


def index_add_(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1) -> Tensor:
    scaled = source if alpha == 1 else source * fill_value(alpha, input._data.dtype).item()
    return _put(input, _along(input, dim, index), _fitting(scaled, input), True)


def index_copy_(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    return _put(input, _along(input, dim, index), _fitting(source, input), False)


def index_fill_(input: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
    *others, positions = _along(input, dim, index)
    return _put(input, (*others, np.unique(positions)), value, False)  # a slice is filled once


@operation
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1) -> Tensor:
    return index_add_(input.clone(), dim, index, source, alpha=alpha)


@operation
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    return index_copy_(input.clone(), dim, index, source)


@operation
def index_fill(input: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
    return index_fill_(input.clone(), dim, index, value)


def _coordinates(input: Tensor, dim: int, index: Tensor | Array) -> Index:
    """The index of single elements: `index` along `dim`, and each element's own position along the others."""
    shape, axis = input._data.shape, axis_of(dim, input.ndim)
    if not shape:
        return (indices_of(index, 1) == 0,)
    positions = indices_of(index, shape[axis])
    if positions.ndim != len(shape) or any(
        used > size
        for other, (used, size) in enumerate(zip(positions.shape, shape, strict=True))
        if other != axis
    ):
        raise RuntimeError(
            f"index of shape {list(positions.shape)} must have as many dimensions as input of shape "
            f"{list(shape)}, and be no larger except in dimension {axis}"
        )
    grid: list[Array] = list(np.indices(positions.shape, sparse=True))
    grid[axis] = positions.copy()
    return tuple(grid)


@operation
def gather(input: Tensor, dim: int, index: Tensor | Array) -> Tensor:
    result = getitem(input, _coordinates(input, dim, index))
    return result if input.ndim else result.reshape(array_of(index).shape)


@operation
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    if dim is None:
        return take(input, indices).flatten()
    grid: list[Any] = list(np.indices(input._data.shape, sparse=True))
    grid[axis_of(dim, input.ndim)] = indices
    return getitem(input, tuple(grid))


@operation
def take(input: Tensor, index: Tensor) -> Tensor:
    return getitem(input.flatten(), array_of(index).flatten()).reshape(index.shape)


def _scatter(input: Tensor, dim: int, index: Tensor, source: Any, accumulate: bool) -> Tensor:
    coordinates = _coordinates(input, dim, index)
    if isinstance(source, Tensor | np.ndarray) and source.ndim:
        used = array_of(index).shape
        if source.ndim != len(used) or any(
            size < count for size, count in zip(source.shape, used, strict=True)
        ):
            raise RuntimeError(f"src of shape {list(source.shape)} must cover index of shape {list(used)}")
        source = source[tuple(map(slice, used))]
    return _put(input, coordinates, _fitting(source, input), accumulate)


def scatter_(
    input: Tensor, dim: int, index: Tensor, src: Operand | None = None, *, value: float | None = None
) -> Tensor:
    if (src is None) == (value is None):
        raise TypeError("scatter needs either src or value")
    return _scatter(input, dim, index, value if src is None else src, False)


def scatter_add_(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return _scatter(input, dim, index, src, True)


@operation
def scatter(
    input: Tensor, dim: int, index: Tensor, src: Operand | None = None, *, value: float | None = None
) -> Tensor:
    return scatter_(input.clone(), dim, index, src, value=value)


@operation
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return scatter_add_(input.clone(), dim, index, src)


@operation
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    shape = np.broadcast_shapes(input._data.shape, array_of(mask).shape)
    return getitem(input.expand(shape), np.broadcast_to(mask_of(mask, "mask"), shape).copy())


@operation
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    chosen = np.broadcast_to(mask_of(mask, "mask"), input._data.shape).copy()
    return _put(
        input.clone(), (chosen,), _fitting(source, input).flatten().narrow(0, 0, int(chosen.sum())), False
    )


@overload
def nonzero(input: Tensor, *, as_tuple: Literal[False] = ...) -> Tensor: ...
@overload
def nonzero(input: Tensor, *, as_tuple: Literal[True]) -> tuple[Tensor, ...]: ...
@operation
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Tensor | tuple[Tensor, ...]:
    return where(input) if as_tuple else wrap(contiguous(np.argwhere(input._data)))
