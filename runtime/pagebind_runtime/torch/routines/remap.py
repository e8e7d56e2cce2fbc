"""Linear maps along the last dimensions: picking elements, and mixing neighbours."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pagebind_runtime.compute.kernels import dense, empty, load_own
from pagebind_runtime.tensor import Tensor
from pagebind_runtime.tensor.arguments import TensorOrArray
from pagebind_runtime.tensor.autograd import Gradients, Needs, record
from pagebind_runtime.tensor.boundary import TensorLike
from pagebind_runtime.tensor.dtypes import Array

_kernels = load_own("remap")


class Selection:
    """Each element of the output is one of the input, or a constant."""

    def __init__(self, lengths: tuple[int, ...], sources: Sequence[Array]) -> None:
        """`sources` has, for each dimension of `lengths`, every output position's input position, or -1."""
        self._rank, self._sizes = len(lengths), tuple(map(len, sources))
        rows = np.zeros(1, np.int64)
        for length, source in zip(lengths[:-1], sources, strict=False):
            rows = np.where((rows[:, None] < 0) | (source < 0), -1, rows[:, None] * length + source).ravel()
        columns = sources[-1].astype(np.int64)
        self._tables = (rows, columns)
        self._layout = (math.prod(lengths[:-1]), lengths[-1], len(rows), len(columns), *_longest_run(columns))

    def apply(self, input: TensorLike, x: Array, fill: float = 0) -> TensorOrArray:
        """`x` is the contiguous array of `input`, of any dtype."""
        shape, (source_rows, source_width, height, width, _, _) = x.shape, self._layout
        planes = math.prod(shape[: -self._rank])
        output = empty(shape[: -self._rank] + self._sizes, x.dtype)
        if x.dtype.char not in "fd":
            self._select_any(
                x.reshape(planes, source_rows, source_width), output.reshape(planes, height, width), fill
            )
        elif output.size:
            _kernels.select_rows(planes * height, width, x, output, *self._tables, *self._layout, fill)

        def backward(grad: Array, needs: Needs) -> Gradients:
            kind = grad.dtype if grad.itemsize >= 4 else np.dtype(np.float32)
            result = empty(shape, kind)
            _kernels.select_gradient(
                planes, height * width, dense(grad, kind), result, *self._tables, *self._layout
            )
            return (result,)

        return record(output, (input,), backward) if isinstance(input, Tensor) else output

    def _select_any(self, x: Array, output: Array, fill: float) -> None:
        """Masks and token ids are padded too, and the kernels know only floats."""
        rows, columns = (np.flatnonzero(table >= 0) for table in self._tables)
        try:
            output[...] = fill
        except (OverflowError, ValueError):
            raise RuntimeError(f"value {fill} does not fit in {x.dtype}") from None
        output[:, rows[:, None], columns] = x[:, self._tables[0][rows, None], self._tables[1][columns]]


def _longest_run(sources: Array) -> tuple[int, int]:
    """The positions that can be copied at once."""
    breaks = np.flatnonzero((np.diff(sources) != 1) | (sources[:-1] < 0)) + 1
    bounds = np.concatenate([[0], breaks, [len(sources)]])
    longest = np.diff(bounds).argmax()
    first, last = int(bounds[longest]), int(bounds[longest + 1])
    return (first, last) if last - first > 1 else (0, 0)


class Mixture:
    """Along one dimension, each element of the output is a weighted sum of some of the input."""

    def __init__(self, length: int, sources: Array, weights: Array, used: Array | None = None) -> None:
        """The arrays are (output positions, taps). Sources past either end repeat the edge."""
        size = len(sources)
        positions, taps = np.nonzero(np.ones(sources.shape, bool) if used is None else used)
        sources, weights = (
            sources[positions, taps].clip(0, length - 1).astype(np.int64),
            weights[positions, taps],
        )
        order = sources.argsort(kind="stable")
        self._forward = (positions.searchsorted(np.arange(size + 1)), sources, weights)
        self._transposed = (
            sources[order].searchsorted(np.arange(length + 1)),
            positions[order],
            weights[order],
        )

    def apply(self, x: Array, axis: int, transposed: bool = False) -> Array:
        offsets, sources, weights = self._transposed if transposed else self._forward
        before, after, size = x.shape[:axis], x.shape[axis + 1 :], len(offsets) - 1
        output, inner = empty((*before, size, *after), x.dtype), math.prod(after)
        if output.size:
            cost = inner * (len(sources) // size + 1)
            _kernels.mix(
                output.size // inner, cost, x, output, offsets, sources, weights, x.shape[axis], size, inner
            )
        return output
