"""`fft`: the transforms over one, two or any number of dimensions, with their sizes and scales."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias, Unpack

from ..core import Tensor
from ..dims import Dims, axes_of, axis_of, resized, sizes_of
from ..kernels.creation import Options
from ..promotion import floating
from ..table import ops

Norm: TypeAlias = Literal["forward", "backward", "ortho"] | None
Lengths: TypeAlias = Sequence[int] | None


def _fitted(input: Tensor, axis: int, length: int) -> Tensor:
    """Cut, or padded with zeros."""
    missing = length - input.size(axis)
    return (
        ops.cat([input, input.new_zeros(resized(input.shape, axis, missing))], axis)
        if missing > 0
        else input.narrow(axis, 0, length)
    )


def _transform(
    input: Tensor, s: Lengths, dim: Dims, norm: Norm, inverse: bool, half: Literal["", "in", "out"]
) -> Tensor:
    """`half` says which side has only the lower frequencies of the last dimension, the other side being real."""
    x = floating(input)
    listed = sizes_of((dim,)) if dim is not None else range(x.ndim - len(s) if s is not None else 0, x.ndim)
    axes = axes_of(tuple(listed), x.ndim) if listed else ()
    if s is not None and len(s) != len(axes):
        raise RuntimeError(f"s must have one length for each of the {len(axes)} dimensions, got {list(s)}")
    usual = [2 * (x.size(axis) - 1) if half == "in" and axis == axes[-1] else x.size(axis) for axis in axes]
    lengths = (
        usual if s is None else [own if given == -1 else given for given, own in zip(s, usual, strict=True)]
    )
    if min(lengths, default=1) < 1 or norm not in (None, "forward", "backward", "ortho"):
        raise RuntimeError(
            f"lengths must be positive, and norm 'forward', 'backward' or 'ortho'; got {lengths} and {norm!r}"
        )
    if half == "out" and x.is_complex():
        raise RuntimeError(f"expected a real tensor, got {x.dtype}")
    for axis, length in zip(axes, lengths, strict=True):
        x = _fitted(x, axis, length // 2 + 1 if half == "in" and axis == axes[-1] else length)
    if half == "out":
        x = ops.from_real(x, axes[-1])
        x = x.conj() if inverse else x
    x = x.to(x.dtype.to_complex())
    for axis in axes[:-1] if half else axes:
        x = ops.complex_transform(x, axis, inverse)
    if half == "in":
        x = ops.to_real(x if inverse else x.conj(), axes[-1], lengths[-1])
    if norm == "ortho":
        return x / math.sqrt(math.prod(lengths))
    return x / math.prod(lengths) if inverse != (norm == "forward") else x


def fft(input: Tensor, n: int | None = None, dim: int = -1, norm: Norm = None) -> Tensor:
    return fftn(input, None if n is None else [n], dim, norm)


def fft2(input: Tensor, s: Lengths = None, dim: Dims = (-2, -1), norm: Norm = None) -> Tensor:
    return fftn(input, s, dim, norm)


def fftn(input: Tensor, s: Lengths = None, dim: Dims = None, norm: Norm = None) -> Tensor:
    return _transform(input, s, dim, norm, False, "")


def ifft(input: Tensor, n: int | None = None, dim: int = -1, norm: Norm = None) -> Tensor:
    return ifftn(input, None if n is None else [n], dim, norm)


def ifft2(input: Tensor, s: Lengths = None, dim: Dims = (-2, -1), norm: Norm = None) -> Tensor:
    return ifftn(input, s, dim, norm)


def ifftn(input: Tensor, s: Lengths = None, dim: Dims = None, norm: Norm = None) -> Tensor:
    return _transform(input, s, dim, norm, True, "")


def rfft(input: Tensor, n: int | None = None, dim: int = -1, norm: Norm = None) -> Tensor:
    return rfftn(input, None if n is None else [n], dim, norm)


def rfft2(input: Tensor, s: Lengths = None, dim: Dims = (-2, -1), norm: Norm = None) -> Tensor:
    return rfftn(input, s, dim, norm)


def rfftn(input: Tensor, s: Lengths = None, dim: Dims = None, norm: Norm = None) -> Tensor:
    return _transform(input, s, dim, norm, False, "out")


def irfft(input: Tensor, n: int | None = None, dim: int = -1, norm: Norm = None) -> Tensor:
    return irfftn(input, None if n is None else [n], dim, norm)


def irfft2(input: Tensor, s: Lengths = None, dim: Dims = (-2, -1), norm: Norm = None) -> Tensor:
    return irfftn(input, s, dim, norm)


def irfftn(input: Tensor, s: Lengths = None, dim: Dims = None, norm: Norm = None) -> Tensor:
    return _transform(input, s, dim, norm, True, "in")


def hfft(input: Tensor, n: int | None = None, dim: int = -1, norm: Norm = None) -> Tensor:
    return hfftn(input, None if n is None else [n], dim, norm)


def hfft2(input: Tensor, s: Lengths = None, dim: Dims = (-2, -1), norm: Norm = None) -> Tensor:
    return hfftn(input, s, dim, norm)


def hfftn(input: Tensor, s: Lengths = None, dim: Dims = None, norm: Norm = None) -> Tensor:
    return _transform(input, s, dim, norm, False, "in")


def ihfft(input: Tensor, n: int | None = None, dim: int = -1, norm: Norm = None) -> Tensor:
    return ihfftn(input, None if n is None else [n], dim, norm)


def ihfft2(input: Tensor, s: Lengths = None, dim: Dims = (-2, -1), norm: Norm = None) -> Tensor:
    return ihfftn(input, s, dim, norm)


def ihfftn(input: Tensor, s: Lengths = None, dim: Dims = None, norm: Norm = None) -> Tensor:
    return _transform(input, s, dim, norm, True, "out")


def _shifted(input: Tensor, dim: Dims, sign: int) -> Tensor:
    axes = range(input.ndim) if dim is None else [axis_of(each, input.ndim) for each in sizes_of((dim,))]
    return (
        input.roll([sign * (input.size(axis) // 2) for axis in axes], list(axes))
        if input.ndim
        else input.clone()
    )


def fftshift(input: Tensor, dim: Dims = None) -> Tensor:
    """Moves the frequency 0 to the middle."""
    return _shifted(input, dim, 1)


def ifftshift(input: Tensor, dim: Dims = None) -> Tensor:
    return _shifted(input, dim, -1)


def fftfreq(n: int, d: float = 1.0, **options: Unpack[Options]) -> Tensor:
    return ops.tensor([(step if 2 * step < n else step - n) / (n * d) for step in range(n)], **options)


def rfftfreq(n: int, d: float = 1.0, **options: Unpack[Options]) -> Tensor:
    return ops.tensor([step / (n * d) for step in range(n // 2 + 1)], **options)
