"""Parameter lists, written as in Python."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from pagebind.model.diagnostics import InputError, Position, suggestion
from pagebind.semantics.code import Expression, parse_python
from pagebind.semantics.unparse import unparse

TYPE_NAMES = frozenset(
    {
        "Any",
        "Callable",
        "DType",
        "Device",
        "Iterable",
        "Literal",
        "Module",
        "Self",
        "Sequence",
        "Sizes",
        "Tensor",
    }
    | {"bool", "dict", "float", "int", "list", "str", "tuple"}
)

Kind = Literal["positional", "keyword", "args", "kwargs"]


@dataclass(frozen=True)
class Annotation:
    """A type such as `Tensor | None` or `Literal['none', 'mean', 'sum']`."""

    text: str
    tree: ast.expr = field(compare=False, repr=False)

    @classmethod
    def from_toml(cls, text: str, position: Position) -> Annotation:
        expression = Expression.from_toml(text, position)
        for name in sorted(expression.names - TYPE_NAMES):
            raise InputError.at(position, f"unknown type {name!r}{suggestion(name, TYPE_NAMES)}")
        (statement,) = expression.tree.body
        assert isinstance(statement, ast.Expr)
        return cls(unparse(statement.value), statement.value)

    @property
    def alternatives(self) -> tuple[str, ...]:
        """The members of a union, or the type alone."""
        return tuple(map(unparse, _union(self.tree)))

    @property
    def choices(self) -> tuple[Any, ...]:
        """The values that the `Literal`s of this type list."""
        values: list[Any] = []
        for member in _union(self.tree):
            if isinstance(member, ast.Subscript) and unparse(member.value) == "Literal":
                listed = member.slice.elts if isinstance(member.slice, ast.Tuple) else [member.slice]
                values += [item.value for item in listed if isinstance(item, ast.Constant)]
        return tuple(values)

    @property
    def optional(self) -> bool:
        return "None" in self.alternatives

    @property
    def is_tensor(self) -> bool:
        return "Tensor" in self.alternatives


def _union(node: ast.expr) -> list[ast.expr]:
    return _union(node.left) + _union(node.right) if isinstance(node, ast.BinOp) else [node]


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: Annotation | None
    default: Expression | None
    kind: Kind = "positional"


@dataclass(frozen=True)
class Signature:
    parameters: tuple[Parameter, ...] = ()
    position: Position = field(default=Position(""), compare=False)

    @classmethod
    def from_toml(cls, text: str, position: Position) -> Signature:
        match parse_python(f"def _({text}\n): ...", position).body:
            case [ast.FunctionDef(args=arguments, body=[ast.Expr()])] if not arguments.posonlyargs:
                signature = cls(tuple(_parameters(arguments, position)), position)
            case _:
                raise InputError.at(position, f"expected a parameter list: {text!r}")
        if len(set(signature.names)) < len(signature.names):
            raise InputError.at(position, f"a parameter is repeated in {text!r}")
        return signature

    def __iter__(self) -> Iterator[Parameter]:
        return iter(self.parameters)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    def get(self, name: str) -> Parameter | None:
        return next((parameter for parameter in self.parameters if parameter.name == name), None)


def _parameters(arguments: ast.arguments, position: Position) -> Iterator[Parameter]:
    def parameter(node: ast.arg, default: ast.expr | None, kind: Kind) -> Parameter:
        annotation = Annotation.from_toml(unparse(node.annotation), position) if node.annotation else None
        value = Expression.from_toml(unparse(default), position) if default else None
        return Parameter(node.arg, annotation, value, kind)

    defaults = [None] * (len(arguments.args) - len(arguments.defaults)) + [*arguments.defaults]
    for node, default in zip(arguments.args, defaults, strict=True):
        yield parameter(node, default, "positional")
    if arguments.vararg:
        yield parameter(arguments.vararg, None, "args")
    for node, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        yield parameter(node, default, "keyword")
    if arguments.kwarg:
        yield parameter(arguments.kwarg, None, "kwargs")
