"""The two distributions that policies and autoencoders sample from, as in `torch.distributions`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pagebind_runtime.tensor import Size, Tensor, dtypes
from pagebind_runtime.tensor.table import ops

__all__ = ["Categorical", "Normal"]

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


def _require(holds: Any, message: str, validate_args: bool | None) -> None:
    if validate_args is not False and not holds.all():
        raise ValueError(message)


class Categorical:
    """A choice among the classes of the last dimension, given by `probs` or by `logits`."""

    def __init__(
        self, probs: Tensor | None = None, logits: Tensor | None = None, validate_args: bool | None = None
    ) -> None:
        if probs is not None and logits is None:
            self.probs: Tensor = probs / probs.sum(-1, keepdim=True)
            _require(self.probs >= 0, "probs must not be negative, NaN or all zero", validate_args)
            eps = float(np.finfo(self.probs._data.dtype).eps)
            self.logits: Tensor = self.probs.clamp(eps, 1 - eps).log()
        elif logits is not None and probs is None:
            self.logits = logits.log_softmax(-1)
            _require(~self.logits.isnan(), "logits must not be NaN, inf or all -inf", validate_args)
            self.probs = self.logits.exp()
        else:
            raise ValueError("give either probs or logits")
        self.batch_shape = Size(self.probs.shape[:-1])

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        rows = self.probs.detach().reshape(-1, self.probs.shape[-1])
        drawn: Tensor = rows.multinomial(math.prod(sample_shape), True)
        return drawn.t().reshape((*sample_shape, *self.batch_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        classes = self.logits.shape[-1]
        _require((value >= 0) & (value < classes), f"value must be a class in [0, {classes})", True)
        shape = np.broadcast_shapes(value.shape, self.batch_shape)
        index = value.long().expand(shape).unsqueeze(-1)
        return self.logits.expand((*shape, classes)).gather(-1, index).squeeze(-1)

    def entropy(self) -> Tensor:
        lowest = float(np.finfo(self.logits._data.dtype).min)  # keeps 0 * -inf out of masked classes
        return -(self.logits.clamp(min=lowest) * self.probs).sum(-1)


class Normal:
    """Independent Gaussians with the means `loc` and the standard deviations `scale`."""

    def __init__(self, loc: Tensor | float, scale: Tensor | float, validate_args: bool | None = None) -> None:
        dtype = next(
            (value.dtype for value in (loc, scale) if isinstance(value, Tensor)), dtypes.get_default_dtype()
        )
        mean, spread = (
            value if isinstance(value, Tensor) else ops.tensor(value, dtype=dtype) for value in (loc, scale)
        )
        _require(~mean.isnan(), "loc must not be NaN", validate_args)
        _require(spread > 0, "scale must be positive", validate_args)
        self.batch_shape = Size(np.broadcast_shapes(mean.shape, spread.shape))
        self.loc = self.mean = mean.expand(self.batch_shape)
        self.scale = self.stddev = spread.expand(self.batch_shape)

    @property
    def variance(self) -> Tensor:
        return self.scale.square()

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """A sample through which gradients reach `loc` and `scale`."""
        noise = ops.randn((*sample_shape, *self.batch_shape), dtype=self.loc.dtype)
        return self.loc + noise * self.scale

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.rsample(sample_shape).detach()

    def log_prob(self, value: Tensor) -> Tensor:
        return -((value - self.loc) / self.scale).square() / 2 - self.scale.log() - _LOG_ROOT_TWO_PI

    def entropy(self) -> Tensor:
        return self.scale.log() + (0.5 + _LOG_ROOT_TWO_PI)
