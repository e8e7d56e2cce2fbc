"""Random tensors."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from ..core import Tensor, wrap
from ..dtypes import Array, NumpyDType
from ..random import Generator, stream
from .calling import operation
from .creation import Options, build, shape_of, shaped_like
from .inplace import copy_
from .operands import INT64, Operand, Sizes, array_of, result_dtype


def _drawn_type(dtype: NumpyDType) -> Any:
    if dtype.kind != "f":
        raise RuntimeError(f"this distribution needs a floating point dtype, got {dtype}")
    return np.promote_types(dtype, np.float32)


def _uniform(shape: tuple[int, ...], dtype: NumpyDType, generator: Generator | None) -> Array:
    values = stream(generator).random(shape, _drawn_type(dtype))
    if dtype.itemsize == 2:  # rounding to nearest could reach 1
        values = np.floor(values * 2048) / 2048
    return np.asarray(values, dtype)


def _normal(shape: tuple[int, ...], dtype: NumpyDType, generator: Generator | None) -> Array:
    return np.asarray(stream(generator).standard_normal(shape, _drawn_type(dtype)), dtype)


def rand(
    *sizes: Sizes,
    size: Sequence[int] | None = None,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Uniform on [0, 1)."""
    return build(lambda dtype: _uniform(shape_of(sizes, size), dtype, generator), None, options)


def randn(
    *sizes: Sizes,
    size: Sequence[int] | None = None,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Standard normal."""
    return build(lambda dtype: _normal(shape_of(sizes, size), dtype, generator), None, options)


def randint(
    low: int = 0,
    high: int | Sequence[int] | None = None,
    size: Sequence[int] | None = None,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """`randint(high, size)` or `randint(low, high, size)`; `high` is excluded."""
    if isinstance(high, Sequence):
        high, size = None, high
    if size is None:
        raise TypeError("randint() needs a size, as a tuple")
    first, end = (0, int(low)) if high is None else (int(low), int(high))
    if first >= end:
        raise RuntimeError(f"low must be less than high, got {first} and {end}")
    shape = shape_of((size,))
    return build(lambda dtype: stream(generator).integers(first, end, shape).astype(dtype), INT64, options)


def randperm(n: int, *, generator: Generator | None = None, **options: Unpack[Options]) -> Tensor:
    return build(lambda dtype: stream(generator).permutation(shape_of([n])[0]).astype(dtype), INT64, options)


def rand_like(input: Tensor | Array, **options: Unpack[Options]) -> Tensor:
    return shaped_like(input, rand, options)


def randn_like(input: Tensor | Array, **options: Unpack[Options]) -> Tensor:
    return shaped_like(input, randn, options)


def randint_like(
    input: Tensor | Array, low: int = 0, high: int | None = None, **options: Unpack[Options]
) -> Tensor:
    return shaped_like(input, functools.partial(randint, low, high), options)


def _check_deviation(std: Operand) -> None:
    if not np.all(array_of(std) >= 0):
        raise RuntimeError("std must not be negative")


def normal(
    mean: Operand = 0.0,
    std: Operand = 1.0,
    size: Sequence[int] | None = None,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    _check_deviation(std)
    centre, spread = array_of(mean), array_of(std)
    shape = np.broadcast_shapes(centre.shape, spread.shape) if size is None else shape_of((size,))
    return build(
        lambda dtype: np.asarray(_normal(shape, dtype, generator) * spread + centre, dtype),
        result_dtype(mean, std, 0.0),
        options,
    )


def _flips(p: Operand, shape: tuple[int, ...], generator: Generator | None) -> Array:
    chances = array_of(p)
    if not np.all((chances >= 0) & (chances <= 1)):
        raise RuntimeError("probabilities must be between 0 and 1")
    return np.asarray(stream(generator).random(shape) < chances)


@operation
def bernoulli(input: Tensor, p: float | None = None, *, generator: Generator | None = None) -> Tensor:
    return wrap(_flips(input if p is None else p, input.shape, generator).astype(input._data.dtype))


@operation
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Generator | None = None
) -> Tensor:
    """Draw positions from each row, in proportion to its weights."""
    weights = input._data.astype(np.float64)
    if weights.ndim not in (1, 2):
        raise RuntimeError(f"input must have 1 or 2 dimensions, got {weights.ndim}")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and (weights.sum(-1) > 0).all()):
        raise RuntimeError(
            "probabilities must be finite and not negative, and each row's sum must be positive"
        )
    if num_samples < 1 or (num_samples > weights.shape[-1] and not replacement):
        raise RuntimeError(f"cannot draw {num_samples} of {weights.shape[-1]} categories with {replacement=}")
    if replacement or num_samples == 1:
        totals = np.atleast_2d(weights).cumsum(-1)
        draws = stream(generator).random((len(totals), num_samples))
        rows = [(row / row[-1]).searchsorted(draw, "right") for row, draw in zip(totals, draws, strict=True)]
        return wrap(np.array(rows, np.int64).reshape(*weights.shape[:-1], num_samples))
    # A race of exponential clocks, each running at its category's weight.
    times = stream(generator).standard_exponential(weights.shape) / weights
    return wrap(times.argsort(-1)[..., :num_samples].copy())


def uniform_(input: Tensor, a: float = 0.0, b: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    if a > b:
        raise RuntimeError(f"the lower bound {a} must not exceed the upper bound {b}")
    values = _uniform(input.shape, input._data.dtype, generator)
    values *= b - a
    values += a
    return copy_(input, values)


def normal_(
    input: Tensor, mean: float = 0.0, std: float = 1.0, *, generator: Generator | None = None
) -> Tensor:
    _check_deviation(std)
    values = _normal(input.shape, input._data.dtype, generator)
    values *= std
    values += mean
    return copy_(input, values)


def bernoulli_(input: Tensor, p: Operand = 0.5, *, generator: Generator | None = None) -> Tensor:
    return copy_(input, _flips(p, input.shape, generator))


def exponential_(input: Tensor, lambd: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    if not lambd > 0:
        raise RuntimeError(f"lambd must be positive, got {lambd}")
    return copy_(
        input, stream(generator).standard_exponential(input.shape, _drawn_type(input._data.dtype)) / lambd
    )


def random_(input: Tensor, low: int, to: int | None = None, *, generator: Generator | None = None) -> Tensor:
    """Integers below `low` alone, or from `low` up to but not including `to`."""
    return copy_(input, randint(low, to, input.shape, generator=generator))
