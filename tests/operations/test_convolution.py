"""Convolutions against their definition. The values are whole numbers, so sums are exact in any order."""

import numpy as np
import pytest
from hypothesis import assume, example, given, strategies as st

import penlight as pl
from penlight.nn import functional as F


def whole(seed, dtype, *shape):
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(dtype)


def by_definition(x, w, grad, stride, padding, dilation, groups):
    """The output, and the gradients of the input and the weight, one tap at a time."""
    padded = np.pad(x, [(0, 0), (0, 0), *zip(padding, padding, strict=True)])
    padded = padded.reshape(len(x), groups, -1, *padded.shape[2:])
    output, grad_x, grad_w = np.zeros_like(grad), np.zeros_like(padded), np.zeros_like(w)
    flat_grad = grad.reshape(len(x), groups, len(w) // groups, -1)
    for tap in np.ndindex(w.shape[2:]):
        axes = zip(tap, dilation, stride, grad.shape[2:], strict=True)
        reach = (..., *(slice(t * gap, t * gap + step * count, step) for t, gap, step, count in axes))
        seen, filters = (
            padded[reach].reshape(*padded.shape[:3], -1),
            w[..., *tap].reshape(groups, -1, w.shape[1]),
        )
        output += np.einsum("ngcp,goc->ngop", seen, filters).reshape(grad.shape)
        grad_x[reach] += np.einsum("ngop,goc->ngcp", flat_grad, filters).reshape(padded[reach].shape)
        grad_w[..., *tap] = np.einsum("ngop,ngcp->goc", flat_grad, seen).reshape(w.shape[:2])
    inside = (..., *(slice(margin, margin + size) for margin, size in zip(padding, x.shape[2:], strict=True)))
    return output, grad_x[inside].reshape(x.shape), grad_w


def axes(longest):
    """Size, taps, stride, padding and dilation along one dimension."""
    return st.tuples(*(st.integers(*span) for span in [(1, longest), (1, 4), (1, 4), (0, 4), (1, 3)]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@given(
    st.lists(axes(8), max_size=2),
    axes(40),
    st.tuples(st.integers(1, 3), st.integers(1, 3), st.integers(1, 9), st.integers(1, 19)),
)
@example([(7, 3, 1, 1, 1)], (7, 3, 1, 1, 1), (1, 1, 50, 70))
@example([(30, 7, 2, 3, 1)], (37, 7, 2, 3, 1), (2, 1, 3, 8))
@example([(70, 3, 1, 1, 1)], (21, 3, 1, 1, 1), (2, 3, 1, 1))
@example([(9, 5, 2, 2, 1)], (37, 5, 2, 2, 1), (2, 3, 1, 1))
@example([(14, 1, 1, 0, 1)], (14, 1, 1, 0, 1), (3, 1, 40, 40))
def test_convolution_and_its_transpose(dtype, outer, last, counts):
    batch, groups, channels, filters = counts
    size, taps, stride, padding, dilation = np.array([*outer, last]).T
    windows, unused = np.divmod(size + 2 * padding - dilation * (taps - 1) - 1 + stride, stride)
    assume(windows.min() > 0)
    x, w = (
        whole(0, dtype, batch, groups * channels, *size),
        whole(1, dtype, groups * filters, channels, *taps),
    )
    y, bias = whole(2, dtype, batch, len(w), *windows), whole(3, dtype, len(w))
    options = {"stride": [*stride], "padding": [*padding], "dilation": [*dilation], "groups": groups}
    expected_y, expected_x, expected_w = by_definition(x, w, y, **options)
    by_channel = (-1, *[1] * len(size))

    input, weight, offset = (pl.tensor(array, requires_grad=True) for array in (x, w, bias))
    output = getattr(F, f"conv{len(size)}d")(input, weight, offset, **options)
    output.backward(pl.tensor(y))
    np.testing.assert_array_equal(output.detach().numpy(), expected_y + bias.reshape(by_channel), strict=True)
    np.testing.assert_array_equal(input.grad.numpy(), expected_x)
    np.testing.assert_array_equal(weight.grad.numpy(), expected_w)
    np.testing.assert_array_equal(offset.grad.numpy(), y.swapaxes(0, 1).reshape(len(w), -1).sum(1))

    bias = whole(4, dtype, groups * channels)
    input, weight, offset = (pl.tensor(array, requires_grad=True) for array in (y, w, bias))
    output = getattr(F, f"conv_transpose{len(size)}d")(
        input, weight, offset, output_padding=[*unused], **options
    )
    output.backward(pl.tensor(x))
    np.testing.assert_array_equal(output.detach().numpy(), expected_x + bias.reshape(by_channel), strict=True)
    np.testing.assert_array_equal(input.grad.numpy(), expected_y)
    np.testing.assert_array_equal(weight.grad.numpy(), expected_w)


@given(axes(8), axes(30))
def test_unfold_and_fold_are_convolution_s_patches(down, across):
    size, taps, stride, padding, dilation = np.array([down, across]).T
    windows = (size + 2 * padding - dilation * (taps - 1) - 1) // stride + 1
    assume(windows.min() > 0)
    x, identity = whole(0, "f", 2, 3, *size), np.eye(3 * taps.prod(), dtype="f").reshape(-1, 3, *taps)
    y = whole(1, "f", 2, len(identity), *windows)
    patches, image, _ = by_definition(x, identity, y, stride, padding, dilation, 1)
    options = [*taps], [*dilation], [*padding], [*stride]
    np.testing.assert_array_equal(F.unfold(x, *options), patches.reshape(2, len(identity), -1))
    np.testing.assert_array_equal(F.fold(y.reshape(2, len(identity), -1), [*size], *options), image)


def test_an_empty_batch_gives_a_zero_weight_gradient():
    weight = pl.ones(4, 2, 3, requires_grad=True)
    output = F.conv1d(pl.ones(0, 2, 9), weight, padding=1)
    output.sum().backward()
    assert output.shape == (0, 4, 9)
    assert not weight.grad.numpy().any()
