"""Making complex numbers, and conjugating them."""

from __future__ import annotations

import numpy as np

from pagebind_runtime.compute.kernels import copy_into, empty

from ..core import Tensor
from ..dims import broadcast_shapes
from ..graph import derive, linear_in


def make_complex(real: Tensor, imag: Tensor) -> Tensor:
    if real.dtype is not imag.dtype or real._data.dtype.char not in "fd":
        raise RuntimeError(
            f"complex(): both parts must be float32 or both float64, got {real.dtype} and {imag.dtype}"
        )
    output = empty(broadcast_shapes(real.shape, imag.shape), real.dtype.to_complex().dtype)
    copy_into(output.real, real._data)
    copy_into(output.imag, imag._data)
    return derive(output, (real, imag), lambda grad, _: (grad.real, grad.imag), reusable=True)


def conj(input: Tensor) -> Tensor:
    """A new tensor, where PyTorch gives a view. A real tensor is its own conjugate."""
    return linear_in(input, np.conjugate(input._data), conj) if input._data.dtype.kind == "c" else input
