"""`ranks`: one entry for each number of dimensions, in whose expressions `d` is that number."""

from __future__ import annotations

import ast
import dataclasses
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from pagebind.model.diagnostics import InputError, Position
from pagebind.semantics.code import Code
from pagebind.semantics.signature import Signature
from pagebind.semantics.unparse import clone
from pagebind.semantics.verification import Snippet

T = TypeVar("T")

_RANK = "d"
_NAMING_KEYS = ("name", "cpp", "formerly", "functions", "like")
_ARITHMETIC: Mapping[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}


def ranked_name(name: str, rank: int) -> str:
    """`ConvNd` stands for `Conv2d`, and `ConvNdOptions<d>` for `ConvNdOptions<2>`."""
    if f"<{_RANK}>" in name:
        return name.replace(f"<{_RANK}>", f"<{rank}>")
    return re.sub(r"Nd(?![a-z])", f"{rank}d", name)


def of_rank(entry: T, rank: int) -> T:
    return cast(T, _with_rank(entry, rank))


def _of_rank(value: Any, rank: int, key: str) -> Any:
    match value:
        case Code():
            return value.with_tree(_Rank(rank, value.position).visit(clone(value.tree)))
        case Snippet():
            return Snippet.of(_Rank(rank, value.position).visit(clone(value.tree)), value.position)
        case Signature() if value.get(_RANK):
            raise _taken(value.position)
        case str() if key == "doc":
            return value.replace(f"{{{_RANK}}}", str(rank))
        case str() if key in _NAMING_KEYS:
            return ranked_name(value, rank)
        case tuple():
            return tuple(_of_rank(item, rank, key) for item in value)
        case dict():
            return {name: _of_rank(item, rank, "") for name, item in value.items()}
    return (
        _with_rank(value, rank)
        if dataclasses.is_dataclass(value) and not isinstance(value, Position)
        else value
    )


def _with_rank(record: Any, rank: int) -> Any:
    names = (field.name for field in dataclasses.fields(record))
    return dataclasses.replace(
        record, **{name: _of_rank(getattr(record, name), rank, name) for name in names}
    )


def _taken(position: Position) -> InputError:
    return InputError.at(position, f"{_RANK} is the rank in an entry with `ranks`; use another name")


class _Rank(ast.NodeTransformer):
    """Puts in the rank, and works out what then is constant, so that no call pays for it."""

    def __init__(self, rank: int, position: Position) -> None:
        self._rank, self._position = rank, position

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id != _RANK:
            return ast.Name(ranked_name(node.id, self._rank), node.ctx)
        if isinstance(node.ctx, ast.Store):
            raise _taken(self._position)
        return ast.Constant(self._rank)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.BinOp(ast.Constant(int(left)), op, ast.Constant(int(right))) if type(op) in _ARITHMETIC:
                # A negative constant would lose its parentheses in `(1 - d) ** 2`.
                if (result := _ARITHMETIC[type(op)](left, right)) >= 0:
                    return ast.Constant(result)
        return node

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.FormattedValue(ast.Constant(number), -1, None) if type(number) is int:
                return ast.Constant(str(number))
        return node
