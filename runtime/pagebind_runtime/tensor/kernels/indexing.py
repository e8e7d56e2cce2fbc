"""`tensor[index]`, and assignment to it."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from pagebind_runtime.compute.kernels import copy_into, dense, native
from pagebind_runtime.compute.quiet import quiet

from ..core import Needs, Tensor, wrap
from ..dtypes import Array, is_half
from ..graph import TensorGradients, check_inplace, derive, derive_inplace, link_view, needs_grad
from ..promotion import Operand, fill_value
from ..views.slices import ALL, taken
from .gathering import LONG_SUM, add_slices, fitting, slices_at

Index = tuple[Any, ...]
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
            basic += [ALL] * (part.ndim if part.dtype.kind == "b" else 1)
            arrays.append(part)
        else:
            ellipsis |= part is Ellipsis
            basic.append(part)
            if type(part) is not int:
                arrays.append(part if part is Ellipsis else ALL)
    if not ellipsis:
        basic.append(Ellipsis)  # so that one element comes as a 0-d view
    return tuple(basic), tuple(arrays) if advanced else None


def _only_axis(arrays: Index, ndim: int) -> tuple[int, Array] | None:
    """The axis and the positions, if the index is one array of integers among whole slices."""
    places = [place for place, part in enumerate(arrays) if type(part) is np.ndarray]
    if len(places) > 1 or arrays[places[0]].dtype.kind == "b":
        return None
    is_after_ellipsis = any(part is Ellipsis for part in arrays[: places[0]])
    return places[0] + (ndim - len(arrays) if is_after_ellipsis else 0), arrays[places[0]]


def getitem(input: Tensor, index: Any) -> Tensor:
    x = input._data
    if (view := native.basic_view(x, index)) is not None:
        if not needs_grad(input):
            return link_view(wrap(view), input)
        return taken(input, view, lambda array: native.basic_view(array, index))  # type: ignore[arg-type,return-value]
    if (
        type(index) is Tensor
        and x.ndim
        and index._data.ndim
        and index._data.dtype.kind == "i"
        and not needs_grad(input)
    ):
        return wrap(slices_at(x, 0, index._data, wraps=True))
    parts = (index,) if type(index) is Tensor else _parts(index)
    basic, arrays = _plan(parts)
    shape, view = x.shape, x[basic]
    if arrays is None:
        return taken(input, view, operator.itemgetter(basic))
    simple = _only_axis(arrays, view.ndim)
    output = slices_at(view, *simple, wraps=True) if simple else dense(np.asarray(view[arrays]))
    return derive(output, (input,), lambda grad, _: (_put(grad.new_zeros(shape), parts, grad, True),), parts)


def setitem(input: Tensor, index: Any, value: Any) -> None:
    _put(input, _parts(index), value, False)


def _accumulate(view: Array, arrays: Index, values: Array) -> None:
    if (simple := _only_axis(arrays, view.ndim)) and view.dtype.char in "fd":
        add_slices(view, *simple, values, wraps=True)
    elif is_half(view.dtype) or (view.dtype == np.float32 and values.size > LONG_SUM):
        wide = view.astype(np.float64)
        quiet().run(np.add.at, wide, arrays, values.astype(np.float64))
        copy_into(view, wide)
    else:
        quiet().run(np.add.at, view, arrays, values)


def _put(input: Tensor, parts: Index, value: Any, accumulate: bool) -> Tensor:
    check_inplace(input)
    basic, arrays = _plan(parts)
    view = input._data[basic]
    values = fill_value(value, view.dtype)
    rank = values.ndim
    while values.ndim and values.shape[0] == 1:
        values = values[0, ...]
    try:
        if arrays is None and accumulate:
            wrap(view).add_(wrap(dense(values, view.dtype)))
        elif arrays is None:
            copy_into(view, values)
        elif accumulate:
            _accumulate(view, arrays, dense(values, view.dtype))
        else:
            view[arrays] = dense(values, view.dtype)
    except (ValueError, TypeError) as error:
        raise RuntimeError(f"cannot assign a value of shape {list(np.shape(values))}: {error}") from None

    def backward(grad: Tensor, needs: Needs) -> TensorGradients:
        chosen = getitem(grad, parts)
        rest = grad if accumulate or not needs[0] else _put(grad.clone(), parts, 0, False)
        return rest, chosen.reshape((1,) * (rank - chosen.ndim) + chosen.shape)

    return derive_inplace(input, (input, value), backward, parts, reusable=arrays is None)


def index_put_(
    input: Tensor, indices: Sequence[Tensor | None], values: Operand, accumulate: bool = False
) -> Tensor:
    return _put(
        input, tuple([ALL if part is None else part for part in indices]), fitting(values, input), accumulate
    )
