"""Padding and cropping, in every mode."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pagebind_runtime.tensor import Tensor
from pagebind_runtime.tensor.arguments import TensorOrArray, as_sizes, not_a_choice
from pagebind_runtime.tensor.boundary import TensorLike
from pagebind_runtime.tensor.dtypes import Array
from pagebind_runtime.tensor.operands import unconverted

from .remap import Selection

_MODES = ("constant", "reflect", "replicate", "circular")
_LONGEST = 2**48  # no address space holds more, and NumPy's range of 2**63 elements is silently empty


def pad_edges(input: TensorLike, pad: Sequence[int], mode: str, value: float | None) -> TensorOrArray:
    x, amounts = unconverted(input, "input"), as_sizes(pad, "pad")
    rank, is_odd = divmod(len(amounts), 2)
    if is_odd or rank > x.ndim:
        raise RuntimeError(
            f"pad must be pairs, for at most the input's {x.ndim} dimensions; got {list(amounts)}"
        )
    if mode != "constant":
        _check_copying_mode(x.shape, rank, mode, value)
    if not rank:
        return input.clone() if isinstance(input, Tensor) else x.copy()
    return _selection(x.shape[-rank:], amounts, mode).apply(input, x, value or 0)


def _check_copying_mode(shape: tuple[int, ...], rank: int, mode: str, value: float | None) -> None:
    if mode not in _MODES:
        raise NotImplementedError(not_a_choice("mode", mode, _MODES))
    if value:
        raise RuntimeError(f"value applies only to the constant mode, not to {mode!r}")
    if not 1 <= rank <= 3 or len(shape) - rank not in (1, 2):
        raise NotImplementedError(
            f"{mode} padding covers 1 to 3 dimensions, all but the first one or two; got {rank} of {list(shape)}"
        )
    if mode != "circular" and 0 in shape[-rank - 1 :]:
        raise RuntimeError(f"only the batch may be empty for {mode} padding, got the shape {list(shape)}")


@lru_cache(maxsize=64)
def _selection(lengths: tuple[int, ...], amounts: tuple[int, ...], mode: str) -> Selection:
    sides = zip(lengths, amounts[-2::-2], amounts[::-2], strict=True)
    sources = [_sources(length, before, after, mode) for length, before, after in sides]
    if mode in ("reflect", "replicate") and not any(map(len, sources)):
        raise RuntimeError(f"pad {list(amounts)} leaves nothing of {list(lengths)}")
    return Selection(lengths, sources)


def _sources(length: int, before: int, after: int, mode: str) -> Array:
    size, start, kept = length + before + after, max(-before, 0), length + min(before, 0) + min(after, 0)
    if (kept if mode in ("constant", "circular") else size) < 0:
        raise RuntimeError(f"pad ({before}, {after}) crops too much of a dimension of size {length}")
    limit = {"reflect": length - 1, "circular": kept}.get(mode)
    if limit is not None and max(before, after) > limit:
        raise RuntimeError(
            f"{mode} padding of a dimension of size {length} must be at most {limit}, got ({before}, {after})"
        )
    if size > _LONGEST:
        raise RuntimeError(f"pad ({before}, {after}) makes a dimension too long to allocate")
    positions = np.arange(size) - before
    if mode == "constant":
        return np.where((positions >= 0) & (positions < length), positions, -1)
    if mode == "reflect":
        return np.asarray(length - 1 - abs(length - 1 - abs(positions)))
    return (
        positions.clip(0, length - 1) if mode == "replicate" else start + (positions - start) % max(kept, 1)
    )
