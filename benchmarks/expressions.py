"""Common expressions on tensors, beside eager PyTorch."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.timing import best_times

SIDES = (8, 1024)
"""Of the square inputs: 64 elements, and 1024 x 1024."""

EXPRESSIONS = (
    *("x + y", "x * 2.5", "x / y", "x + row", "x * column", "target.add_(y, alpha=2)", "x > y"),
    *("lib.where(flags, x, y)", "x.masked_fill(flags, 0.0)", "x.clamp(-1, 1)", "x ** 2", "x.exp()"),
    *("positive.log()", "positive.sqrt()", "x.tanh()", "x.erf()"),
    *("x.sum()", "x.sum(-1)", "x.mean(0)", "x.var(-1)", "x.amax(-1)", "x.argmax(-1)", "x.cumsum(-1)"),
    *("x.softmax(-1)", "x.topk(5)", "x.t().contiguous()", "x.double()", "lib.cat([x, y], 1)"),
    *("x.gather(1, places)", "x.scatter_add(1, places, y)", "x[rows]", "x.view(-1)[1:]"),
)


def bound(expression: str, library: Any, side: int) -> Callable[[], Any]:
    random = np.random.default_rng(0)
    arrays = {name: random.standard_normal((side, side), np.float32) for name in ("x", "y", "target")}
    arrays |= {
        "row": arrays["y"][0].copy(),
        "column": arrays["y"][:, :1].copy(),
        "positive": np.exp(arrays["y"]),
    }
    others = {
        "flags": arrays["y"] > 0,
        "places": random.integers(0, side, (side, side)),
        "rows": random.integers(0, side, side),
    }
    # Cloned, so that each library works on memory that it laid out.
    names = {name: library.from_numpy(array).clone() for name, array in (arrays | others).items()}
    call: Callable[[], Any] = eval(f"lambda: {expression}", {"lib": library, **names})
    return call


def _first(result: Any) -> Any:
    return np.asarray(result[0] if isinstance(result, tuple) else result)


def measure(libraries: dict[str, Any], rounds: int) -> list[dict[str, Any]]:
    rows = []
    for expression in EXPRESSIONS:
        for side in SIDES:
            calls = {name: bound(expression, library, side) for name, library in libraries.items()}
            ours, theirs = (_first(call()) for call in calls.values())
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-3, err_msg=expression, strict=True)
            rows.append({"expression": expression, "elements": side**2, "seconds": best_times(calls, rounds)})
    return rows
