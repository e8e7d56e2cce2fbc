"""A tensor as several views that lie side by side."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from ..core import Needs, Tensor, wrap
from ..dims import Sizes, axis_of, sizes_of
from ..graph import TensorGradients, derive_many, link_view, needs_grad
from ..results import Pieces
from ..table import ops
from .slices import ALL, slice_along


def _pieces(input: Tensor, axis: int, parts: Sequence[int | slice]) -> tuple[Tensor, ...]:
    """One node for all the pieces, so that the backward pass fills one array and not one for each."""
    x, lead = input._data, (ALL,) * axis
    arrays = [x[(*lead, part, ...)] for part in parts]
    if not needs_grad(input):
        return Pieces([link_view(wrap(array), input) for array in arrays])
    shapes, dtype, join = (
        [array.shape for array in arrays],
        input.dtype,
        ops.cat if parts and isinstance(parts[0], slice) else ops.stack,
    )

    def backward(grads: list[Tensor | None], _: Needs) -> TensorGradients:
        nothing = ops.zeros((), dtype=dtype)
        return (
            join(
                [
                    nothing.expand(shape) if grad is None else grad
                    for grad, shape in zip(grads, shapes, strict=True)
                ],
                axis,
            ),
        )

    return Pieces(
        [link_view(piece, input) for piece in derive_many(arrays, (input,), backward, reusable=True)]
    )


def _axis_and_size(input: Tensor, dim: int) -> tuple[int, int]:
    shape = input._data.shape
    if not shape:
        raise RuntimeError("a 0-d tensor cannot be split")
    axis = axis_of(dim, len(shape))
    return axis, shape[axis]


def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    (axis, size), lengths = _axis_and_size(input, dim), sizes_of(split_sizes)
    if sum(lengths) != size or min(lengths, default=0) < 0:
        raise RuntimeError(f"split sizes {list(lengths)} must add up to {size}, the size of dimension {dim}")
    return _pieces(
        input, axis, [slice(*ends) for ends in itertools.pairwise(itertools.accumulate(lengths, initial=0))]
    )


def split(tensor: Tensor, split_size_or_sections: Sizes, dim: int = 0) -> tuple[Tensor, ...]:
    if isinstance(split_size_or_sections, Sequence):
        return split_with_sizes(tensor, split_size_or_sections, dim)
    (axis, size), step = _axis_and_size(tensor, dim), split_size_or_sections
    if step < 0 or (step == 0 and size):
        raise RuntimeError(f"the split size must be positive, got {step}")
    return _pieces(tensor, axis, [slice(start, start + step) for start in range(0, size or 1, step or 1)])


def split_method(input: Tensor, split_size: Sizes, dim: int = 0) -> tuple[Tensor, ...]:
    return split(input, split_size, dim)


def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    if chunks < 1:
        raise RuntimeError(f"chunks must be positive, got {chunks}")
    size = _axis_and_size(input, dim)[1]
    return split(input, -(-size // chunks) if size else [0] * chunks, dim)


def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    return _pieces(input, axis_of(dim, input._data.ndim), range(input.size(dim)))


def tensor_split(input: Tensor, indices_or_sections: Sizes | Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """Into a number of pieces that are as equal as can be, or at some indices."""
    size = _axis_and_size(input, dim)[1]
    cuts = indices_or_sections.tolist() if isinstance(indices_or_sections, Tensor) else indices_or_sections
    if isinstance(cuts, Sequence):
        return Pieces([slice_along(input, dim, *ends) for ends in itertools.pairwise([0, *cuts, size])])
    if cuts < 1:
        raise RuntimeError(f"the number of sections must be positive, got {cuts}")
    return split_with_sizes(input, [size // cuts + (section < size % cuts) for section in range(cuts)], dim)


def _split_evenly(input: Tensor, sections: Sizes, dim: int, least: int) -> tuple[Tensor, ...]:
    if input.ndim < least:
        raise RuntimeError(f"expected a tensor of at least {least} dimensions, got {input.ndim}")
    if isinstance(sections, int) and sections > 0 and input.size(dim) % sections:
        raise RuntimeError(
            f"dimension {dim} of size {input.size(dim)} cannot be split into {sections} equal parts"
        )
    return tensor_split(input, sections, dim)


def hsplit(input: Tensor, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
    return _split_evenly(input, indices_or_sections, int(input.ndim > 1), 1)


def vsplit(input: Tensor, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
    return _split_evenly(input, indices_or_sections, 0, 2)


def dsplit(input: Tensor, indices_or_sections: Sizes) -> tuple[Tensor, ...]:
    return _split_evenly(input, indices_or_sections, 2, 3)
