"""Window functions. Without `sym` a window is one sample short of symmetric, as a Fourier transform wants it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Unpack

from .. import dtypes
from ..core import Tensor
from ..kernels.creation import Options
from ..table import ops


def _sampled(M: int, sym: bool, shape: Callable[[Tensor, float], Tensor], options: Options) -> Tensor:
    """`shape` gets each sample's distance from the middle, and that of the ends."""
    if M < 0:
        raise RuntimeError(f"a window cannot have the length {M}")
    reach = (M - sym) / 2 if M > 1 else 0
    values = shape(ops.arange(M, dtype=dtypes.float64, device="cpu") - reach, reach or 1)
    options["dtype"] = options.get("dtype") or dtypes.get_default_dtype()
    return ops.tensor(values, **options)


def general_cosine(M: int, *, a: Sequence[float], sym: bool = True, **options: Unpack[Options]) -> Tensor:
    def shape(x: Tensor, reach: float) -> Tensor:
        terms = ops.tensor(a, dtype=x.dtype) * (x.unsqueeze(1) * ops.arange(len(a)) * (math.pi / reach)).cos()
        return terms.sum(1) if M > 1 else ops.ones_like(x)

    return _sampled(M, sym, shape, options)


def general_hamming(M: int, *, alpha: float = 0.54, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    return general_cosine(M, a=(alpha, 1 - alpha), sym=sym, **options)


def hamming(M: int, *, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    return general_hamming(M, sym=sym, **options)


def hann(M: int, *, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    return general_hamming(M, alpha=0.5, sym=sym, **options)


def blackman(M: int, *, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    return general_cosine(M, a=(0.42, 0.5, 0.08), sym=sym, **options)


def nuttall(M: int, *, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    return general_cosine(M, a=(0.3635819, 0.4891775, 0.1365995, 0.0106411), sym=sym, **options)


def bartlett(M: int, *, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    return _sampled(M, sym, lambda x, reach: 1 - x.abs() / reach, options)


def cosine(M: int, *, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    return _sampled(M, sym, lambda x, reach: (x * (math.pi / (2 * reach + 1))).cos(), options)


def exponential(
    M: int, *, center: float | None = None, tau: float = 1.0, sym: bool = True, **options: Unpack[Options]
) -> Tensor:
    if tau <= 0 or (sym and center is not None):
        raise RuntimeError(
            f"tau must be positive, and a symmetric window has no other center; got {tau} and {center}"
        )
    return _sampled(
        M,
        sym,
        lambda x, _: (-(x if center is None else ops.arange(M, dtype=x.dtype) - center).abs() / tau).exp(),
        options,
    )


def gaussian(M: int, *, std: float = 1.0, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    if std <= 0:
        raise RuntimeError(f"std must be positive, got {std}")
    return _sampled(M, sym, lambda x, _: (-(x / std).square() / 2).exp(), options)


def kaiser(M: int, *, beta: float = 12.0, sym: bool = True, **options: Unpack[Options]) -> Tensor:
    return _sampled(
        M,
        sym,
        lambda x, reach: (beta * (1 - (x / reach).square()).sqrt()).i0() / x.new_tensor(beta).i0(),
        options,
    )


def hann_window(window_length: int, periodic: bool = True, **options: Unpack[Options]) -> Tensor:
    return hann(window_length, sym=not periodic, **options)


def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    **options: Unpack[Options],
) -> Tensor:
    return general_cosine(window_length, a=(alpha, beta), sym=not periodic, **options)


def blackman_window(window_length: int, periodic: bool = True, **options: Unpack[Options]) -> Tensor:
    return blackman(window_length, sym=not periodic, **options)


def bartlett_window(window_length: int, periodic: bool = True, **options: Unpack[Options]) -> Tensor:
    return bartlett(window_length, sym=not periodic, **options)


def kaiser_window(
    window_length: int, periodic: bool = True, beta: float = 12.0, **options: Unpack[Options]
) -> Tensor:
    return kaiser(window_length, beta=beta, sym=not periodic, **options)
