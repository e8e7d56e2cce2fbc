"""Layer and RMS normalisation: statistics over the last dimensions, and a weight for each element."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from pagebind_runtime.compute.kernels import dense, empty, load_own
from pagebind_runtime.tensor import Tensor
from pagebind_runtime.tensor.autograd import Gradients, Needs, record
from pagebind_runtime.tensor.dtypes import Array
from pagebind_runtime.tensor.operands import reals, reals_like

_kernels = load_own("normalization")
_BLOCK = 64


def normalize_rows(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float | None,
    centered: bool,
) -> Tensor:
    x, shape = reals(input), tuple(normalized_shape)
    if not shape or x.shape[-len(shape) :] != shape:
        raise RuntimeError(f"input must end in normalized_shape {list(shape)}, got the shape {list(x.shape)}")
    w, b = reals_like(weight, "weight", x, shape), reals_like(bias, "bias", x, shape)
    width = math.prod(shape)
    rows = x.size // max(width, 1)
    output, statistics = empty(x.shape, x.dtype), empty((rows, 2), x.dtype)
    floor = float(np.finfo(x.dtype).eps) if eps is None else eps
    _kernels.normalize_rows(rows, 3 * width, x, w, b, output, statistics, floor, centered, width)

    def backward(grad: Array, needs: Needs) -> Gradients:
        grad, result = dense(grad), None
        if needs[0]:
            result = empty(x.shape, x.dtype)
            _kernels.row_gradient(rows, 3 * width, grad, x, w, statistics, result, centered, width)
        if not (needs[1] or needs[2]):
            return result, None, None
        blocks = -(-rows // _BLOCK)
        sums = np.zeros((2, blocks, *shape), x.dtype)
        _kernels.column_sums(
            blocks, _BLOCK * width, grad, x, statistics, sums[0], sums[1], rows, _BLOCK, width
        )
        return result, *sums.sum(1, dtype=np.float64)

    return record(output, (input, weight, bias), backward, saved=(input, weight))
