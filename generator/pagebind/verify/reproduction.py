"""Spells a case for a person."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from pagebind.verify.arguments import Scope
from pagebind.verify.makers import Deferred, map_leaves


def reproduction(scope: Scope) -> Iterator[str]:
    """The case as a call, then the values of its arrays."""
    case, arguments, subject = scope.case, scope.arguments, scope.subject
    arrays: list[str] = []

    class Spelled(str):
        def __repr__(self) -> str:
            return str(self)

    def listed(args: Any, keywords: Any) -> str:
        return ", ".join([*map(repr, args), *(f"{name}={value!r}" for name, value in keywords.items())])

    def spell(value: Any) -> Any:
        if isinstance(value, Deferred):
            call = "" if value.args is None else f"({listed(value.args, value.kwargs)})"
            return Spelled(".".join(value.path) + call)
        if not isinstance(value, np.ndarray):
            return value
        array = np.asarray(value, case.dtype if value.dtype.kind == "f" else None)
        text = np.array2string(array, separator=", ", threshold=24, edgeitems=2, formatter={"float": str})
        arrays.append(f"x{len(arrays)} = {' '.join(text.split())}  # {array.dtype}{list(array.shape)}")
        return Spelled(f"x{len(arrays) - 1}")

    options, positional, keywords = map_leaves(
        spell, (arguments.options, arguments.positional, arguments.keywords)
    )
    target = subject.name
    if subject.is_module:
        target += f"({listed(options.pop('args', ()), options)}){'' if case.training else '.eval()'}"
        target += "" if arguments.method == "forward" else f".{arguments.method}"
    manner = [case.dtype, *["strided"] * case.strided, *[f"as {case.style}"] * (case.style != "tensors")]
    manner += [f"{case.values} values"] * (case.values != "plain")
    manner += [f"input {case.damage[0]} has {case.damage[1]}"] if case.damage else []
    yield f"{target}({listed(positional, keywords)})  # {', '.join(manner)}"
    yield from arrays
