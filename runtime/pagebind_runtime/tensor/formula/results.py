"""Formulas that give results: any call that C does not finish alone, and every backward."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from pagebind_runtime.compute.kernels import empty

from .. import Tensor, wrap
from ..core import native_array
from ..dtypes import Array
from ..graph import check_inplace, derive, derive_inplace, derive_many, mark_changed, needs_grad
from ..limits import unsupported
from ..mode import is_grad_enabled
from ..passes import sum_to_shape
from ..random import stream
from .launch import Space
from .operands import as_array
from .variant import Variant

_Backward: TypeAlias = "Callable[[Any, tuple[bool, ...]], list[Array | None]]"

_RESHAPING_RULES = ("channels", "shared")


def _ratio(total: float, divisor: float) -> float:
    return total / divisor if divisor else total * math.inf


def _as_tensor(value: Any) -> Tensor:
    return value if isinstance(value, Tensor) else wrap(native_array(value))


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
        scalars = args[count:end]
        gradients = self._gradients(space, stored, [output], scalars)
        watched = [values[index] for index in self.watched]

        def backward(grad: Tensor, needs: tuple[bool, ...], *result: Tensor) -> list[Any]:
            if is_grad_enabled():
                upstream = grad if divisor is None else grad / divisor
                return self._composed(space, [*map(_as_tensor, watched), *result], [upstream], scalars)
            return gradients([grad._data if divisor is None else _ratio(float(grad._data), divisor)], needs)

        return derive(output, values, backward, watched, self.saves_output)

    def _composed(
        self, space: Space, held: list[Tensor], upstream: list[Tensor], scalars: tuple[Any, ...]
    ) -> list[Any]:
        """The gradients as recorded Tensors. `held` has the watched inputs and then, if any is saved, every output."""
        assert self.backward is not None
        count, watched = len(self.tensors), len(self.watched)
        saved = [*held[:watched], *(held[watched + index - count] for index in self.saved[watched:])]
        found: list[Tensor | None] = [None] * count
        for index, gradient in zip(
            self.differentiated, self.backward.compose(space, saved + upstream, scalars), strict=True
        ):
            found[index] = gradient
        return found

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
        watched = [values[index] for index in self.watched]
        backward = self._backward(space, watched, given, arrays, results, scalars, divisor, weighted_mean)
        if len(shaped) > 1:
            return derive_many(shaped, values, backward, watched, self.saves_output)
        return derive(shaped[0], values, backward, watched, self.saves_output)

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
        watched = [values[index] for index in self.watched]
        if recorded and 0 in self.saved:
            watched[0] = target.clone()
            arrays[0] = watched[0]._data
        code, _ = space.run(self.forward, operands, scalars)
        if recorded:
            given = self._arrays(values)
            backward = self._backward(space, watched, given, arrays, operands[-1:], scalars, None, 0)
            derive_inplace(target, values, backward, watched, self.saves_output)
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
        watched: list[Any],
        given: list[Array],
        arrays: list[Array],
        results: list[Array],
        scalars: tuple[Any, ...],
        divisor: float | None,
        weighted_mean: float,
    ) -> Callable[..., list[Any]]:
        gradients = self._gradients(space, arrays, results, scalars)
        output_shapes = [result.shape for result in results]
        # The engine undoes broadcasting, but not the reshaping that came before it.
        reshaped = [
            (index, arrays[index].shape, given[index].shape)
            for index, name in enumerate(self.tensors)
            if self.shapes.get(name) in _RESHAPING_RULES
        ]

        read_shapes = [arrays[index].shape for index in self.watched]

        def composed(
            grads: list[Tensor | None], needs: tuple[bool, ...], outputs: Sequence[Tensor]
        ) -> list[Any]:
            if weighted_mean and self.weights is not None and needs[self.weights]:
                raise unsupported("the second derivative of a weighted mean whose weights require grad")
            held = [
                _as_tensor(value).reshape(shape)
                for value, shape in zip([*watched, *outputs], read_shapes + output_shapes, strict=False)
            ]
            upstream = [
                wrap(np.zeros((), space.dtype)) if grad is None else grad.reshape(shape) / (divisor or 1)
                for grad, shape in zip(grads, output_shapes, strict=True)
            ]
            return self._composed(space, held, upstream, scalars)

        def backward(grad: Any, needs: tuple[bool, ...], output: Any = ()) -> list[Any]:
            grads = grad if len(output_shapes) > 1 else [grad]
            if is_grad_enabled():
                found = composed(grads, needs, output if isinstance(output, tuple) else (output,))
            elif divisor is None:
                pairs = zip(grads, output_shapes, strict=True)
                found = gradients(
                    [0.0 if part is None else part._data.reshape(shape) for part, shape in pairs], needs
                )
            else:
                upstream = _ratio(float(grad._data), divisor)
                found = gradients([upstream], needs)
                if self.weights is not None and weighted_mean and (own := found[self.weights]) is not None:
                    own -= weighted_mean * upstream  # The weights are in the divisor too.
            for index, broadcast, shape in reshaped:
                if found[index] is not None:
                    found[index] = sum_to_shape(_as_tensor(found[index]), broadcast).reshape(shape)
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
