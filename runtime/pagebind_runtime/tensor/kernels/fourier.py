"""The three discrete Fourier transforms along one dimension, over NumPy's pocketfft. None is scaled."""

from __future__ import annotations

import numpy as np

from pagebind_runtime.compute.kernels import dense
from pagebind_runtime.compute.quiet import quietly

from ..core import Tensor
from ..dims import resized
from ..graph import linear_in
from ..table import ops


@quietly
def complex_transform(input: Tensor, axis: int, inverse: bool) -> Tensor:
    output = (
        np.fft.ifft(input._data, None, axis, "forward") if inverse else np.fft.fft(input._data, None, axis)
    )
    return linear_in(input, dense(output), lambda grad: complex_transform(grad, axis, not inverse))


@quietly
def from_real(input: Tensor, axis: int) -> Tensor:
    """The frequencies up to the middle one, which imply the others."""
    length = input._data.shape[axis]

    def transposed(grad: Tensor) -> Tensor:
        rest = grad.new_zeros(resized(grad.shape, axis, length - grad.shape[axis]))
        return complex_transform(ops.cat([grad, rest], axis), axis, True).real

    return linear_in(input, dense(np.fft.rfft(input._data, None, axis)), transposed)


@quietly
def to_real(input: Tensor, axis: int, length: int) -> Tensor:
    """The inverse of `from_real`. `input` has `length // 2 + 1` frequencies."""

    def transposed(grad: Tensor) -> Tensor:
        spectrum = from_real(grad, axis)
        # Each frequency also stands for its mirror image, but for those that are their own.
        counts = grad.new_ones(spectrum.shape[axis])
        counts[1 : (length + 1) // 2] = 2
        return spectrum * counts.reshape(-1, *[1] * (grad.ndim - 1 - axis))

    return linear_in(input, dense(np.fft.irfft(input._data, length, axis, "forward")), transposed)
