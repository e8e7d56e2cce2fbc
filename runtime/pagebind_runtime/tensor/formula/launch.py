"""Hands arrays to the native driver, with their axes in the order that it should walk them."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pagebind_runtime.compute.kernels import empty, native

from ..core import Tensor
from ..dtypes import Array
from .family import Family

_LARGEST_SUMMED = 8192
"""Up to this size the driver sums a broadcast input's gradient as it goes, with no full-size temporary."""


class Kernel:
    """A compiled formula. `roles` has a letter an array: read, written or updated; a capital for one a row."""

    def __init__(self, function: Callable[..., int], roles: str, cost: int) -> None:
        self.roles = roles
        self.entry = functools.partial(native.formula_entry, function, roles, cost)
        self.launch = native.formula_launcher(function, roles, cost)


class Backward(Kernel):
    """Takes the arrays named in `saved`, each output's gradient, and an array for each of `gradients`."""

    def __init__(
        self,
        function: Callable[..., int],
        roles: str,
        cost: int,
        saved: tuple[str, ...],
        gradients: tuple[str, ...],
        composed: tuple[Family, str],
    ) -> None:
        super().__init__(function, roles, cost)
        self._family, self._name = composed
        self.saved = saved
        self.gradients = gradients

    def compose(self, space: Space, operands: Sequence[Tensor], scalars: Sequence[Any]) -> list[Tensor]:
        """The kernel's results from operations of the table, so that they can be differentiated again."""
        axis = space.row_axis

        def spread(tensor: Tensor, role: str) -> Tensor:
            full = tensor.expand(space.shape_of(role))
            return full if axis is None else full.unsqueeze(-1) if role.isupper() else full.movedim(axis, -1)

        def restored(tensor: Tensor, role: str) -> Tensor:
            if axis is None:
                return tensor
            rows = space.shape_of("R")
            return (
                tensor.expand(*rows, 1).squeeze(-1)
                if role.isupper()
                else tensor.expand(*rows, space.shape[axis]).movedim(-1, axis)
            )

        width = () if axis is None else (space.shape[axis],)
        results = self._family.compose(
            self._name, (*map(spread, operands, self.roles), *scalars, *width), space.dtype
        )
        return list(map(restored, results, self.roles[len(operands) :]))


class Space:
    """The shape that a call's arrays broadcast to, and the order in which a kernel walks its axes."""

    __slots__ = ("is_double", "order", "row_axis", "shape")

    def __init__(self, shape: tuple[int, ...], is_double: bool, row_axis: int | None, first: Array) -> None:
        self.shape = shape
        self.is_double = is_double
        self.row_axis = row_axis
        self.order: tuple[int, ...] | None = None
        if row_axis is not None:
            if row_axis != len(shape) - 1:
                self.order = (*range(row_axis), *range(row_axis + 1, len(shape)), row_axis)
        elif not first.flags.c_contiguous and first.shape == shape:
            # A transposed array is walked as it lies in memory and, as in PyTorch, passes its layout on.
            order = tuple(sorted(range(len(shape)), key=first.strides.__getitem__, reverse=True))
            if first.transpose(order).flags.c_contiguous:
                self.order = order

    def shape_of(self, role: str) -> tuple[int, ...]:
        if self.row_axis is None or role.islower():
            return self.shape
        return self.shape[: self.row_axis] + self.shape[self.row_axis + 1 :]

    @property
    def dtype(self) -> type[np.floating[Any]]:
        return np.float64 if self.is_double else np.float32

    def result_for(self, shape: tuple[int, ...], role: str) -> Array | bool:
        """Where the gradient of an input of `shape` goes: a small array to sum into, or True for a full one."""
        full = self.shape_of(role)
        if shape == full or (size := math.prod(shape)) > _LARGEST_SUMMED or size == math.prod(full):
            return True
        if self.order is None or role.isupper():
            return empty(shape, self.dtype)
        padded = (1,) * (len(full) - len(shape)) + shape
        return self._restored(empty([padded[axis] for axis in self.order], self.dtype))

    def run(self, kernel: Kernel, operands: list[Any], scalars: tuple[Any, ...]) -> tuple[int, float]:
        """A failed check's number or 0, and a loss's total. Each True among `operands` becomes a result."""
        if self.order is None:
            return kernel.launch(self.is_double, self.shape, operands, scalars)
        walked = list(operands)
        for index, role in enumerate(kernel.roles):
            if role.islower() and operands[index] is True and self.row_axis is not None:
                operands[index] = empty(self.shape, self.dtype)
            if role.islower() and isinstance(operands[index], np.ndarray):
                walked[index] = self._arranged(operands[index])
        outcome = kernel.launch(
            self.is_double, tuple(map(self.shape.__getitem__, self.order)), walked, scalars
        )
        for index, role in enumerate(kernel.roles):
            if operands[index] is True:
                operands[index] = self._restored(walked[index]) if role.islower() else walked[index]
        return outcome

    def _arranged(self, array: Array) -> Array:
        missing = len(self.shape) - array.ndim
        return (array[(None,) * missing] if missing else array).transpose(self.order)

    def _restored(self, array: Array) -> Array:
        assert self.order is not None
        return array.transpose(sorted(range(array.ndim), key=self.order.__getitem__))
