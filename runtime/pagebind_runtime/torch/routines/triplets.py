"""The distances of a triplet loss, under a function of the caller's."""

from __future__ import annotations

from collections.abc import Callable

from pagebind_runtime.tensor import Tensor


def triplet_distances(
    distance: Callable[[Tensor, Tensor], Tensor],
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    swap: bool,
) -> tuple[Tensor, Tensor, Tensor | None]:
    """From the anchor to each of the others, and with `swap` between those two."""
    near, far = distance(anchor, positive), distance(anchor, negative)
    return near, far, distance(positive, negative) if swap else None
