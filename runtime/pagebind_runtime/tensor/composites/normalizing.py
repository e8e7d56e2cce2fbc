"""ATen's normalisations, which also give the statistics that they used."""

from __future__ import annotations

from collections.abc import Sequence

from ..core import Tensor
from ..mode import no_grad

Normalized = tuple[Tensor, Tensor, Tensor]


def _standardized(input: Tensor, axes: Sequence[int], eps: float) -> Normalized:
    """The result, the mean, and the reciprocal of the deviation."""
    mean, scale = input.mean(axes, True), (input.var(axes, False, True) + eps).rsqrt()
    return (input - mean) * scale, mean.detach(), scale.detach()


def _affine(values: Tensor, weight: Tensor | None, bias: Tensor | None, shape: Sequence[int]) -> Tensor:
    values = values if weight is None else values * weight.reshape(shape)
    return values if bias is None else values + bias.reshape(shape)


def native_layer_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None, bias: Tensor | None, eps: float
) -> Normalized:
    if not normalized_shape or input.shape[-len(normalized_shape) :] != tuple(normalized_shape):
        raise RuntimeError(f"input must end in the shape {list(normalized_shape)}, got {list(input.shape)}")
    values, mean, scale = _standardized(input, range(-len(normalized_shape), 0), eps)
    return (
        _affine(values, weight, bias, normalized_shape),
        mean if input.numel() else mean.nan_to_num(),
        scale,
    )


def native_group_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    N: int,
    C: int,
    HxW: int,
    group: int,
    eps: float,
) -> Normalized:
    values, mean, scale = _standardized(input.reshape(N, group, C // group * HxW), [2], eps)
    return (
        _affine(values.reshape(N, C, HxW), weight, bias, (C, 1)).reshape(input.shape),
        mean.squeeze(2),
        scale.squeeze(2),
    )


def native_batch_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
) -> Normalized:
    axes, shape = [0, *range(2, input.ndim)], (-1, *[1] * (input.ndim - 2))
    if not training:
        if running_mean is None or running_var is None:
            raise RuntimeError("running_mean and running_var must be given outside training")
        values = (input - running_mean.reshape(shape)) * (running_var.reshape(shape) + eps).rsqrt()
        return _affine(values, weight, bias, shape), input.new_empty(0), input.new_empty(0)
    values, mean, scale = _standardized(input, axes, eps)
    with no_grad():
        for running, now in ((running_mean, mean.flatten()), (running_var, input.var(axes))):
            if running is not None:
                running.lerp_(now, momentum)
    return _affine(values, weight, bias, shape), mean.flatten(), scale.flatten()
