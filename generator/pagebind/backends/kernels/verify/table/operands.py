"""The arguments of a call: its names for the usual operands, and their values at a seed."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pagebind.model.diagnostics import InputError
from pagebind.semantics.verification import Call, Snippet
from pagebind.verify.makers import MAKER_NAMES, Array, Deferred, Makers, generator, map_leaves

OPERANDS = {
    "s": "normal()",
    "u": "normal(3)",
    **dict.fromkeys("vw", "normal(4)"),
    **dict.fromkeys("ab", "normal(3, 4)"),
    **dict.fromkeys("cd", "normal(2, 3, 4)"),
    "m": "normal(4, 5)",
    "p": "probabilities(3, 4)",
    "q": "uniform(-0.6, 0.6, 2, 4, 4) + 3 * np.eye(4)",
    "spd": "(lambda x: x + x.T)(uniform(-0.2, 0.2, 4, 4)) + np.diag([2.0, 5, 8, 11])",
    "z": "normal(3, 4) + 1j * normal(3, 4)",
    "distinct": "np.argsort(normal(12)).reshape(3, 4) + 0.0",
    "large": "normal(131, 300)",
    "empty": "normal(0, 4)",
    "ties": "array([[3.0, 0, 3, -1], [0, 1, 0, 1], [-2, 5, 3, -2]])",
    "odd": "array([inf, -inf, 0.0, nan, -0.0, 1.5, -2.0, 1.0])",
    "i": "integers(-3, 4, 3, 4)",
    "j": "integers(1, 5, 3, 4)",
    "flags": "array([[1, 0, 0, 1], [0, 0, 1, 0], [1, 1, 0, 1]]) > 0",
    "places": "array([[2, 0], [1, 2], [0, 1]])",
    "rows": "array([2, 0, 2])",
    "pivots": "np.array([[3, 2, 4, 4], [1, 4, 3, 4]], np.int32)",
}
ROUGH = frozenset({"ties", "odd", "large"})
"""On these a step may cross a kink, so finite differences say nothing."""


@dataclass(frozen=True)
class Raw:
    """An argument that is passed as it is, and not made a tensor."""

    value: Any


def names_in(call: Call) -> set[str]:
    return {name for snippet in (*call.positional, *call.keywords.values()) for name in snippet.names}


def evaluated(snippet: Snippet, names: dict[str, Any]) -> Any:
    return eval(snippet.text, {"np": np, "math": math, "inf": math.inf, "nan": math.nan, **names})


def arguments(call: Call, seed: int) -> tuple[list[Any], dict[str, Any]]:
    makers = Makers(generator(seed, call.text), "plain", ())
    names = {name: getattr(makers, name) for name in MAKER_NAMES} | {"lib": Deferred(()), "raw": Raw}
    for name in sorted(names_in(call) & OPERANDS.keys()):
        names[name] = evaluated(Snippet.from_toml(OPERANDS[name], call.position), names)
    try:
        positional = [evaluated(snippet, names) for snippet in call.positional]
        keywords = {name: evaluated(snippet, names) for name, snippet in call.keywords.items()}
    except Exception as error:
        raise InputError.at(call.position, f"`{call.text}` raises {type(error).__name__}: {error}") from None
    return map_leaves(_rounded, positional), map_leaves(_rounded, keywords)


def _rounded(value: Any) -> Any:
    """To float32, so that it and float64 are given the same numbers."""
    if not is_inexact(value):
        return value
    return value.astype("F" if value.dtype.kind == "c" else "f").astype(value.dtype)


def is_inexact(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "fc"


def in_kind(array: Array, dtype: str) -> Array:
    """Real numbers as the integers or flags that stand for them. Integers are not zero where the reals are not."""
    if "float" in dtype:
        return array
    reals = np.nan_to_num(array.real, posinf=9, neginf=-9)
    if dtype == "bool":
        return np.asarray(reals > 0)
    wholes = np.where(reals == np.round(reals), reals, np.copysign(np.ceil(2 * np.abs(reals)), reals))
    return np.asarray(np.abs(wholes) if dtype == "uint8" else wholes)
