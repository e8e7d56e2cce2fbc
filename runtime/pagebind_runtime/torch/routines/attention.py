"""Scaled dot-product attention, with the scaling, masking and softmax in one pass."""

from __future__ import annotations

import math

import numpy as np

from pagebind_runtime.compute.kernels import dense, empty, load_own
from pagebind_runtime.tensor import Tensor, wrap
from pagebind_runtime.tensor.autograd import Gradients, Needs, record
from pagebind_runtime.tensor.dispatch.widening import takes_halves
from pagebind_runtime.tensor.dtypes import Array, is_float
from pagebind_runtime.tensor.operands import array_of, reals

from .dropout import drop

_kernels = load_own("attention")


@takes_halves
def attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    bias: Tensor | None,
    dropout_p: float,
    causal: bool,
    scale: float | None,
    forgiving: bool,
) -> tuple[Tensor, Tensor]:
    """The result and the weights. `bias` is added to the scores."""
    factor = 1 / math.sqrt(max(query.size(-1), 1)) if scale is None else scale
    weights = _weights(query @ key.transpose(-2, -1), bias, factor, causal, forgiving)
    if dropout_p:
        weights = drop(weights, dropout_p, training=True, inplace=False)
    return weights @ value, weights


def dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    dropout_p: float,
    causal: bool,
    scale: float | None,
    grouped: bool,
) -> Tensor:
    for name, tensor in (("query", query), ("key", key), ("value", value)):
        array = array_of(tensor, name)
        if array.ndim < 2 + grouped or array.dtype != query._data.dtype or array.dtype.char not in "fd":
            raise RuntimeError(
                f"{name} must have at least {2 + grouped} dimensions and the floating-point dtype of query, got {array.dtype} {list(array.shape)}"
            )
    if query.size(-1) != key.size(-1) or key.size(-2) != value.size(-2):
        raise RuntimeError(
            f"key must be as wide as query and as long as value, got {list(query.shape)}, {list(key.shape)} and {list(value.shape)}"
        )
    if grouped:
        key, value = (_share_heads(tensor, query.size(-3)) for tensor in (key, value))
    bias = mask_bias(mask, "attn_mask", query, blocked=False)
    return attend(query, key, value, bias, dropout_p, causal, scale, True)[0]


def mask_bias(mask: Tensor | None, name: str, like: Tensor, blocked: bool) -> Tensor | None:
    """A mask as numbers to add to the scores. In a bool mask, the value `blocked` forbids attention."""
    if mask is None:
        return None
    array, dtype = array_of(mask, name), like._data.dtype
    if array.dtype.kind == "b":
        return wrap(np.where(array == blocked, dtype.type(-np.inf), dtype.type(0)))
    if not is_float(array.dtype):
        raise RuntimeError(f"{name} must be bool or floating point, got {array.dtype}")
    return mask.to(like.dtype)


def _share_heads(tensor: Tensor, heads: int) -> Tensor:
    if not tensor.size(-3) or heads % tensor.size(-3):
        raise RuntimeError(
            f"the heads of key and value must divide the query's {heads}, got {tensor.size(-3)}"
        )
    return tensor.repeat_interleave(heads // tensor.size(-3), -3)


def _weights(scores: Tensor, bias: Tensor | None, scale: float, causal: bool, forgiving: bool) -> Tensor:
    # The scores are a fresh product that nothing else reads, so the weights take their place.
    weights = reals(scores, "query")
    shape, width = weights.shape, weights.shape[-1]
    rows = math.prod(shape[:-1])
    added, added_rows = (None, None) if bias is None else _bias_rows(bias._data, shape)
    _kernels.attention_weights(
        rows, 4 * width, weights, added, added_rows, weights, scale, shape[-2] * causal, forgiving, width
    )

    def backward(grad: Array, needs: Needs) -> Gradients:
        result = empty(shape, weights.dtype)
        _kernels.attention_gradient(
            rows, width, dense(grad), weights, result, 1.0 if needs[1] else scale, width
        )
        return (result * scale, result) if needs[1] else (result, None)

    return record(weights, (scores, bias), backward, save_output=True)


def _bias_rows(bias: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The bias's own rows, and which of them each row of the scores takes."""
    leading = bias.shape[:-1]
    try:
        rows = np.broadcast_to(np.arange(math.prod(leading)).reshape(leading), shape[:-1])
        return dense(np.broadcast_to(bias, (*leading, shape[-1]))), dense(rows)
    except ValueError:
        raise RuntimeError(
            f"attn_mask must broadcast to {list(shape)}, got the shape {list(bias.shape)}"
        ) from None
