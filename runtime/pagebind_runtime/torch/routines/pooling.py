"""Every pooling and unpooling, over the last `rank` dimensions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pagebind_runtime.compute.kernels import dense, empty, load_own
from pagebind_runtime.tensor import Tensor, wrap
from pagebind_runtime.tensor.arguments import Sizes, TensorOrArray, as_sizes, expand_sizes
from pagebind_runtime.tensor.autograd import Gradients, Needs, needs_grad, record
from pagebind_runtime.tensor.boundary import TensorLike
from pagebind_runtime.tensor.dtypes import Array
from pagebind_runtime.tensor.operands import array_of, integers, unconverted_reals
from pagebind_runtime.tensor.random import stream

from . import Operation
from .windows import Windows, adaptive_windows, fractional_windows, sliding_windows

_kernels = load_own("pooling")
_INT64 = np.dtype(np.int64)


def pool_maxima(
    rank: int,
    input: TensorLike,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    dilation: Sizes,
    ceil_mode: bool,
    return_indices: bool,
) -> Any:
    x = _planes(input, rank)
    windows = sliding_windows(
        x.shape[-rank:],
        *_placement(rank, kernel_size, stride, padding),
        expand_sizes(dilation, rank, "dilation"),
        ceil_mode,
    )
    return _maxima(input, x, windows, return_indices)


def pool_averages(
    rank: int,
    input: TensorLike,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor: int | None = None,
) -> TensorOrArray:
    x, placement = _planes(input, rank), _placement(rank, kernel_size, stride, padding)
    if rank == 3 and any(length < taps for length, taps in zip(x.shape[-3:], placement[0], strict=True)):
        raise RuntimeError(f"an input of {list(x.shape[-3:])} is too small for kernel_size {placement[0]}")
    return _averages(
        input,
        x,
        sliding_windows(x.shape[-rank:], *placement, (1,) * rank, ceil_mode, count_include_pad, divisor),
    )


def pool_norms(
    rank: int,
    input: Tensor,
    norm_type: float,
    kernel_size: Sizes,
    stride: Sizes | None,
    ceil_mode: bool,
    *,
    root_of_sum: Operation,
) -> TensorOrArray:
    if math.isinf(norm_type):
        sign = math.copysign(1, norm_type)
        return pool_maxima(rank, input.abs() * sign, kernel_size, stride, 0, 1, ceil_mode, False) * sign
    means = pool_averages(rank, input.pow(norm_type), kernel_size, stride, 0, ceil_mode, True)
    return root_of_sum(means, math.prod(expand_sizes(kernel_size, rank, "kernel_size")), 1 / norm_type)


def adapt_maxima(
    rank: int, input: TensorLike, output_size: int | Sequence[int | None], return_indices: bool
) -> Any:
    x = unconverted_reals(input)
    _check_planes(x.shape, rank, (1, 2), needs_channels=x.ndim == rank + 2)
    return _maxima(input, x, _adaptive(x.shape[-rank:], output_size), return_indices)


def adapt_averages(rank: int, input: TensorLike, output_size: int | Sequence[int | None]) -> TensorOrArray:
    x = unconverted_reals(input)
    is_global = rank > 1 and output_size in (1, (1,) * rank, [1] * rank)  # PyTorch takes any rank for this
    _check_planes(x.shape, rank, range(x.ndim + 1) if is_global else (1, 2), needs_channels=False)
    return _averages(input, x, _adaptive(x.shape[-rank:], output_size))


def pool_fractions(
    rank: int,
    input: Tensor,
    kernel_size: Sizes,
    output_size: Sizes | None,
    output_ratio: float | Sequence[float] | None,
    return_indices: bool,
    random_samples: Tensor | None,
) -> Any:
    x, kernel = _planes(input, rank), expand_sizes(kernel_size, rank, "kernel_size")
    lengths = x.shape[-rank:]
    if output_size is not None:
        sizes = expand_sizes(output_size, rank, "output_size")
    elif output_ratio is not None:
        sizes = tuple(
            int(length * ratio)
            for length, ratio in zip(lengths, expand_ratios(output_ratio, rank), strict=True)
        )
    else:
        raise ValueError("either output_size or output_ratio must be given")
    spare = rank - 2  # PyTorch asks for one more element in three dimensions
    if any(
        taps < 1 or not 0 <= size <= length - taps + 1 - spare
        for length, taps, size in zip(lengths, kernel, sizes, strict=True)
    ):
        raise RuntimeError(
            f"kernel_size {kernel} and output_size {sizes} do not fit an input of {list(lengths)}"
        )
    samples = _samples(random_samples, x, rank)
    windows = fractional_windows(lengths, kernel, sizes, samples[:, ::-1] if rank == 2 else samples)
    return _maxima(input, x, windows, return_indices)


def expand_ratios(output_ratio: float | Sequence[float], rank: int) -> tuple[float, ...]:
    ratios = tuple(output_ratio) if isinstance(output_ratio, Sequence) else (output_ratio,) * rank
    if len(ratios) != rank:
        raise ValueError(f"output_ratio must be one number or {rank}, got {output_ratio}")
    return ratios


def _samples(given: Tensor | None, x: Array, rank: int) -> Array:
    batch, channels = (1, *x.shape[:-rank])[-2:]
    if given is None:
        return stream().random((batch * channels, rank)).astype(x.dtype)
    samples = array_of(given, "_random_samples")
    if samples.dtype != x.dtype or samples.shape[1:] != (channels, rank) or len(samples) < batch:
        raise RuntimeError(
            f"_random_samples must be {x.dtype} of shape {[batch, channels, rank]}, got {samples.dtype} of {list(samples.shape)}"
        )
    if not ((samples >= 0) & (samples <= 1)).all():
        raise RuntimeError("_random_samples must be between 0 and 1")
    return samples[:batch].reshape(-1, rank)


def unpool(
    rank: int,
    input: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    output_size: Sequence[int] | None,
) -> Tensor:
    x, places = _planes(input, rank), integers(indices, "indices")
    if places.shape != x.shape:
        raise RuntimeError(f"indices must have the input's shape {list(x.shape)}, got {list(places.shape)}")
    sizes = _unpooled_sizes(x.shape[-rank:], *_placement(rank, kernel_size, stride, padding), output_size)
    output, planes, count, size = (
        empty(x.shape[:-rank] + sizes, x.dtype),
        math.prod(x.shape[:-rank]),
        math.prod(x.shape[-rank:]),
        math.prod(sizes),
    )
    if _kernels.scatter(planes, count + size, x, places, output, count, size, False):
        raise RuntimeError(
            f"indices must be between 0 and {size - 1} for an output of {list(sizes)}, got {places.min()} to {places.max()}"
        )

    def backward(grad: Array, needs: Needs) -> Gradients:
        result = empty(places.shape, grad.dtype)
        _kernels.gather(planes, count, dense(grad), places, result, count, size)
        return (result,)

    return record(output, (input,), backward, saved=(indices,))


def _unpooled_sizes(
    lengths: tuple[int, ...],
    kernel: tuple[int, ...],
    stride: tuple[int, ...],
    padding: tuple[int, ...],
    output_size: Sequence[int] | None,
) -> tuple[int, ...]:
    rank = len(lengths)
    sizes = usual = tuple((lengths[i] - 1) * stride[i] + kernel[i] - 2 * padding[i] for i in range(rank))
    if output_size is not None:
        sizes = as_sizes(output_size, "output_size")
        if len(sizes) not in (rank, rank + 2):
            raise ValueError(f"output_size must have {rank} or {rank + 2} sizes, got {list(sizes)}")
        sizes = sizes[-rank:]
        if any(abs(sizes[i] - usual[i]) >= stride[i] for i in range(rank)):
            raise ValueError(
                f"output_size must be less than a stride {stride} away from {list(usual)}, got {list(sizes)}"
            )
    if min(sizes) < 0:
        raise ValueError(f"the output would have a negative size: {list(sizes)}")
    return sizes


def _planes(input: TensorLike, rank: int) -> Array:
    x = unconverted_reals(input)
    _check_planes(x.shape, rank, (1, 2), needs_channels=True)
    return x


def _check_planes(shape: tuple[int, ...], rank: int, leading: Sequence[int], needs_channels: bool) -> None:
    if len(shape) - rank not in leading:
        raise RuntimeError(
            f"input must have {rank + 1} or {rank + 2} dimensions, got the shape {list(shape)}"
        )
    if 0 in shape[-rank - needs_channels :]:
        raise RuntimeError(f"only the batch may be empty, got the shape {list(shape)}")


def _placement(
    rank: int, kernel_size: Sizes, stride: Sizes | None, padding: Sizes
) -> tuple[tuple[int, ...], tuple[int, ...], tuple[int, ...]]:
    kernel = expand_sizes(kernel_size, rank, "kernel_size")
    is_default = stride is None or (isinstance(stride, tuple | list) and not stride)
    return (
        kernel,
        kernel if is_default else expand_sizes(stride, rank, "stride"),
        expand_sizes(padding, rank, "padding"),
    )


def _adaptive(lengths: tuple[int, ...], output_size: int | Sequence[int | None]) -> Windows:
    if isinstance(output_size, tuple | list):
        if len(output_size) != len(lengths):
            raise RuntimeError(f"output_size must be one integer or {len(lengths)}, got {output_size}")
        if None in output_size:
            output_size = [
                length if size is None else size for length, size in zip(lengths, output_size, strict=True)
            ]
    return adaptive_windows(lengths, expand_sizes(output_size, len(lengths), "output_size"))


def _maxima(input: TensorLike, x: Array, windows: Windows, return_indices: bool) -> Any:
    sizes, geometry, table, cost = windows
    shape, leading = x.shape, x.shape[: -len(sizes)]
    output, planes = empty(leading + sizes, x.dtype), math.prod(leading)
    if table.ndim == 2 and not return_indices and not needs_grad(input):
        _kernels.maxima(planes, cost, x, output, geometry, table)
        return wrap(output) if isinstance(input, Tensor) else output
    indices = empty(output.shape, _INT64)
    _kernels.maxima_and_indices(
        planes,
        4 * cost,
        x,
        output,
        indices,
        geometry,
        table,
        math.prod(table.shape[1:]) if table.ndim == 3 else 0,
    )
    if not isinstance(input, Tensor):
        return (output, indices) if return_indices else output

    def backward(grad: Array, needs: Needs) -> Gradients:
        result = empty(shape, grad.dtype)
        _kernels.scatter(
            planes,
            cost,
            dense(grad),
            indices,
            result,
            math.prod(sizes),
            math.prod(shape[len(leading) :]),
            True,
        )
        return (result,)

    places = wrap(indices)
    pooled = record(output, (input,), backward, saved=(places,))
    return (pooled, places) if return_indices else pooled


def _averages(input: TensorLike, x: Array, windows: Windows) -> TensorOrArray:
    sizes, geometry, table, cost = windows
    shape, leading = x.shape, x.shape[: -len(sizes)]
    output, planes = empty(leading + sizes, x.dtype), math.prod(leading)
    _kernels.averages(planes, cost, x, output, geometry, table)

    def backward(grad: Array, needs: Needs) -> Gradients:
        result = empty(shape, grad.dtype)
        _kernels.averages_gradient(planes, 2 * cost, dense(grad), result, geometry, table)
        return (result,)

    return record(output, (input,), backward) if isinstance(input, Tensor) else output
