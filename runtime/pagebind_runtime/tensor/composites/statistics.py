"""Statistics that follow from sums, extremes and sorting."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..core import Tensor
from ..dims import Dims, axes_of, axis_of
from ..dtypes import DTypeLike
from ..promotion import floating, require_inexact
from ..results import with_getters
from ..table import ops

Interpolation = Literal["linear", "lower", "higher", "midpoint", "nearest"]


def nansum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DTypeLike | None = None
) -> Tensor:
    return input.masked_fill(input.isnan(), 0).sum(dim, keepdim, dtype=dtype)


def nanmean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DTypeLike | None = None
) -> Tensor:
    require_inexact(input, "nanmean")
    return nansum(input, dim, keepdim, dtype=dtype) / (~input.isnan()).sum(dim, keepdim)


def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    return (input != 0).sum(dim)


def _centre(input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    return input.mean(None if isinstance(dim, bool) else dim, keepdim)


def var_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    return input.var(dim, unbiased, keepdim, correction=correction), _centre(input, dim, keepdim)


def std_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    return input.std(dim, unbiased, keepdim, correction=correction), _centre(input, dim, keepdim)


@with_getters
class Extremes(NamedTuple):
    min: Tensor
    max: Tensor


def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> Extremes:
    return Extremes(input.amin(dim, keepdim), input.amax(dim, keepdim))


def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    x = floating(input)
    if not x.numel():
        return x.sum(dim, keepdim).log()
    peak = x.detach().real.amax(dim, True)
    peak = peak.masked_fill(peak.isinf(), 0)
    result = (x - peak).exp().sum(dim, True).log() + peak
    return result if keepdim else result.squeeze(axes_of(dim, x.ndim))


def _quantile(
    input: Tensor, q: float | Tensor, dim: int | None, keepdim: bool, interpolation: str, skips_nan: bool
) -> Tensor:
    require_inexact(input, "quantile")
    shares = ops.as_tensor(q, input.dtype)
    if shares.ndim > 1 or not input.numel() or not ((shares >= 0) & (shares <= 1)).all():
        raise RuntimeError("q must be a number or a vector between 0 and 1, and the input must not be empty")
    if dim is None or not input.ndim:
        lines = input.reshape(*[1] * (input.ndim * keepdim), -1)
    else:
        axis = axis_of(dim, input.ndim)
        lines = input.unsqueeze(-1).transpose(axis, -1) if keepdim else input.movedim(axis, -1)
    lines, size = lines.sort().values, lines.shape[-1]
    present = (~lines.isnan()).sum(-1, True)
    ranks = shares.reshape(-1) * (present - 1).clamp_min(0)
    ranks = ranks if skips_nan else ranks.masked_fill(present < size, size - 1)
    below, above = (lines.gather(-1, end.long()) for end in (ranks.floor(), ranks.ceil()))
    if interpolation in ("linear", "midpoint"):
        result = below.lerp(above, ranks - ranks.detach().floor() if interpolation == "linear" else 0.5)
    elif interpolation == "nearest":
        result = lines.gather(-1, ranks.round().long())
    elif interpolation in ("lower", "higher"):
        result = below if interpolation == "lower" else above
    else:
        raise RuntimeError(
            f"interpolation must be linear, lower, higher, midpoint or nearest, got {interpolation!r}"
        )
    return result.movedim(-1, 0) if shares.ndim else result.squeeze(-1)


def quantile(
    input: Tensor,
    q: float | Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: Interpolation = "linear",
) -> Tensor:
    return _quantile(input, q, dim, keepdim, interpolation, False)


def nanquantile(
    input: Tensor,
    q: float | Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: Interpolation = "linear",
) -> Tensor:
    return _quantile(input, q, dim, keepdim, interpolation, True)


def cov(
    input: Tensor, *, correction: int = 1, fweights: Tensor | None = None, aweights: Tensor | None = None
) -> Tensor:
    """Each row is a variable. `fweights` counts each observation, and `aweights` weighs it."""
    if input.ndim > 2:
        raise RuntimeError(f"cov(): expected at most 2 dimensions, got {input.ndim}")
    x = ops.atleast_2d(floating(input))
    weights = x.new_ones(x.shape[1], dtype=x.dtype.to_real())
    for given in (fweights, aweights):
        if given is not None and (given.numel() != x.shape[1] or (given < 0).any()):
            raise RuntimeError(
                f"cov(): weights must have one value, not negative, for each of {x.shape[1]} observations"
            )
        weights = weights if given is None else weights * given
    total = weights.sum()
    centred = x - (x * weights).sum(1, True) / total
    freedom = total - (correction if aweights is None else correction * (weights * aweights).sum() / total)
    return (centred @ (centred * weights).mH / freedom.clamp_min(0)).squeeze()


def corrcoef(input: Tensor) -> Tensor:
    covariance = cov(input)
    if not covariance.ndim:
        return covariance / covariance
    deviations = covariance.diagonal().real.sqrt()
    result = covariance / deviations.unsqueeze(1) / deviations
    return result if result.is_complex() else result.clamp(-1, 1)
