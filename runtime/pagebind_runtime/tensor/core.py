"""The state of a Tensor, and of the node that made it. Its operations are in `ops`, and `methods` lists them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from operator import is_not
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, TypeAlias, overload

import numpy as np

from . import dtypes
from .dtypes import Array, NumpyDType
from .limits import missing_name

if TYPE_CHECKING:
    from .methods import Methods
else:
    Methods = object


Needs: TypeAlias = tuple[bool, ...]
Edge: TypeAlias = "Node | Tensor | None"

_next_number = itertools.count().__next__
_ONE_NEEDED = (True,)
_NONES = itertools.repeat(None)


class Node:
    """One recorded operation. Each edge leads to the node that made an input, or to a leaf tensor."""

    __slots__ = (
        "backward",
        "dtype",
        "edges",
        "hooks",
        "needs",
        "order",
        "retainer",
        "reusable",
        "saved",
        "shape",
    )

    def __init__(
        self,
        backward: Callable[[Any, Needs], Sequence[Any]],
        edges: Sequence[Edge],
        output: Array | None,
        reusable: bool = False,
    ) -> None:
        self.backward: Callable[[Any, Needs], Sequence[Any]] | None = backward
        self.edges = edges
        self.needs = _ONE_NEEDED if len(edges) == 1 else tuple(map(is_not, edges, _NONES))
        self.shape: tuple[int, ...] | None = None if output is None else output.shape
        self.dtype: NumpyDType | None = None if output is None else output.dtype
        self.reusable = reusable
        self.saved: list[tuple[list[int], int]] = []
        self.hooks: dict[int, Callable[[Tensor], Tensor | None]] | None = None
        # The tensor that keeps this gradient although it is no leaf, weakly.
        self.retainer: Callable[[], Tensor | None] | None = None
        # A node is younger than its inputs, so youngest first is an order for the backward pass.
        self.order = -_next_number()

    def watch(self, tensors: Iterable[object]) -> None:
        """Make the backward pass fail if one of `tensors` is written to before it."""
        for tensor in tensors:
            if isinstance(tensor, Tensor):
                writes = tensor._writes
                if writes is None:
                    writes = tensor._writes = [0]
                self.saved.append((writes, writes[0]))

    def __repr__(self) -> str:
        return "<Backward>"


class Size(tuple[int, ...]):
    """A tensor's shape."""

    __slots__ = ()

    def numel(self) -> int:
        return math.prod(self)

    @overload
    def __getitem__(self, index: SupportsIndex) -> int: ...
    @overload
    def __getitem__(self, index: slice) -> Size: ...
    def __getitem__(self, index: SupportsIndex | slice) -> int | Size:
        if isinstance(index, slice):
            return Size(tuple.__getitem__(self, index))
        return tuple.__getitem__(self, index)

    def __add__(self, other: tuple[int, ...]) -> Size:  # type: ignore[override]
        return Size((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __repr__(self) -> str:
        return f"penlight.Size({list(self)})"


class Tensor(Methods):
    """An array with PyTorch's methods and automatic differentiation. Make one with `tensor` or `from_numpy`."""

    # All but the array have class-level defaults, so that making a tensor is a single store.
    _data: Array
    _requires_grad = False
    _grad: Tensor | None = None
    _node: Node | None = None
    _hooks: dict[int, Callable[[Tensor], Tensor | None]] | None = None
    # Counts writes. One list is shared by all tensors over the same memory, and made when first needed.
    _writes: list[int] | None = None
    # For a view: the tensor that it looks into, and the node that one had when `_node` was set.
    _base: Tensor | None = None
    _base_node: Node | None = None

    __array_priority__ = 1000  # `array * tensor` defers to the tensor

    def __init__(self, *args: Any) -> None:
        """PyTorch's older constructor: sizes or data, in the default floating-point type."""
        self._data = legacy_array(args, dtypes.to_numpy(None))

    __hash__ = object.__hash__

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise missing_name(f"{type(self).__name__!r} object", name)

    @property
    def shape(self) -> Size:
        return Size(self._data.shape)

    @property
    def ndim(self) -> int:
        return self._data.ndim

    @property
    def itemsize(self) -> int:
        return self._data.itemsize

    @property
    def nbytes(self) -> int:
        return self._data.nbytes

    @property
    def dtype(self) -> dtypes.dtype:
        return dtypes.FROM_NUMPY[self._data.dtype]

    @property
    def device(self) -> dtypes.device:
        return dtypes.CPU

    @property
    def is_cuda(self) -> bool:
        return False

    @property
    def data(self) -> Tensor:
        """The same memory, outside autograd: writes through it are not noticed."""
        return wrap(self._data)

    @data.setter
    def data(self, value: Tensor | Array) -> None:
        array = value._data if isinstance(value, Tensor) else native_array(value)
        if self._requires_grad and array.dtype.kind != "f":
            raise RuntimeError(
                f"data of a tensor that requires grad must be floating point, got {array.dtype}"
            )
        self._data = array
        self._base = None

    @property
    def grad(self) -> Tensor | None:
        return self._grad

    @grad.setter
    def grad(self, value: Tensor | None) -> None:
        if value is not None:
            if not isinstance(value, Tensor):
                raise TypeError(f"grad must be a Tensor or None, got {type(value).__name__}")
            if value._data.shape != self._data.shape or value._data.dtype != self._data.dtype:
                raise RuntimeError(
                    f"grad must have the tensor's shape {list(self.shape)} and dtype {self.dtype}, "
                    f"got {list(value.shape)} and {value.dtype}"
                )
        self._grad = value

    def __reduce__(self) -> tuple[Any, ...]:
        if self._requires_grad and self._node is not None:
            raise RuntimeError("only leaf tensors can be copied or pickled; call detach() first")
        state = {name: value for name, value in vars(self).items() if name not in _LINKS}
        return _blank, (type(self),), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if not self._data.flags.writeable:  # out-of-band pickles, as Dask sends them, arrive read-only
            self._data = self._data.copy()

    def _replace_node(self, node: Node) -> None:
        """A retained gradient is that of the newest value, so it moves on after a write."""
        if self._node is not None:
            node.retainer, self._node.retainer = self._node.retainer, None
        self._node = node
        self._requires_grad = True

    def _alias(self, other: Tensor) -> Self:
        """Count writes together with `other`, whose memory this tensor shares."""
        if other._writes is None:
            other._writes = [0]
        self._writes = other._writes
        return self


_LINKS = frozenset({"_node", "_hooks", "_writes", "_base", "_base_node"})


class Parameter(Tensor):
    """A tensor that a module registers when it is assigned to an attribute. It shares memory with `data`."""

    def __init__(self, data: Tensor | Array | None = None, requires_grad: bool = True) -> None:
        if isinstance(data, Tensor):
            self._data = data._data
            self._alias(data)
        elif data is None or isinstance(data, np.ndarray):
            self._data = np.empty(0, dtypes.to_numpy(None)) if data is None else native_array(data)
        else:
            raise TypeError(f"data must be a Tensor or an array, got {type(data).__name__}")
        self.requires_grad = requires_grad

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts without a gradient, or its first would be added to the original's."""
        make, arguments, state = super().__reduce__()
        state.pop("_grad", None)
        return make, arguments, state


_new = object.__new__


def _blank(cls: type[Tensor]) -> Tensor:
    return _new(cls)


def wrap(array: Array) -> Tensor:
    """A tensor over `array`, unchecked: it must be an ndarray of a supported dtype in native byte order."""
    tensor = _new(Tensor)
    tensor._data = array
    return tensor


def native_array(value: Any) -> Array:
    """`value` as an array that `wrap` accepts, copied only if it has to be."""
    array = np.asarray(value)
    if array.dtype in dtypes.FROM_NUMPY:
        return array
    if array.dtype.newbyteorder("=") not in dtypes.FROM_NUMPY:
        raise TypeError(f"expected booleans, integers or floats of at most 64 bits, got dtype {array.dtype}")
    return array.astype(array.dtype.newbyteorder("="))


def legacy_array(args: tuple[Any, ...], dtype: NumpyDType) -> Array:
    if len(args) == 1 and isinstance(args[0], Size):
        args = args[0]
    if all(isinstance(size, int | np.integer) for size in args):
        return np.zeros(args or 0, dtype)
    if len(args) > 1:
        raise TypeError("expected integer sizes, or one sequence of numbers")
    return native_array(args[0]._data if isinstance(args[0], Tensor) else args[0]).astype(dtype, copy=False)
