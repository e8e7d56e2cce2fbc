"""Unfold and Fold, each the other's gradient."""

from __future__ import annotations

import math

import numpy as np

from pagebind_runtime.compute.kernels import dense, empty, load_own
from pagebind_runtime.tensor import Tensor
from pagebind_runtime.tensor.arguments import Sizes, expand_sizes
from pagebind_runtime.tensor.autograd import record
from pagebind_runtime.tensor.dtypes import Array
from pagebind_runtime.tensor.operands import reals

_kernels = load_own("patches")


class _Windows:
    """Where the windows of an image lie."""

    def __init__(
        self, image: tuple[int, ...], kernel_size: Sizes, dilation: Sizes, padding: Sizes, stride: Sizes
    ) -> None:
        options = {"kernel_size": kernel_size, "dilation": dilation, "padding": padding, "stride": stride}
        pairs = {name: expand_sizes(value, 2, name) for name, value in options.items()}
        for name, pair in pairs.items():
            least = 0 if name == "padding" else 1
            if not least <= min(pair) <= max(pair) < 2**31:
                raise RuntimeError(f"{name} must be at least {least} and less than 2**31, got {pair}")
        axes = [
            (size, taps, gap, margin, step, (size + 2 * margin - gap * (taps - 1) - 1) // step + 1)
            for size, taps, gap, margin, step in zip(image, *pairs.values(), strict=True)
        ]
        if min(axis[-1] for axis in axes) < 1:
            raise RuntimeError(f"no window fits an image of {list(image)} with {pairs}")
        self.image, self.layout = image, np.array(axes, np.int64)
        self.taps, self.count = math.prod(pairs["kernel_size"]), axes[0][-1] * axes[1][-1]

    def unfold(self, images: Array) -> Array:
        *batch, channels, _, _ = images.shape
        patches = empty((*batch, channels * self.taps, self.count), images.dtype)
        _kernels.unfold(
            math.prod(batch) * channels, self.taps * self.count, dense(images), patches, self.layout
        )
        return patches

    def fold(self, patches: Array) -> Array:
        batch, channels = patches.shape[:-2], patches.shape[-2] // self.taps
        images = empty((*batch, channels, *self.image), patches.dtype)
        _kernels.fold(
            math.prod(batch) * channels, self.taps * self.count, dense(patches), images, self.layout
        )
        return images


def take_patches(input: Tensor, kernel_size: Sizes, dilation: Sizes, padding: Sizes, stride: Sizes) -> Tensor:
    x = reals(input)
    if x.ndim not in (3, 4) or 0 in x.shape[-3:]:
        raise RuntimeError(
            f"input must have 3 or 4 dimensions, and only its batch may be empty, got the shape {list(x.shape)}"
        )
    windows = _Windows(x.shape[-2:], kernel_size, dilation, padding, stride)
    return record(windows.unfold(x), (input,), lambda grad, needs: (windows.fold(grad),))


def add_patches(
    input: Tensor, output_size: Sizes, kernel_size: Sizes, dilation: Sizes, padding: Sizes, stride: Sizes
) -> Tensor:
    x, image = reals(input), expand_sizes(output_size, 2, "output_size")
    if x.ndim not in (2, 3) or 0 in x.shape[-2:]:
        raise RuntimeError(
            f"input must have 2 or 3 dimensions, and only its batch may be empty, got the shape {list(x.shape)}"
        )
    if min(image) < 0:
        raise RuntimeError(f"output_size must not be negative, got {image}")
    windows = _Windows(image, kernel_size, dilation, padding, stride)
    if x.shape[-2] % windows.taps or x.shape[-1] != windows.count:
        raise RuntimeError(
            f"input must end in a multiple of the kernel's {windows.taps} elements and the image's {windows.count} windows, got the shape {list(x.shape)}"
        )
    return record(windows.fold(x), (input,), lambda grad, needs: (windows.unfold(grad),))
