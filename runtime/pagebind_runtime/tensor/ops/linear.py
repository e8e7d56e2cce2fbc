"""Matrix products and contractions."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from pagebind_runtime.compute import products

from ..core import Tensor
from ..dtypes import Array
from ..graph import Gradients, Needs, needs_grad, record
from .calling import operation
from .operands import Number, array_of, axis_of, contiguous, pair


def _factors(input: Any, other: Any) -> tuple[Array, Array]:
    a, b = array_of(input), array_of(other)
    if a.dtype != b.dtype:
        if isinstance(input, Tensor) and isinstance(other, Tensor):
            raise RuntimeError(f"both factors must have the same dtype, got {a.dtype} and {b.dtype}")
        a, b = pair(input, other)
    if not a.ndim or not b.ndim or a.shape[-1] != b.shape[-2 if b.ndim > 1 else 0]:
        raise RuntimeError(f"shapes {list(a.shape)} and {list(b.shape)} cannot be multiplied")
    return a, b


def _gradients(a: Array, b: Array, grad: Array, needs: Needs) -> Gradients:
    left = a if a.ndim > 1 else a[None]
    right = b if b.ndim > 1 else b[:, None]
    grad = contiguous(grad) if 0 in grad.strides else grad  # BLAS cannot read a broadcast
    grad = grad if b.ndim > 1 else grad[..., None]
    grad = grad if a.ndim > 1 else grad[..., None, :]
    for_a = for_b = None
    if needs[0]:
        for_a = products.matmul(grad, right.swapaxes(-1, -2))
    if needs[1]:
        if right.ndim == 2:  # the batch is summed by the product itself
            rows = math.prod(left.shape[:-1])
            left, grad = left.reshape(rows, left.shape[-1]), grad.reshape(rows, grad.shape[-1])
        if right.ndim == 2 and not right.flags.c_contiguous:  # `weight.t()`: lay it out like the weight
            for_b = products.matmul(grad.T, left).T
        else:
            for_b = products.matmul(left.swapaxes(-1, -2), grad)
        for_b = for_b if b.ndim > 1 else for_b[..., 0]
    return for_a, for_b


@operation
def matmul(input: Tensor | Array, other: Tensor | Array) -> Tensor:
    a, b = _factors(input, other)
    saved = (input if needs_grad(other) else None, other if needs_grad(input) else None)
    output = contiguous(products.matmul(a, b))
    return record(output, (input, other), lambda grad, needs: _gradients(a, b, grad, needs), saved)


def _check_ranks(name: str, first: Tensor, second: Tensor, ranks: tuple[int, int]) -> None:
    if (first.ndim, second.ndim) != ranks:
        raise RuntimeError(
            f"{name}(): expected tensors of {ranks[0]} and {ranks[1]} dimensions, "
            f"got shapes {list(first.shape)} and {list(second.shape)}"
        )


@operation
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    _check_ranks("mm", input, mat2, (2, 2))
    return matmul(input, mat2)


@operation
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    _check_ranks("bmm", input, mat2, (3, 3))
    if len(input) != len(mat2):
        raise RuntimeError(f"bmm(): the batch sizes must match, got {len(input)} and {len(mat2)}")
    return matmul(input, mat2)


@operation
def mv(input: Tensor, vec: Tensor) -> Tensor:
    _check_ranks("mv", input, vec, (2, 1))
    return matmul(input, vec)


@operation
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    _check_ranks("dot", input, tensor, (1, 1))
    return matmul(input, tensor)


@operation
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    _check_ranks("outer", input, vec2, (1, 1))
    return input.unsqueeze(1) * vec2


def _add_product(input: Tensor, product: Tensor, beta: Number, alpha: Number) -> Tensor:
    if not product.is_floating_point():
        alpha, beta = int(alpha), int(beta)
    product = product if alpha == 1 else product * alpha
    if beta == 0:  # the input is ignored, even if it holds NaN
        input = input.masked_fill(~input.isfinite(), 0)
    return product.add(input.expand_as(product), alpha=beta)


@operation
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    return _add_product(input, mm(mat1, mat2), beta, alpha)


@operation
def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    return _add_product(input, bmm(batch1, batch2), beta, alpha)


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
    return (matmul(first, second) if inner else first * second).reshape(
        [sizes[each] for each in labels]
    ), labels


@operation
def einsum(equation: str, *operands: Any) -> Tensor:
    """Einstein summation, contracted from left to right by matrix products."""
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


@operation
def tensordot(a: Tensor, b: Tensor, dims: int | Sequence[Sequence[int]] = 2) -> Tensor:
    first, second = (range(-dims, 0), range(dims)) if isinstance(dims, int) else dims
    a_labels, b_labels = list(range(a.ndim)), list(range(a.ndim, a.ndim + b.ndim))
    for own, other in zip(first, second, strict=True):
        b_labels[axis_of(other, b.ndim)] = axis_of(own, a.ndim)
    return _contract((a, a_labels), (b, b_labels), set(a_labels) ^ set(b_labels))[0]
