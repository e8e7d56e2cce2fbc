"""One variant of a formula, and how a call's arguments become its kernel's operands."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import Tensor
from ..dtypes import Array, is_half
from ..graph import mark_changed
from .launch import Backward, Kernel, Space
from .operands import aligned, as_array, as_axis, as_number, broadcast_shape, computes_in_double, readable

_ANY_NDIM = 64


class Variant:
    """docs/formulas.md describes the keys that these arguments come from."""

    def __init__(
        self,
        name: str,
        forward: Kernel,
        backward: Backward | None,
        *,
        tensors: tuple[str, ...],
        scalars: tuple[str, ...] = (),
        outputs: tuple[str, ...] = ("output",),
        mode: str = "",
        has_rows: bool = False,
        has_dim: bool = False,
        shapes: Mapping[str, str] | None = None,
        max_ndim: int = _ANY_NDIM,
        halves: str = "",
        mean_over: str = "",
        checks: Sequence[tuple[type[Exception], str]] = (),
    ) -> None:
        self.name, self.forward, self.backward = name, forward, backward
        self.tensors, self.scalars, self.outputs = tensors, scalars, outputs
        self.mode, self.has_rows, self.has_dim = mode, has_rows, has_dim
        self.shapes, self.max_ndim, self.halves, self.checks = shapes or {}, max_ndim, halves, checks
        # These are positions among the tensors followed by the outputs.
        self.weights = tensors.index(mean_over) if mean_over else None
        self.updated = [index for index, role in enumerate(forward.roles) if role in "uU"]
        self.saved = [(*tensors, *outputs).index(name) for name in backward.saved] if backward else []
        self.differentiated = [tensors.index(name) for name in backward.gradients] if backward else []
        self.watched = [index for index in self.saved if index < len(tensors)]
        self.saves_output = len(self.watched) < len(self.saved)

    def _numbers(self, scalars: tuple[Any, ...]) -> tuple[Any, ...]:
        pairs = zip(self.scalars, scalars, strict=True)
        return tuple(
            [
                value if type(value) in (float, bool) else as_number(self.name, name, value)
                for name, value in pairs
            ]
        )

    def _arrays(self, values: Sequence[Any]) -> list[Array]:
        return list(map(as_array, [self.name] * len(values), self.tensors, values))

    def _operands(self, values: Sequence[Any], given: list[Array], dim: Any) -> tuple[Space, list[Array]]:
        """The space that the kernel runs over, and the arrays as it takes them."""
        first = given[0]
        shape, dtype = first.shape, first.dtype
        if len(shape) > self.max_ndim:
            raise RuntimeError(
                f"{self.name}: {self.tensors[0]} must have at most {self.max_ndim} dimensions, got {list(shape)}"
            )
        arrays = list(given)
        if dtype.char in "fd" and [array.dtype for array in given].count(dtype) == len(given):
            is_double = dtype.char == "d"
        else:
            is_double = computes_in_double(self.name, self.tensors, values, given, self.shapes)
            arrays = list(map(readable, given))
        if len(arrays) > 1:
            shape = self._broadcast(arrays)
        if not self.has_rows:
            return Space(shape, is_double, None, arrays[0]), arrays
        shape = shape or (1,)
        return Space(shape, is_double, as_axis(self.name, dim, len(shape)), arrays[0]), arrays

    def _broadcast(self, arrays: list[Array]) -> tuple[int, ...]:
        """Applies the rules for shapes, which may reshape `arrays`, and gives the shape of them all."""
        first: tuple[int, ...] = arrays[0].shape
        alike = [array.shape for array in arrays].count(first) == len(arrays)
        if alike and not (self.shapes or self.has_rows):
            return first
        first_name = self.tensors[0]
        shapes = []
        for index, name in enumerate(self.tensors):
            per_row = self.forward.roles[index].isupper()
            if rule := self.shapes.get(name):
                what, full = (f"the rows of {first_name}", first[:-1]) if per_row else (first_name, first)
                arrays[index] = aligned(self.name, name, arrays[index], rule, what, full)
            shapes.append((*arrays[index].shape, 1) if per_row else arrays[index].shape)
        return broadcast_shape(self.name, self.tensors, shapes)

    def _check_writable(self, index: int, value: Any, space: Space) -> None:
        array, name = value._data if isinstance(value, Tensor) else value, self.tensors[index]
        if not isinstance(array, np.ndarray):
            raise TypeError(f"{self.name}: {name} is changed in place, so it must be a Tensor or an array")
        shape = space.shape_of(self.forward.roles[index])
        fits = array.dtype.char == "fd"[space.is_double] or (is_half(array.dtype) and not space.is_double)
        if not fits or array.shape != shape:
            raise RuntimeError(
                f"{self.name}: {name} is changed in place, so it must have the result's shape {list(shape)} "
                f"and dtype {space.dtype.__name__}, got {list(array.shape)} and {array.dtype}"
            )
        if not array.flags.writeable:
            raise RuntimeError(f"{self.name}: {name} is read-only, so it cannot be changed in place")

    def _fail(self, code: int) -> Exception:
        error, message = self.checks[-code]
        return error(f"{self.name}: {message}")


class Updates(Variant):
    """A formula that changes some of its tensors in place, and is not differentiated."""

    def call(self, *args: Any) -> None:
        count = len(self.tensors)
        values = args[:count]
        scalars = self._numbers(args[count : count + len(self.scalars)])
        space, arrays = self._operands(values, self._arrays(values), args[-1] if self.has_dim else -1)
        for index in self.updated:
            self._check_writable(index, values[index], space)
        code, _ = space.run(self.forward, arrays, scalars)
        for index in self.updated:
            if isinstance(values[index], Tensor):
                mark_changed(values[index])
        if code:
            raise self._fail(code)
