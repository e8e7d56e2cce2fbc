"""Contractions over labelled dimensions."""

from __future__ import annotations

import math
import string
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..core import Tensor
from ..dims import axis_of

# A tensor with a label for each dimension: a letter, or a negative number for one under "...".
_Labelled = tuple[Tensor, list[Any]]


def _labels(term: str, ndim: int) -> list[Any]:
    before, ellipsis, after = term.partition("...")
    hidden = ndim - len(before + after)
    if not all(map(str.isalpha, before + after)) or hidden < 0 or (hidden and not ellipsis):
        raise RuntimeError(f"einsum(): subscripts {term!r} do not fit an operand of {ndim} dimensions")
    return [*before, *range(-hidden, 0), *after]


def _simplify(tensor: Tensor, labels: list[Any], wanted: set[Any]) -> _Labelled:
    """Take the diagonal of a repeated label, and sum over the labels that are not `wanted`."""
    for label in dict.fromkeys(labels):
        while labels.count(label) > 1:
            first = labels.index(label)
            second = labels.index(label, first + 1)
            if tensor.size(first) != tensor.size(second):
                raise RuntimeError(
                    f"einsum(): subscript {label} is repeated for dimensions of different sizes"
                )
            tensor = tensor.diagonal(0, first, second)
            labels = [each for axis, each in enumerate(labels) if axis not in (first, second)] + [label]
    summed = [axis for axis, label in enumerate(labels) if label not in wanted]
    return tensor.sum(summed) if summed else tensor, [label for label in labels if label in wanted]


def _contract(left: _Labelled, right: _Labelled, wanted: set[Any]) -> _Labelled:
    """One batched matrix product."""
    a, a_labels = _simplify(*left, wanted | set(right[1]))
    b, b_labels = _simplify(*right, wanted | set(a_labels))
    sizes = dict(zip(a_labels, a.shape, strict=True))
    for label, size in zip(b_labels, b.shape, strict=True):
        if sizes.get(label, 1) == 1:
            sizes[label] = size
        elif size not in (1, sizes[label]):
            raise RuntimeError(f"einsum(): subscript {label} has sizes {sizes[label]} and {size}")
    batch = [label for label in a_labels if label in b_labels and label in wanted]
    inner = [label for label in a_labels if label in b_labels and label not in wanted]
    rows = [label for label in a_labels if label not in b_labels]
    columns = [label for label in b_labels if label not in a_labels]

    def grouped(tensor: Tensor, labels: list[Any], *groups: list[Any]) -> Tensor:
        order = [label for group in groups for label in group]
        tensor = tensor.permute([labels.index(label) for label in order]).expand(
            [sizes[each] for each in order]
        )
        return tensor.reshape([math.prod(sizes[label] for label in group) for group in groups])

    first, second = grouped(a, a_labels, batch, rows, inner), grouped(b, b_labels, batch, inner, columns)
    labels = batch + rows + columns
    return (first @ second if inner else first * second).reshape([sizes[each] for each in labels]), labels


def _from_sublists(given: Sequence[Any]) -> tuple[str, tuple[Tensor, ...]]:
    """Each operand is followed by its subscripts as numbers, and the last may be followed by the output's."""
    terms = [
        "".join("..." if label is ... else string.ascii_letters.swapcase()[label] for label in labels)
        for labels in (*given[1::2], *given[len(given) // 2 * 2 :])
    ]
    output = f"->{terms.pop()}" if len(given) % 2 else ""
    return ",".join(terms) + output, tuple(given[: 2 * len(terms) : 2])


def einsum(equation: str | Tensor, *operands: Any) -> Tensor:
    """Einstein summation, contracted from left to right by matrix products."""
    if isinstance(equation, Tensor):
        equation, operands = _from_sublists((equation, *operands))
    tensors = operands[0] if len(operands) == 1 and isinstance(operands[0], list | tuple) else operands
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if len(terms) != len(tensors):
        raise RuntimeError(f"einsum(): {equation!r} has {len(terms)} operands, but {len(tensors)} were given")
    labelled = [(tensor, _labels(term, tensor.ndim)) for tensor, term in zip(tensors, terms, strict=True)]
    counts = Counter(label for _, labels in labelled for label in labels)
    hidden = sum(isinstance(label, int) for label in counts)
    if not arrow:
        output = "..." + "".join(
            sorted(each for each in counts if isinstance(each, str) and counts[each] == 1)
        )
    final = _labels(output, len(output) + (hidden - 3 if "..." in output else 0))
    if len(set(final)) < len(final) or not set(final) <= set(counts):
        raise RuntimeError(
            f"einsum(): output subscripts {output!r} must be distinct and appear in an operand"
        )
    result = labelled[0]
    for position in range(1, len(labelled)):
        later = {label for _, labels in labelled[position + 1 :] for label in labels}
        result = _contract(result, labelled[position], later | set(final))
    tensor, labels = _simplify(*result, set(final))
    return tensor.permute([labels.index(label) for label in final])


def tensordot(a: Tensor, b: Tensor, dims: int | Sequence[Sequence[int]] | Tensor = 2) -> Tensor:
    dims = (dims.item() if dims.numel() == 1 else dims.tolist()) if isinstance(dims, Tensor) else dims
    assert not isinstance(dims, Tensor)
    first, second = (range(-dims, 0), range(dims)) if isinstance(dims, int) else dims
    a_labels, b_labels = list(range(a.ndim)), list(range(a.ndim, a.ndim + b.ndim))
    for own, other in zip(first, second, strict=True):
        b_labels[axis_of(other, b.ndim)] = axis_of(own, a.ndim)
    return _contract((a, a_labels), (b, b_labels), set(a_labels) ^ set(b_labels))[0]
