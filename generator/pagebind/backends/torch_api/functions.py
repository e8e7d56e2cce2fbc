"""Plans for functions and methods, shared by the operations and both faces."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from pagebind.model.diagnostics import Diagnostic, InputError
from pagebind.semantics.code import Code, Expression, Scope
from pagebind.semantics.entries import Check
from pagebind.semantics.signature import Annotation, Signature
from pagebind.semantics.unparse import clone, unparse

# By the kind of a method.
RECEIVERS = {"instance": ("self",), "property": ("self",), "class": ("cls",), "static": ()}
DECORATORS = {
    "instance": (),
    "property": ("property",),
    "class": ("classmethod",),
    "static": ("staticmethod",),
}


@dataclass(frozen=True)
class CheckPlan:
    violated: str
    error: str
    message: str


@dataclass(frozen=True)
class FunctionPlan:
    """What the `function` macro of `torch_api/macros.j2` prints."""

    name: str
    parameters: tuple[str, ...]
    returns: str
    lines: tuple[str, ...]
    checks: tuple[CheckPlan, ...] = ()
    decorators: tuple[str, ...] = ()
    doc: str = ""
    opening: tuple[str, ...] = ()
    """Statements that come before the checks."""


@dataclass
class Respelling:
    """Respells code, keeping its faults so that one run reports them all."""

    faults: list[Diagnostic] = field(default_factory=list)

    def lines(self, code: Code | None, scope: Scope, *, returns: bool = False) -> tuple[str, ...]:
        try:
            return code.lines(scope, returns=returns) if code else ()
        except InputError as error:
            self.faults += error.diagnostics
            return ()

    def expression(self, code: Expression, scope: Scope, *, negated: bool = False) -> str:
        try:
            return code.render(scope, negated=negated)
        except InputError as error:
            self.faults += error.diagnostics
            return "None"

    def checks(self, checks: Iterable[Check], scope: Scope, face: str = "") -> tuple[CheckPlan, ...]:
        return tuple(
            CheckPlan(
                self.expression(check.require, scope, negated=True),
                check.error,
                self.expression(check.message, scope),
            )
            for check in checks
            if not face or check.face in ("both", face)
        )

    def parameters(self, signature: Signature, functions: Mapping[str, str]) -> tuple[str, ...]:
        """A parameter list as a generated `def` spells it."""
        spelled: list[str] = []
        for parameter in signature:
            if parameter.annotation is None:
                self.faults.append(Diagnostic(signature.position, f"{parameter.name} needs a type"))
                continue
            if parameter.kind == "keyword" and not any(text.startswith("*") for text in spelled):
                spelled.append("*")
            stars = {"args": "*", "kwargs": "**"}.get(parameter.kind, "")
            text = f"{stars}{parameter.name}: {public_type(parameter.annotation)}"
            if parameter.default:
                text += f" = {self.expression(parameter.default, Scope(functions=functions))}"
            spelled.append(text)
        return tuple(spelled)


class _PublicType(ast.NodeTransformer):
    def __init__(self, tensor: str) -> None:
        self._tensor = tensor

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Name({"Tensor": self._tensor, "Module": "Core"}.get(node.id, node.id))

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        # PyTorch types its choices as `str`, and code written for it passes them in `str` variables.
        return ast.Name("str") if unparse(node.value) == "Literal" else self.generic_visit(node)


def public_type(annotation: Annotation, *, result: bool = False) -> str:
    """The annotation as callers see it: arrays pass wherever a Tensor does."""
    return unparse(_PublicType("TensorOrArray" if result else "TensorLike").visit(clone(annotation.tree)))
