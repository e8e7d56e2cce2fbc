"""`[cases.NAME]`: what `verify` tries of a module or an operation. docs/verifying.md describes the notation."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pagebind.model.diagnostics import InputError, Position
from pagebind.semantics.code import parse_python

EVERY_ORACLE = "both"

Aspect = Literal[
    "signature", "defaults", "printing", "state", "initialisation", "output", "gradient", "refusal"
]


@dataclass(frozen=True)
class Snippet:
    """One Python expression, which `verify` evaluates for each case."""

    text: str
    position: Position = field(compare=False)
    names: tuple[str, ...] = field(compare=False)
    """Those that it reads and does not bind."""
    called: frozenset[str] = field(compare=False)
    tree: ast.expr = field(compare=False, repr=False)

    @classmethod
    def from_toml(cls, text: str, position: Position) -> Snippet:
        match parse_python(f"({text}\n)", position).body:
            case [ast.Expr(value=node)]:
                return cls.of(node, position)
        raise InputError.at(position, f"expected one expression: {text!r}")

    @classmethod
    def of(cls, node: ast.expr, position: Position) -> Snippet:
        nodes = list(ast.walk(node))
        names = [item for item in nodes if isinstance(item, ast.Name)]
        bound = {item.arg for item in nodes if isinstance(item, ast.arg)}
        bound |= {item.id for item in names if isinstance(item.ctx, ast.Store)}
        callees = (item.func for item in nodes if isinstance(item, ast.Call))
        called = frozenset(callee.id for callee in callees if isinstance(callee, ast.Name))
        return cls(
            ast.unparse(node), position, tuple(sorted({item.id for item in names} - bound)), called, node
        )


def _argument_list(text: str, position: Position) -> tuple[list[ast.expr], dict[str, ast.expr]]:
    match parse_python(f"_({text}\n)", position).body:
        case [ast.Expr(value=ast.Call(func=ast.Name(), args=args, keywords=keywords))]:
            named = {keyword.arg: keyword.value for keyword in keywords if keyword.arg}
            if len(named) == len(keywords):
                return args, named
    raise InputError.at(position, f"expected an argument list that gives each name once: {text!r}")


@dataclass(frozen=True)
class Call:
    """The arguments of one call, optionally after `method:`. A keyword may also name an option."""

    text: str
    position: Position = field(compare=False)
    method: str
    positional: tuple[Snippet, ...]
    keywords: Mapping[str, Snippet] = field(compare=False)

    @classmethod
    def from_toml(cls, text: str, position: Position) -> Call:
        method = re.match(r"\s*(?!lambda\b)(\w+):", text)
        args, keywords = _argument_list(text[method.end() :] if method else text, position)
        return cls(
            " ".join(text.split()),
            position,
            method[1] if method else "forward",
            tuple(Snippet.of(node, position) for node in args),
            {name: Snippet.of(node, position) for name, node in keywords.items()},
        )


@dataclass(frozen=True)
class OptionValues:
    """`name=value` holds in every case, and `name=[a, b]` lists the values to try."""

    held: Mapping[str, Snippet] = field(default_factory=dict)
    tried: Mapping[str, tuple[Snippet, ...]] = field(default_factory=dict)

    @classmethod
    def from_toml(cls, text: str, position: Position) -> OptionValues:
        args, keywords = _argument_list(text, position)
        if args:
            raise InputError.at(position, f"expected name=value or name=[values], got {ast.unparse(args[0])}")
        held, tried = {}, {}
        for name, node in keywords.items():
            if isinstance(node, ast.List):
                tried[name] = tuple(Snippet.of(item, position) for item in node.elts)
            else:
                held[name] = Snippet.of(node, position)
        return cls(held, tried)


@dataclass(frozen=True, kw_only=True)
class Declaration:
    position: Position
    oracle: str = EVERY_ORACLE
    """The back end names its oracles."""
    reason: str
    when: Snippet | None = None

    def concerns(self, oracle: str) -> bool:
        return self.oracle in (oracle, EVERY_ORACLE)


@dataclass(frozen=True, kw_only=True)
class Gap(Declaration):
    """What an oracle lacks, or cannot run. These cases are skipped."""


@dataclass(frozen=True, kw_only=True)
class Difference(Declaration):
    """Where we depart from an oracle on purpose. These cases run, and all else about them is compared."""

    in_: tuple[Aspect, ...] = ()
    """Empty for a difference that no derived case reaches."""
    rare: bool = False
    """Only some seeds or processors show it."""


@dataclass(frozen=True, kw_only=True)
class Cases:
    name: str
    family: str
    position: Position
    positions: Mapping[str, Position] = field(default_factory=dict)
    like: str = ""
    """The module or operation whose cases these add to."""
    options: OptionValues = field(default_factory=OptionValues)
    inputs: tuple[Call, ...] = ()
    refuses: tuple[Call, ...] = ()
    random: Snippet | None = None
    gaps: tuple[Gap, ...] = ()
    differences: tuple[Difference, ...] = ()
