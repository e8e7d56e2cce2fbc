"""Complex numbers as pairs of real ones."""

from __future__ import annotations

from ..core import Tensor
from ..graph import view_of
from ..table import ops


def view_as_real(input: Tensor) -> Tensor:
    """With a last dimension more, for the real and the imaginary part."""
    if not input.is_complex():
        raise RuntimeError(f"view_as_real(): expected a complex tensor, got {input.dtype}")
    pairs = input._data[..., None].view(input.dtype.to_real().dtype)
    return view_of(input, pairs, lambda grad: view_as_complex(grad.contiguous()))


def view_as_complex(input: Tensor) -> Tensor:
    x = input._data
    if x.dtype.char not in "fd" or x.shape[-1:] != (2,) or (x.size and x.strides[-1] != x.itemsize):
        raise RuntimeError(
            "view_as_complex(): expected float32 or float64 with a last dimension of size 2 and stride 1, "
            f"got {input.dtype} of shape {list(x.shape)} and stride {list(input.stride())}"
        )
    return view_of(input, x.view(input.dtype.to_complex().dtype)[..., 0], view_as_real)


def real(input: Tensor) -> Tensor:
    return view_of(input, input._data.real, lambda grad: grad) if input.is_complex() else input


def imag(input: Tensor) -> Tensor:
    if not input.is_complex():
        raise RuntimeError(f"imag(): expected a complex tensor, got {input.dtype}")
    return view_of(input, input._data.imag, lambda grad: ops.complex(ops.zeros_like(grad), grad))
