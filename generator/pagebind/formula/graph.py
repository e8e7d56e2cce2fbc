"""Expression graphs in which equal expressions are one node, so that each is computed once."""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass

from pagebind.formula.primitives import GRADIENT_MARKS, PRIMITIVES, REDUCTIONS


class Level(enum.IntEnum):
    """How often a value changes, which decides the loop that computes it."""

    SCALAR = 0
    ROW = 1
    ELEMENT = 2


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """A primitive applied to arguments, an `input` with a name, or a `constant` with a value."""

    op: str
    level: Level
    arguments: tuple[Node, ...] = ()
    name: str = ""
    value: float | None = None
    is_condition: bool = False


def walk(roots: Iterable[Node], stop: Container[Node] | Callable[[Node], bool] = ()) -> list[Node]:
    """Each node once, after its arguments, leaving out those at `stop` and what only they reach."""
    stops = stop if callable(stop) else stop.__contains__
    ordered: dict[Node, None] = {}
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        node, ready = pending.pop()
        if ready:
            ordered[node] = None
        elif node not in ordered and not stops(node):
            pending += [(node, True), *((argument, False) for argument in reversed(node.arguments))]
    return list(ordered)


def inputs_of(roots: Iterable[Node]) -> set[str]:
    return {node.name for node in walk(roots) if node.op == "input"}


class Graph:
    """Makes nodes. It simplifies only in ways that hold for NaN and infinities too."""

    def __init__(self) -> None:
        self._nodes: dict[object, Node] = {}
        self.names: dict[Node, str] = {}
        """What the formula called a node, for the reader of the C."""

    def input(self, name: str, level: Level) -> Node:
        return self._nodes.setdefault((name, level), Node("input", level, name=name))

    def constant(self, value: float, *, is_condition: bool = False) -> Node:
        node = Node("constant", Level.SCALAR, value=float(value), is_condition=is_condition)
        return self._nodes.setdefault((repr(node.value), is_condition), node)

    def number(self, node: Node) -> Node:
        return self.apply("keep", node, self.constant(1)) if node.is_condition else node

    def condition(self, node: Node) -> Node:
        return node if node.is_condition else self.apply("not_equal", node, self.constant(0))

    def apply(self, op: str, *given: Node) -> Node:
        primitive = PRIMITIVES[op]
        arguments = tuple(
            self.condition(argument) if kind == "c" else self.number(argument)
            for kind, argument in zip(primitive.takes, given, strict=True)
        )
        if simpler := self._folded(op, arguments) or self._simplified(op, arguments):
            return simpler
        level = max(argument.level for argument in arguments)
        if op in REDUCTIONS:
            level = Level.ROW
        elif op in GRADIENT_MARKS:
            level = arguments[0].level
        key = (op, frozenset(arguments) if op in ("add", "multiply", "and", "or") else arguments)
        return self._nodes.setdefault(key, Node(op, level, arguments, is_condition=primitive.gives_condition))

    def _folded(self, op: str, arguments: tuple[Node, ...]) -> Node | None:
        primitive = PRIMITIVES[op]
        values = [argument.value for argument in arguments]
        if primitive.fold is None or None in values:
            return None
        try:
            return self.constant(primitive.fold(*values), is_condition=primitive.gives_condition)
        except (ArithmeticError, ValueError):
            return None  # C gives the infinity or NaN that Python refuses.

    def _simplified(self, op: str, arguments: tuple[Node, ...]) -> Node | None:
        if op in ("where", "keep"):
            return self._simplified_choice(op, *arguments)
        first, last = arguments[0], arguments[-1]
        if (op == "add" and first.op == "negate") or (op == "multiply" and first.value is not None):
            first, last = last, first
        if op in ("multiply", "divide", "pow") and last.value == 1:
            return first
        if op == "multiply" and last.value == -1:
            return self.apply("negate", first)
        if op in ("negate", "not") and first.op == op:
            return first.arguments[0]
        if op == "abs" and first.op == "negate":
            return self.apply("abs", *first.arguments)
        if op in ("add", "subtract") and last.op == "negate":
            return self.apply("subtract" if op == "add" else "add", first, *last.arguments)
        if op == "divide" and last.value and abs(math.frexp(last.value)[0]) == 0.5:  # a power of two
            return self.apply("multiply", first, self.constant(1 / last.value))
        if op == "pow" and last.value and last.value in (2, 3, 4):
            return self.apply("multiply", self.apply("pow", first, self.constant(last.value - 1)), first)
        return None

    def _simplified_choice(
        self, op: str, condition: Node, then: Node, otherwise: Node | None = None
    ) -> Node | None:
        zero = self.constant(0)
        otherwise = otherwise or zero
        if condition.value is not None or then is otherwise:
            return then if condition.value else otherwise
        if op == "keep":
            return None
        if otherwise is zero:
            return self.apply("keep", condition, then)
        if then is zero:
            return self.apply("keep", self.apply("not", condition), otherwise)
        if condition.op == "not":
            return self.apply("where", *condition.arguments, otherwise, then)
        return None

    def values(
        self, roots: Mapping[str, Node], replaced: Mapping[Node, Node] | None = None
    ) -> dict[str, Node]:
        """`roots` without the marks that only steer gradients, and with some nodes `replaced`."""
        copies = dict(replaced or {})
        for node in walk(roots.values(), frozenset(copies)):
            arguments = [copies[argument] for argument in node.arguments]
            if node.op in GRADIENT_MARKS:
                copies[node] = arguments[0]
            else:
                copies[node] = self.apply(node.op, *arguments) if arguments else node
            if node in self.names:
                self.names.setdefault(copies[node], self.names[node])
        return {name: copies[root] for name, root in roots.items()}
