"""A formula over the two halves of one tensor. Both halves of its gradient are written in one pass."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pagebind_runtime.compute.kernels import empty

from .. import Tensor
from ..dtypes import Array
from ..graph import derive
from ..mode import is_grad_enabled
from ..table import ops
from .launch import Space
from .operands import as_array, as_axis, computes_in_double, readable
from .variant import Variant


class Halved(Variant):
    def entry(self) -> Callable[..., Any]:
        """C takes a call on a contiguous array of reals, and hands any other to `call`."""
        return self.forward.entry("hh", "", self.has_dim, self.max_ndim, Tensor, self.call, self.finish)

    def call(self, value: Any, *args: Any) -> Any:
        whole = as_array(self.name, self.halves, value)
        is_double = computes_in_double(self.name, [self.halves], [value], [whole], {})
        operands: list[Any] = [*self._split(readable(whole), args), True]
        scalars = self._numbers(args[: len(self.scalars)])
        code, _ = self.forward.launch(is_double, operands[0].shape, operands, scalars)
        if code:
            raise self._fail(code)
        return self.finish(operands[2], value, *args) if isinstance(value, Tensor) else operands[2]

    def finish(self, output: Array, value: Tensor, *args: Any) -> Tensor:
        """Records a call on a Tensor whose `output` is computed."""
        whole, kept = value._data, output if self.saves_output else None
        scalars = self._numbers(args[: len(self.scalars)])

        def backward(grad: Tensor, needs: tuple[bool, ...], *result: Tensor) -> list[Any]:
            assert self.backward is not None
            if is_grad_enabled():
                dim = args[-1] if self.has_dim else -1
                halves = [*map((*value.chunk(2, dim), *result).__getitem__, self.saved), grad]
                space = Space(grad._data.shape, grad.itemsize == 8, None, grad._data)
                return [ops.cat(self.backward.compose(space, halves, scalars), dim)]
            gradient, stored = empty(whole.shape, grad._data.dtype), (*self._split(whole, args), kept)
            operands = [*map(stored.__getitem__, self.saved), grad._data, *self._split(gradient, args)]
            self.backward.launch(grad.itemsize == 8, grad._data.shape, operands, scalars)
            return [gradient]

        return derive(output, (value,), backward, (value,), self.saves_output)

    def _split(self, whole: Array, args: tuple[Any, ...]) -> tuple[Array, Array]:
        if whole.ndim == 0:
            raise RuntimeError(f"{self.name}: {self.halves} must have at least one dimension to halve")
        axis = as_axis(self.name, args[-1] if self.has_dim else -1, whole.ndim)
        half, odd = divmod(whole.shape[axis], 2)
        if odd:
            raise RuntimeError(
                f"{self.name}: {self.halves} must have an even size along dim {axis}, got {list(whole.shape)}"
            )
        before = (slice(None),) * axis
        return whole[*before, :half], whole[*before, half:]
