"""Formulas that give results: any call that C does not finish alone, and every backward."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from pagebind_runtime.compute.kernels import empty

from .. import Tensor, wrap
from ..dtypes import Array
from ..engine import sum_to_shape
from ..graph import check_inplace, mark_changed, needs_grad, record, record_inplace, record_many
from ..random import stream
from .launch import Space
from .operands import as_array
from .variant import Variant

_Backward: TypeAlias = "Callable[[Any, tuple[bool, ...]], list[Array | None]]"

_RESHAPING_RULES = ("channels", "shared")


def _ratio(total: float, divisor: float) -> float:
    return total / divisor if divisor else total * math.inf


def _scalar_array(value: float, space: Space) -> Array:
    if abs(value) < 1e38:
        return np.array(value, space.dtype)
    with np.errstate(over="ignore"):
        return np.array(value, space.dtype)


class Results(Variant):
    def entry(self) -> Callable[..., Any]:
        """C takes a call whose arrays are alike, and hands any other to `call`."""
        # C reports a failed check by handing the call over, which a write in place would spoil.
        if len(self.outputs) > 1 or self.weights is not None or (self.checks and self.mode == "inplace"):
            return self.call
        rules = "".join(
            {"channels": "c", "expands": "e"}.get(self.shapes.get(name, ""), "-") for name in self.tensors
        )

        def in_place(first: Any, *rest: Any) -> Any:
            """A Tensor that records nothing is changed through its array, which C can do alone."""
            if rest[-1] is not True or not isinstance(first, Tensor) or needs_grad(first):
                return self.call(first, *rest)
            entry(first._data, *rest)
            mark_changed(first)
            return first

        general = in_place if self.mode == "inplace" and len(self.tensors) == 1 else self.call
        entry = self.forward.entry(
            rules, self.mode, self.has_dim, self.max_ndim, Tensor, general, self.finish
        )
        return entry

    def finish(self, output: Array, *args: Any) -> Tensor:
        """Records a call on Tensors whose `output` C has computed."""
        count = len(self.tensors)
        values = args[:count]
        if self.backward is None or not needs_grad(*values):
            return wrap(output)
        stored = [value._data if isinstance(value, Tensor) else value for value in values]
        first, end = stored[0], count + len(self.scalars)
        space = Space(first.shape, first.itemsize == 8, first.ndim - 1 if self.has_rows else None, first)
        divisor = self._divisor(args[end], space, stored) if self.mode == "reduction" else None
        gradients = self._gradients(space, stored, [output], args[count:end])

        def backward(grad: Array, needs: tuple[bool, ...]) -> list[Array | None]:
            return gradients([grad if divisor is None else _ratio(float(grad), divisor)], needs)

        return record(output, values, backward, [values[index] for index in self.watched], self.saves_output)

    def call(self, *args: Any) -> Any:
        count = len(self.tensors)
        values, end = args[:count], count + len(self.scalars)
        scalars, option = self._numbers(args[count:end]), args[end] if self.mode else ""
        given = self._arrays(values)
        space, arrays = self._operands(values, given, args[-1] if self.has_dim else -1)
        if self.mode == "inplace" and option and isinstance(values[0], Tensor | np.ndarray):
            return self._call_in_place(space, values, arrays, scalars)
        divisor = self._divisor(option, space, arrays) if self.mode == "reduction" else None
        operands: list[Any] = [*arrays, *[True if divisor is None else None] * len(self.outputs)]
        code, total = space.run(self.forward, operands, scalars)
        if code:
            raise self._fail(code)
        results = operands[count:] if divisor is None else [_scalar_array(_ratio(total, divisor), space)]
        shaped = self._shaped(results, given, space, keepdim=self.mode == "keepdim" and bool(option))
        if self.backward is None or not needs_grad(*values):
            has_tensors = any(isinstance(value, Tensor) for value in values)
            returned = tuple(map(wrap, shaped) if has_tensors else shaped)
            return returned if len(returned) > 1 else returned[0]
        weighted_mean = float(results[0]) if self.weights is not None and option == "mean" else 0
        backward = self._backward(space, given, arrays, results, scalars, divisor, weighted_mean)
        watched = [values[index] for index in self.watched]
        if len(shaped) > 1:
            return record_many(shaped, values, backward, watched, self.saves_output)
        return record(shaped[0], values, backward, watched, self.saves_output)

    def _call_in_place(
        self, space: Space, values: Sequence[Any], arrays: list[Array], scalars: tuple[Any, ...]
    ) -> Any:
        target, operands = values[0], [*arrays, arrays[0]]
        self._check_writable(0, target, space)
        recorded = self.backward is not None and needs_grad(*values)
        if isinstance(target, Tensor):
            check_inplace(target)
        elif recorded:
            raise TypeError(
                f"{self.name}: {self.tensors[0]} must be a Tensor for a change in place to be recorded"
            )
        if recorded and 0 in self.saved:
            arrays[0] = arrays[0].copy(order="K")
        code, _ = space.run(self.forward, operands, scalars)
        if recorded:
            given = self._arrays(values)
            backward = self._backward(space, given, arrays, operands[-1:], scalars, None, 0)
            record_inplace(
                target, values, backward, [values[i] for i in self.watched if i], self.saves_output
            )
        elif isinstance(target, Tensor):
            mark_changed(target)
        if code:
            raise self._fail(code)
        return target

    def _divisor(self, reduction: str, space: Space, arrays: Sequence[Array]) -> float | None:
        """What the sum of the losses is divided by, or None if they are not reduced."""
        if reduction == "mean" and self.weights is not None:
            return float(arrays[self.weights].sum(dtype=np.float64))
        if reduction == "mean":
            return math.prod(space.shape_of(self.forward.roles[-1]))
        if reduction == "batchmean" and arrays[0].ndim:
            return len(arrays[0])
        return None if reduction == "none" else 1

    @staticmethod
    def _shaped(results: list[Array], given: list[Array], space: Space, *, keepdim: bool) -> list[Array]:
        if space.row_axis is None:
            return results
        if not any(array.ndim for array in given):  # A number was taken for a row of one.
            return [result.reshape(()) for result in results]
        axis = space.row_axis
        return (
            [result.reshape(*result.shape[:axis], 1, *result.shape[axis:]) for result in results]
            if keepdim
            else results
        )

    def _gradients(
        self, space: Space, arrays: list[Array], results: list[Array], scalars: tuple[Any, ...]
    ) -> _Backward:
        """A function from the outputs' gradients to the tensors'. It holds only the arrays that it reads."""
        kernel = self.backward
        assert kernel is not None
        stored = arrays + results
        saved = [stored[index] for index in self.saved]
        shapes = [array.shape for array in arrays]

        def gradients(upstream: list[Any], needs: tuple[bool, ...]) -> list[Array | None]:
            operands = saved + upstream
            first = len(operands)
            for position, index in enumerate(self.differentiated, first):
                operands.append(
                    space.result_for(shapes[index], kernel.roles[position]) if needs[index] else None
                )
            space.run(kernel, operands, scalars)
            found: list[Array | None] = [None] * len(shapes)
            for position, index in enumerate(self.differentiated, first):
                found[index] = operands[position]
            return found

        return gradients

    def _backward(
        self,
        space: Space,
        given: list[Array],
        arrays: list[Array],
        results: list[Array],
        scalars: tuple[Any, ...],
        divisor: float | None,
        weighted_mean: float,
    ) -> _Backward:
        gradients = self._gradients(space, arrays, results, scalars)
        output_shapes = [result.shape for result in results]
        # The engine undoes broadcasting, but not the reshaping that came before it.
        reshaped = [
            (index, arrays[index].shape, given[index].shape)
            for index, name in enumerate(self.tensors)
            if self.shapes.get(name) in _RESHAPING_RULES
        ]

        def backward(grad: Any, needs: tuple[bool, ...]) -> list[Array | None]:
            if divisor is None:
                pairs = zip(grad if len(output_shapes) > 1 else [grad], output_shapes, strict=True)
                upstream = [0.0 if part is None else part.reshape(shape) for part, shape in pairs]
            else:
                upstream = [_ratio(float(grad), divisor)]
            found = gradients(upstream, needs)
            if self.weights is not None and weighted_mean and (gradient := found[self.weights]) is not None:
                gradient -= weighted_mean * upstream[0]  # The weights are in the divisor too.
            for index, broadcast, shape in reshaped:
                if (gradient := found[index]) is not None:
                    summed = gradient if gradient.shape == broadcast else sum_to_shape(gradient, broadcast)
                    found[index] = summed.reshape(shape)
            return found

        return backward


def with_draws(variant: Results, draws: int) -> Callable[..., Any]:
    """`variant` as a function that draws its last tensors from the seeded stream."""
    entry, count = variant.entry(), len(variant.tensors) - draws

    def call(*args: Any) -> Any:
        first = as_array(variant.name, variant.tensors[0], args[0])
        dtype = np.float64 if first.dtype.char == "d" else np.float32
        drawn = [stream().random(dtype=dtype, out=empty(first.shape, dtype)) for _ in range(draws)]
        return entry(*args[:count], *drawn, *args[count:])

    return call
