"""Reverse-mode differentiation of a graph.

A gradient carries the condition under which it flows, and is masked only where it ends. So a branch of
`where` that was not taken cannot poison the result, even if its slope is infinite or NaN.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Mapping
from typing import NamedTuple

from pagebind.formula.graph import Graph, Level, Node, walk
from pagebind.formula.parse import Reader, Scope
from pagebind.formula.primitives import PRIMITIVES


class _Flow(NamedTuple):
    value: Node
    guard: Node | None = None


def gradients(graph: Graph, upstream: Mapping[Node, Node]) -> dict[str, Node]:
    """The gradient of each tensor input that has one, given the gradient of each output."""
    flows = {output: _Flow(gradient) for output, gradient in upstream.items()}
    found = {}
    for node in reversed(walk(upstream, lambda node: node.level is Level.SCALAR)):
        if node not in flows:
            continue
        if node.op == "input":
            found[node.name] = _masked(graph, flows[node])
            continue
        for argument, rule in zip(node.arguments, PRIMITIVES[node.op].gradients, strict=False):
            if rule is not None and argument.level is not Level.SCALAR:
                flow = _passed(graph, flows[node], node, argument, rule)
                flows[argument] = _added(graph, flows[argument], flow) if argument in flows else flow
    return found


@functools.cache
def _parsed(rule: str) -> ast.expr:
    return ast.parse(rule, mode="eval").body


def _masked(graph: Graph, flow: _Flow) -> Node:
    return graph.apply("keep", flow.guard, flow.value) if flow.guard else flow.value


def _passed(graph: Graph, flow: _Flow, node: Node, argument: Node, rule: str) -> _Flow:
    """The part of `node`'s gradient that reaches `argument`."""
    if argument.level > node.level:  # Masking once a row is cheaper than once an element.
        flow = _Flow(_masked(graph, flow))
    scope: Scope = {"g": flow.value, "y": node, **dict(zip("abc", node.arguments, strict=False))}
    value, guard = Reader(graph).value(_parsed(rule), scope), flow.guard
    if node.op in ("where", "keep") and value.op == "keep":
        condition, value = value.arguments
        guard = graph.apply("and", guard, condition) if guard else condition
    if argument.level < node.level:  # The argument was repeated along the row.
        return _Flow(graph.apply("sum", _masked(graph, _Flow(value, guard))))
    return _Flow(value, guard)


def _added(graph: Graph, first: _Flow, second: _Flow) -> _Flow:
    if first.guard is second.guard:
        return _Flow(graph.apply("add", first.value, second.value), first.guard)
    if first.guard and second.guard is graph.apply("not", first.guard):
        return _Flow(graph.apply("where", first.guard, first.value, second.value))
    either = graph.apply("or", first.guard, second.guard) if first.guard and second.guard else None
    return _Flow(graph.apply("add", _masked(graph, first), _masked(graph, second)), either)
