"""Softmax and its kin, over any dimension."""

from __future__ import annotations

import math
import warnings

import numpy as np

from pagebind_runtime.compute.kernels import dense, empty, load_own
from pagebind_runtime.tensor import Tensor, wrap
from pagebind_runtime.tensor.arguments import DType, TensorOrArray
from pagebind_runtime.tensor.autograd import Gradients, Needs, record
from pagebind_runtime.tensor.boundary import TensorLike
from pagebind_runtime.tensor.dtypes import Array, to_numpy
from pagebind_runtime.tensor.operands import axis_of, reals, unconverted, unconverted_reals
from pagebind_runtime.tensor.random import stream

_kernels = load_own("softmax")
_KINDS = {"softmax": 0, "softmin": 1, "log_softmax": 2}


def normalize_exponentials(
    name: str, input: TensorLike, dim: int | None, stacklevel: int = 3, dtype: DType = None
) -> TensorOrArray:
    if dtype is not None:
        input = (
            input.to(dtype)
            if isinstance(input, Tensor)
            else unconverted(input, "input").astype(to_numpy(dtype), copy=False)
        )
    x = unconverted_reals(input)
    shape, size, kind = x.shape, x.size, _KINDS[name]
    if dim is None:
        dim = 0 if len(shape) in (0, 1, 3) else 1
        warnings.warn(f"{name} without dim is deprecated: pass dim={dim}", stacklevel=stacklevel)
    if shape and (dim == -1 or dim == len(shape) - 1):
        width, inner = shape[-1], 1
    else:
        axis = axis_of(dim, len(shape))
        width, inner = shape[axis] if shape else 1, math.prod(shape[axis + 1 :])
    output = empty(shape, x.dtype)
    _kernels.softmax(1, 3 * size, x, output, kind, size, width, inner)
    return _recorded(output, input, kind, width, inner) if isinstance(input, Tensor) else output


def normalize_pixels(input: TensorLike) -> TensorOrArray:
    if (rank := input.ndim if type(input) is np.ndarray else np.ndim(input)) not in (3, 4):
        raise ValueError(f"input must have 3 or 4 dimensions, got {rank}")
    return normalize_exponentials("softmax", input, -3)


def _recorded(output: Array, input: Tensor, kind: int, width: int, inner: int) -> Tensor:
    def backward(grad: Array, needs: Needs) -> Gradients:
        result = empty(output.shape, output.dtype)
        _kernels.softmax_gradient(
            1, 3 * output.size, output, dense(grad), result, kind, output.size, width, inner
        )
        return (result,)

    return record(output, (input,), backward, save_output=True)


def sample_softmax(logits: Tensor, tau: float, hard: bool, eps: float, dim: int) -> Tensor:
    if eps != 1e-10:
        warnings.warn("eps is deprecated and has no effect", stacklevel=4)
    x = reals(logits, "logits")
    noise = np.asarray(stream().gumbel(size=x.shape), x.dtype)
    soft: Tensor = normalize_exponentials("softmax", (logits + wrap(noise)) / tau, dim)
    if not hard:
        return soft
    shares = np.atleast_1d(soft._data)
    chosen = np.zeros_like(shares)
    np.put_along_axis(chosen, shares.argmax(dim, keepdims=True), 1, dim)
    return record(chosen.reshape(x.shape), (soft,), lambda grad, _: (grad,))
