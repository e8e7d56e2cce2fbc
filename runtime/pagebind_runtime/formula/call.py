"""One variant of a formula as a function: any call that C does not finish alone, and every backward."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..autograd import check_inplace, mark_changed, needs_grad, record, record_inplace, record_many
from ..dtypes import Array
from ..kernels import empty
from ..tensor import Tensor, wrap
from ..tensor.engine import sum_to_shape
from .launch import Backward, Kernel, Space
from .operands import aligned, as_array, as_axis, as_number, broadcast_shape, computes_in_double, readable

_ANY_NDIM = 64
_RESHAPING_RULES = ("channels", "shared")


def formula(
    name: str, forward: Kernel, backward: Backward | None = None, **details: Any
) -> Callable[..., Any]:
    """A function of the tensors, the scalars, then the mode's argument and `dim` if the operation has them."""
    variant = _Variant(name, forward, backward, **details)
    if not variant.has_common_call():
        return variant.call
    return forward.entry(
        variant.mode, variant.has_dim, variant.max_ndim, Tensor, variant.call, variant.finish
    )


def _ratio(total: float, divisor: float) -> float:
    return total / divisor if divisor else total * math.inf


class _Variant:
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
        self.shapes, self.max_ndim, self.checks = shapes or {}, max_ndim, checks
        self.halves = halves
        self.arguments = (halves,) if halves else tensors
        self.weights = tensors.index(mean_over) if mean_over else None
        self.updated = [index for index, role in enumerate(forward.roles) if role in "uU"]
        # Positions among the tensors followed by the outputs.
        self.saved = [(*tensors, *outputs).index(name) for name in backward.saved] if backward else []
        self.differentiated = [tensors.index(name) for name in backward.gradients] if backward else []
        self.saves_output = any(index >= len(tensors) for index in self.saved)

    def has_common_call(self) -> bool:
        """Whether arrays of one shape and dtype need nothing but the kernel."""
        special = (
            self.halves or self.updated or self.weights is not None or "channels" in self.shapes.values()
        )
        # A failed check is reported by running again, which a write in place would spoil.
        return len(self.outputs) == 1 and not special and not (self.checks and self.mode == "inplace")

    def finish(self, output: Array, *args: Any) -> Tensor:
        """Records a common call on Tensors, whose `output` C has computed."""
        count = len(self.tensors)
        values = args[:count]
        if self.backward is None or not needs_grad(*values):
            return wrap(output)
        arrays = [value._data if isinstance(value, Tensor) else value for value in values]
        first, end = arrays[0], count + len(self.scalars)
        space = Space(first.shape, first.itemsize == 8, first.ndim - 1 if self.has_rows else None, first)
        divisor = self._divisor(args[end], space, arrays) if self.mode == "reduction" else None
        backward = self._backward(space, arrays, [output], args[count:end], divisor, None)
        return record(output, values, backward, self._watched(values), self.saves_output)

    def call(self, *args: Any) -> Any:
        count = len(self.arguments)
        values, end = args[:count], count + len(self.scalars)
        scalars = args[count:end]
        for scalar in scalars:
            if type(scalar) is not float:
                scalars = tuple(map(as_number, [self.name] * len(scalars), self.scalars, scalars))
                break
        option = args[end] if self.mode else None
        given = [as_array(self.name, name, value) for name, value in zip(self.arguments, values, strict=True)]
        space, arrays = self._operands(values, given, args[-1] if self.has_dim else -1)
        if not self.outputs:
            return self._update(space, values, arrays, scalars)
        recorded = self.backward is not None and needs_grad(*values)
        divisor = self._divisor(option, space, arrays) if self.mode == "reduction" else None
        in_place = self.mode == "inplace" and bool(option) and isinstance(values[0], Tensor | np.ndarray)
        operands: list[Any] = [*arrays, *[True if divisor is None else None] * len(self.outputs)]
        if in_place:
            self._check_writable(0, values[0], space)
            operands[-1] = given[0]
            if recorded and 0 in self.saved:
                arrays[0] = arrays[0].copy(order="K")
        total = self._run(space, operands, scalars)
        results = operands[len(arrays) :]
        if divisor is not None:
            results = [self._scalar(_ratio(total, divisor), space)]
        shaped = self._shaped(results, given, space, self.mode == "keepdim" and bool(option))
        if not any(isinstance(value, Tensor) for value in values):
            return values[0] if in_place else shaped[0] if len(shaped) == 1 else tuple(shaped)
        inputs = values if recorded else ()
        backward = self._backward(space, arrays, results, scalars, divisor, given, option == "mean")
        if in_place and isinstance(values[0], Tensor):
            watched = self._watched((None, *values[1:]))
            return record_inplace(values[0], inputs, backward, watched, self.saves_output)
        if len(shaped) > 1:
            return record_many(shaped, inputs, backward, self._watched(values), self.saves_output)
        return record(shaped[0], inputs, backward, self._watched(values), self.saves_output)

    def _operands(self, values: Sequence[Any], given: list[Array], dim: Any) -> tuple[Space, list[Array]]:
        """The arrays as the kernel takes them, and the space that it runs over."""
        is_double = computes_in_double(self.name, self.arguments, values, given, self.shapes)
        arrays, first, first_name = list(map(readable, given)), given[0], self.arguments[0]
        if first.ndim > self.max_ndim:
            raise RuntimeError(
                f"{self.name}: {first_name} must have at most {self.max_ndim} dimensions, got {list(first.shape)}"
            )
        if self.halves:
            arrays = self._halves(arrays[0], dim)
            return Space(arrays[0].shape, is_double, None, arrays[0]), arrays
        shapes = []
        for index, name in enumerate(self.tensors):
            per_row = self.forward.roles[index].isupper()
            if rule := self.shapes.get(name):
                full = first.shape[:-1] if per_row else first.shape
                what = f"the rows of {first_name}" if per_row else first_name
                arrays[index] = aligned(self.name, name, arrays[index], rule, what, full)
            shapes.append((*arrays[index].shape, 1) if per_row else arrays[index].shape)
        shape = broadcast_shape(self.name, self.tensors, shapes)
        if not self.has_rows:
            return Space(shape, is_double, None, arrays[0]), arrays
        shape = shape or (1,)
        return Space(shape, is_double, as_axis(self.name, dim, len(shape)), arrays[0]), arrays

    def _halves(self, whole: Array, dim: Any) -> list[Array]:
        if whole.ndim == 0:
            raise RuntimeError(f"{self.name}: {self.halves} must have at least one dimension to halve")
        axis = as_axis(self.name, dim, whole.ndim)
        half, odd = divmod(whole.shape[axis], 2)
        if odd:
            raise RuntimeError(
                f"{self.name}: {self.halves} must have an even size along dim {axis}, got {list(whole.shape)}"
            )
        before = (slice(None),) * axis
        return [whole[(*before, slice(half))], whole[(*before, slice(half, None))]]

    def _divisor(self, reduction: str, space: Space, arrays: Sequence[Array]) -> float | None:
        """What the sum of the losses is divided by, or None if they are not reduced."""
        if reduction == "mean" and self.weights is not None:
            return float(arrays[self.weights].sum(dtype=np.float64))
        if reduction == "mean":
            return math.prod(space.shape_of(self.forward.roles[-1]))
        if reduction == "batchmean" and arrays[0].ndim:
            return arrays[0].shape[0]  # type: ignore[no-any-return]
        return None if reduction == "none" else 1

    @staticmethod
    def _scalar(value: float, space: Space) -> Array:
        if space.is_double or abs(value) < 1e38:
            return np.array(value, np.float64 if space.is_double else np.float32)
        with np.errstate(over="ignore"):
            return np.array(value, np.float32)

    def _shaped(self, results: list[Array], given: list[Array], space: Space, keepdim: bool) -> list[Array]:
        if space.row_axis is None:
            return results
        if not any(array.ndim for array in given):  # A number was taken for a row of one.
            return [result.reshape(()) for result in results]
        return [np.expand_dims(result, space.row_axis) for result in results] if keepdim else results

    def _check_writable(self, index: int, value: Any, space: Space) -> None:
        array, name = value._data if isinstance(value, Tensor) else value, self.tensors[index]
        if not isinstance(array, np.ndarray):
            raise TypeError(f"{self.name}: {name} is changed in place, so it must be a Tensor or an array")
        if array.dtype.char != "fd"[space.is_double] or array.shape != space.shape_of(
            self.forward.roles[index]
        ):
            raise RuntimeError(
                f"{self.name}: {name} is changed in place, so it must have the result's shape {list(space.shape)} "
                f"and dtype float{32 << space.is_double}, got {list(array.shape)} and {array.dtype}"
            )
        if not array.flags.writeable:
            raise RuntimeError(f"{self.name}: {name} is read-only, so it cannot be changed in place")
        if isinstance(value, Tensor) and self.outputs:
            check_inplace(value)

    def _run(self, space: Space, operands: list[Any], scalars: tuple[Any, ...]) -> float:
        code, total = space.run(self.forward, operands, scalars)
        if code:
            error, message = self.checks[-code]
            raise error(f"{self.name}: {message}")
        return total

    def _update(
        self, space: Space, values: Sequence[Any], arrays: list[Array], scalars: tuple[Any, ...]
    ) -> None:
        for index in self.updated:
            self._check_writable(index, values[index], space)
        self._run(space, list(arrays), scalars)
        for index in self.updated:
            if isinstance(values[index], Tensor):
                mark_changed(values[index])

    def _watched(self, values: Sequence[Any]) -> Sequence[Any]:
        return values if self.halves else [values[index] for index in self.saved if index < len(values)]

    def _backward(
        self,
        space: Space,
        arrays: list[Array],
        results: list[Array],
        scalars: tuple[Any, ...],
        divisor: float | None,
        given: list[Array] | None,
        is_mean: bool = False,
    ) -> Callable[[Any, tuple[bool, ...]], list[Array | None]]:
        """`given` holds the arguments as they came, unless C found them all alike."""
        stored = (*arrays, *results)
        saved = [stored[index] for index in self.saved]
        if given is None:

            def alike(grad: Array, needs: tuple[bool, ...]) -> list[Array | None]:
                upstream = grad if divisor is None else _ratio(float(grad), divisor)
                wanted = [needs[index] or None for index in self.differentiated]
                return self._gradients(space, [*saved, upstream], wanted, scalars)

            return alike
        loss = float(results[0]) if is_mean and self.weights is not None else 0

        def backward(grad: Any, needs: tuple[bool, ...]) -> list[Array | None]:
            upstream = self._upstream(grad, space, divisor)
            if self.halves:
                whole = empty(given[0].shape, np.float64 if space.is_double else np.float32)
                axis = next((i for i, size in enumerate(whole.shape) if size != space.shape[i]), 0)
                halves = np.split(whole, 2, axis) if whole.size else [whole.reshape(space.shape)] * 2
                self._gradients(space, [*saved, *upstream], halves, scalars)
                return [whole]
            roles = self.forward.roles
            wanted = [
                space.result_for(arrays[i], roles[i]) if needs[i] else None for i in self.differentiated
            ]
            gradients = self._gradients(space, [*saved, *upstream], wanted, scalars)
            return self._as_given(gradients, arrays, given, -loss * upstream[0] if loss else 0)

        return backward

    def _upstream(self, grad: Any, space: Space, divisor: float | None) -> list[Any]:
        if divisor is not None:
            return [_ratio(float(grad), divisor)]
        roles = self.forward.roles[len(self.tensors) :]
        grads = grad if len(roles) > 1 else [grad]
        return [
            0.0 if grad is None else grad.reshape(space.shape_of(role))
            for grad, role in zip(grads, roles, strict=True)
        ]

    def _gradients(
        self, space: Space, reads: list[Any], wanted: Sequence[Any], scalars: tuple[Any, ...]
    ) -> list[Array | None]:
        """A gradient or None for each tensor."""
        assert self.backward is not None
        gradients: list[Array | None] = [None] * len(self.tensors)
        if any(result is not None for result in wanted):
            operands = [*reads, *wanted]
            space.run(self.backward, operands, scalars)
            for position, index in enumerate(self.differentiated, len(reads)):
                gradients[index] = operands[position]
        return gradients

    def _as_given(
        self, gradients: list[Array | None], arrays: list[Array], given: list[Array], through_divisor: float
    ) -> list[Array | None]:
        """The engine undoes broadcasting, but not the reshaping that came before it."""
        for index, gradient in enumerate(gradients):
            if gradient is None:
                continue
            if index == self.weights and through_divisor:
                gradient += through_divisor
            if self.shapes.get(self.tensors[index]) in _RESHAPING_RULES:
                gradients[index] = sum_to_shape(gradient, arrays[index].shape).reshape(given[index].shape)
        return gradients
