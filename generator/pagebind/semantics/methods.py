"""Methods and checks, which several kinds of entry hold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from pagebind.model.diagnostics import Position
from pagebind.semantics.code import Code, Expression, Text
from pagebind.semantics.signature import Annotation, Signature

TENSOR = Annotation.from_toml("Tensor", Position(""))


@dataclass(frozen=True, kw_only=True)
class Check:
    """A condition on arguments or options, and the error when it does not hold."""

    require: Expression
    message: Text
    error: Literal[
        "ValueError", "RuntimeError", "TypeError", "IndexError", "AssertionError", "NotImplementedError"
    ] = "ValueError"
    face: Literal["both", "nn", "pages"] = "both"


@dataclass(frozen=True, kw_only=True)
class Method:
    body: Code
    signature: Signature = field(default_factory=Signature)
    returns: Annotation = TENSOR
    checks: tuple[Check, ...] = ()
    doc: str = ""
    kind: Literal["instance", "static", "class", "property"] = "instance"

    def code(self) -> Iterator[Code]:
        yield from signature_and_checks(self.signature, self.checks)
        yield self.body


def signature_and_checks(signature: Signature, checks: tuple[Check, ...]) -> Iterator[Code]:
    yield from (parameter.default for parameter in signature if parameter.default)
    for check in checks:
        yield from (check.require, check.message)
