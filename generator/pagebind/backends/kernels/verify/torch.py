"""PyTorch as the oracle."""

from __future__ import annotations

import importlib.util
import inspect
from collections.abc import Iterator
from typing import Any

from pagebind.model.diagnostics import InputError, Position
from pagebind.semantics.entries import ModuleEntry
from pagebind.verify.faces import NnFace
from pagebind.verify.findings import Finding
from pagebind.verify.oracles import Pairing
from pagebind.verify.subjects import Subject


class TorchPairing(Pairing):
    name = "torch"
    same_exceptions = True

    def __init__(self, package: str) -> None:
        if importlib.util.find_spec("torch") is None:
            raise InputError.at(Position("--against torch"), "needs PyTorch: pip install torch==2.13.0")
        super().__init__(package)
        self._torch = NnFace("torch")
        self.ours, self.oracle = self.nn, self._torch
        # Its idle threads spin, and would take the cores from ours.
        self._torch.library.set_num_threads(1)

    def compare_declarations(self, subject: Subject) -> Iterator[Finding]:
        ours, theirs = self.nn.find(subject), self._torch.find(subject)
        if not isinstance(subject.entry, ModuleEntry):
            yield from _compare_signatures(subject.name, ours, theirs)
            return
        for method in ("__init__", *subject.entry.all_methods):
            if hasattr(theirs, method):
                what = f"{subject.name}.{method}"
                yield from _compare_signatures(what, getattr(ours, method, None), getattr(theirs, method))
            elif not method.startswith("_"):
                yield Finding("signature", f"the method {method}", "exists", "does not")


def _parameters(function: Any) -> list[inspect.Parameter] | None:
    """None for a builtin or a dispatcher. Calls by position and by name check those."""
    try:
        parameters = [item for item in inspect.signature(function).parameters.values() if item.name != "self"]
    except (ValueError, TypeError):
        return None
    is_opaque = parameters and all(
        item.kind in (item.VAR_POSITIONAL, item.VAR_KEYWORD) for item in parameters
    )
    return None if is_opaque else parameters


def _compare_signatures(what: str, ours: Any, theirs: Any) -> Iterator[Finding]:
    actual, expected = _parameters(ours) or [], _parameters(theirs)
    if expected is None:
        return
    if [(item.name, item.kind) for item in actual] != [(item.name, item.kind) for item in expected]:
        yield Finding("signature", what, _names(actual), _names(expected))
        return
    for own, other in zip(actual, expected, strict=True):
        if _default(own) != _default(other):
            yield Finding("defaults", f"{own.name} of {what}", _default(own), _default(other))


def _names(parameters: list[inspect.Parameter]) -> str:
    return str(inspect.Signature([inspect.Parameter(item.name, item.kind) for item in parameters]))


def _default(parameter: inspect.Parameter) -> str:
    value = parameter.default
    if value is parameter.empty:
        return "has no default"
    if callable(value):
        return repr(value.__name__)
    return repr(float(value) if type(value) is int else value)
