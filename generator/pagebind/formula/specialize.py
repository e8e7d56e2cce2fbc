"""Splits a formula into one variant for each outcome of its `if` tests, each with its gradients."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pagebind.formula.gradient import gradients
from pagebind.formula.graph import Graph, Level, Node, inputs_of, walk
from pagebind.formula.parse import Argument, ElementCheck, FormulaError, Reader, Scope, UndecidedError
from pagebind.model.diagnostics import suggestion

MAX_VARIANTS = 64

Leaf = TypeVar("Leaf")


@dataclass(frozen=True)
class Definition:
    """A formula with what its entry says about it."""

    statements: Sequence[ast.stmt]
    arguments: Sequence[Argument]
    outputs: Sequence[str] = ("output",)
    updates: Sequence[str] = ()
    is_loss: bool = False

    def upstream_name(self, output: str) -> str:
        return "grad" if len(self.outputs) == 1 else f"grad_{output}"


@dataclass(frozen=True)
class Variant:
    """A formula with no branches left."""

    tensors: Mapping[str, Level]
    scalars: tuple[str, ...]
    outputs: Mapping[str, Node]
    updates: Mapping[str, Node]
    checks: tuple[ElementCheck, ...]
    gradients: Mapping[str, Node]
    """By tensor. They read the upstream gradients, and the tensors or outputs in `saved`."""
    saved: tuple[str, ...]
    has_rows: bool


@dataclass(frozen=True)
class Branch(Generic[Leaf]):
    test: ast.expr
    then: Branch[Leaf] | Leaf
    otherwise: Branch[Leaf] | Leaf


def variants(
    tree: Branch[Leaf] | Leaf, path: Sequence[ast.expr] = ()
) -> Iterator[tuple[Leaf, Sequence[ast.expr]]]:
    """Each leaf, with the tests that tell it from the plain case: those that hold, or for None, fail."""
    if not isinstance(tree, Branch):
        yield tree, path
        return
    marked = (*path, tree.test)
    is_absence = ast.unparse(tree.test).endswith(" is None")
    sides: list[Branch[Leaf] | Leaf] = [tree.then, tree.otherwise]
    yield from variants(sides[0], path if is_absence else marked)
    yield from variants(sides[1], marked if is_absence else path)


def specialize(definition: Definition, graph: Graph) -> Branch[Variant] | Variant:
    return branches(definition, lambda assumed: variant_of(definition, Reader(graph, assumed)))


def branches(definition: Definition, follow: Callable[[dict[str, bool]], Leaf]) -> Branch[Leaf] | Leaf:
    """What `follow` makes of each path, which it is given as the answers to the tests so far."""
    leaves = 0

    def explore(assumed: dict[str, bool]) -> Branch[Leaf] | Leaf:
        nonlocal leaves
        try:
            leaf = follow(assumed)
        except UndecidedError as undecided:
            test = undecided.test
        else:
            leaves += 1
            if leaves > MAX_VARIANTS:
                raise FormulaError(f"the `if` tests make over {MAX_VARIANTS} kernels; use `where` for some")
            return leaf
        then, otherwise = (explore({**assumed, ast.unparse(test): answer}) for answer in (True, False))
        return then if then == otherwise else Branch(test, then, otherwise)

    tree = explore({})
    _refuse_unused_names(definition)
    return tree


def _refuse_unused_names(definition: Definition) -> None:
    """A misspelt `grad_x` or state would otherwise be dropped in silence."""
    names = [node for item in definition.statements for node in ast.walk(item) if isinstance(node, ast.Name)]
    tensors = [item.name for item in definition.arguments if item.level and not definition.updates]
    results = [*definition.outputs, *definition.updates, *(f"grad_{name}" for name in tensors)]
    used = {*results, *(name.id for name in names if isinstance(name.ctx, ast.Load))}
    for name in names:
        if name.id not in used:
            raise FormulaError(f"{name.id} is never used{suggestion(name.id, results)}", name)


def output_level(node: Node) -> Level:
    return Level.ROW if node.level is Level.ROW else Level.ELEMENT


def variant_of(definition: Definition, reader: Reader) -> Variant:
    graph = reader.graph
    scope: Scope = {argument.name: argument for argument in definition.arguments}
    for statement in definition.statements:
        _run(statement, reader, scope, definition)

    def assigned(name: str) -> Node | None:
        return graph.number(found) if isinstance(found := scope.get(name), Node) else None

    outputs = {name: node for name in definition.outputs if (node := assigned(name))}
    for name in definition.outputs:
        if name not in outputs:
            raise FormulaError(f"the formula must assign {name!r} on every path")
    updates = {name: node for name in definition.updates if (node := assigned(name))}
    slopes = {}
    if not definition.updates:
        upstream: dict[Node, Node] = {}
        for name, node in outputs.items():
            seed = graph.input(definition.upstream_name(name), output_level(node))
            upstream[node] = graph.apply("add", upstream[node], seed) if node in upstream else seed
        derived = gradients(graph, upstream)
        wanted = (item.name for item in definition.arguments if item.level and item.differentiable)
        slopes = {name: node for name in wanted if (node := assigned(f"grad_{name}") or derived.get(name))}
    conditions = graph.values({str(index): check.condition for index, check in enumerate(reader.checks)})
    checks = zip(reader.checks, conditions.values(), strict=True)
    return _finished(
        definition,
        graph,
        graph.values(outputs),
        graph.values(updates),
        graph.values(slopes),
        tuple(ElementCheck(condition, check.error, check.message) for check, condition in checks),
    )


def _run(statement: ast.stmt, reader: Reader, scope: Scope, definition: Definition) -> None:
    """Runs a statement. An output's upstream gradient has a name from the moment that the output has."""
    if isinstance(statement, ast.If):
        for inner in statement.body if reader.holds(statement.test, scope) else statement.orelse:
            _run(inner, reader, scope, definition)
        return
    if reader.run([statement], scope):
        raise FormulaError("a formula assigns its outputs; it cannot `return`", statement)
    for name in definition.outputs:
        if isinstance(node := scope.get(name), Node) and not definition.updates:
            upstream = definition.upstream_name(name)
            scope[upstream] = reader.graph.input(upstream, output_level(node))


def _finished(
    definition: Definition,
    graph: Graph,
    outputs: dict[str, Node],
    updates: dict[str, Node],
    slopes: dict[str, Node],
    checks: tuple[ElementCheck, ...],
) -> Variant:
    forward = [*outputs.values(), *updates.values(), *(check.condition for check in checks)]
    if not definition.updates and inputs_of(forward) & set(map(definition.upstream_name, outputs)):
        raise FormulaError("only a stated gradient can use the upstream gradient")
    levels = {item.name: item.level for item in definition.arguments if item.level}
    used = inputs_of([*forward, *slopes.values()]) | updates.keys() | {next(iter(levels))}
    tensors = {name: level for name, level in levels.items() if name in used}
    has_rows = any(
        node.level is Level.ROW or node.name == "width" for node in walk([*forward, *slopes.values()])
    )
    for name, node in (*updates.items(), *slopes.items()):
        if node.level > levels[name]:
            raise FormulaError(f"{name} has one value a row, so what is assigned for it must be reduced")
    if not definition.is_loss:
        # Where the outputs are enough, backward needs neither the inputs nor to compute the outputs again.
        stored = {node: graph.input(name, node.level) for name, node in outputs.items() if node.level}
        shorter = graph.values(slopes, stored)
        if not inputs_of(shorter.values()) & tensors.keys():
            slopes = shorter
    read = inputs_of(slopes.values())
    return Variant(
        tensors=tensors,
        scalars=tuple(item.name for item in definition.arguments if item.name in used - tensors.keys()),
        outputs=outputs,
        updates=updates,
        checks=checks,
        gradients={name: node for name, node in slopes.items() if name in tensors},
        saved=tuple(name for name in (*tensors, *outputs) if name in read),
        has_rows=has_rows,
    )
