"""A vector as libtorch writes it to a stream."""

from __future__ import annotations

import math

from pagebind_runtime.tensor.boundary import TensorLike
from pagebind_runtime.tensor.operands import unconverted_reals


def weight_text(weight: TensorLike | None) -> str:
    if weight is None:
        return "[ Tensor (undefined) ]"
    array = unconverted_reals(weight, "weight")
    values = array.ravel().tolist()
    scale, style = _style([abs(value) for value in values if math.isfinite(value)] or [0.0])
    lines = [f"{scale:g} *"] if scale != 1 else []
    lines += [format(value / scale, style) for value in values]
    kind = "Float" if array.itemsize == 4 else "Double"
    return "\n".join([*lines, f"[ CPU{kind}Type" + "{" + str(len(values)) + "} ]"])


def _style(sizes: list[float]) -> tuple[float, str]:
    """A common factor to take out, and the format of what is left."""
    fewest, most = (math.floor(math.log10(size)) + 1 if size else 1 for size in (min(sizes), max(sizes)))
    if all(size.is_integer() for size in sizes):
        return 1, "11.4e" if most > 9 else f"{most + 1}g"
    if most - fewest > 4:
        return 1, "12.4e" if max(abs(fewest), abs(most)) > 99 else "11.4e"
    if not 0 <= most <= 5:
        return 10.0 ** (most - 1), "7.4f"
    return 1, f"{max(most, 1) + 6}.4f"
