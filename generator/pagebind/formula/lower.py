"""Arranges a variant's graph into the loops of its forward and backward kernels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pagebind.formula.graph import Level, Node, walk
from pagebind.formula.primitives import PRIMITIVES, REDUCTIONS
from pagebind.formula.specialize import Definition, Variant, output_level
from pagebind.formula.statements import Block, Let, Names, literal

_SHORT_COST = 16
_CHEAPEST_COST = 8


@dataclass(frozen=True)
class Load:
    name: str
    pointer: str


@dataclass(frozen=True)
class Store:
    pointer: str
    value: str
    optional: bool
    """The pointer may be null: nobody needs this gradient, or a loss is summed instead."""
    lets: tuple[Let, ...] = ()
    """What only this store needs."""


@dataclass(frozen=True)
class Fold:
    """A reduction of each row: `lanes` gathers a span of it, `partial` the spans, and `rows` the results."""

    rows: str
    partial: str
    lanes: str
    empty: str
    step: str
    tail_step: str
    merge: str


@dataclass(frozen=True)
class Test:
    flag: str
    condition: str


@dataclass
class Body:
    """Straight-line work on one vector of elements, or on one vector of rows."""

    loads: list[Load] = field(default_factory=list)
    lets: tuple[Let, ...] = ()
    tests: list[Test] = field(default_factory=list)
    stores: list[Store] = field(default_factory=list)
    folds: list[Fold] = field(default_factory=list)


@dataclass
class Sweep:
    """Work on a group of rows, then a pass over the elements of each."""

    rows: Body
    elements: Body | None = None
    spills: list[Store] = field(default_factory=list)
    """Row values that the pass needs, put where it can index them."""
    repeats: list[Let] = field(default_factory=list)
    """The same values, spread over the lanes for one row."""


@dataclass(frozen=True)
class Kernel:
    name: str
    writes: frozenset[str]
    pointers: tuple[str, ...]
    scalars: tuple[str, ...]
    has_total: bool
    has_rows: bool
    hoisted: tuple[Let, ...]
    flags: tuple[str, ...]
    sweeps: tuple[Sweep, ...]
    cost: int
    is_whole: bool = False
    """It computes in integers."""

    @property
    def work(self) -> int:
        """Of an element, as the thread pool counts: the cheapest kernels have 1."""
        return max(1, self.cost // _CHEAPEST_COST)

    @property
    def is_short(self) -> bool:
        """Whether the loop's own instructions would show beside its work."""
        return self.cost <= _SHORT_COST


@dataclass(frozen=True)
class _Result:
    name: str
    node: Node
    level: Level
    optional: bool = False


def forward_kernel(name: str, variant: Variant, definition: Definition, hints: Mapping[Node, str]) -> Kernel:
    results = [_Result(key, node, variant.tensors[key]) for key, node in variant.updates.items()]
    results += [
        _Result(key, node, output_level(node), definition.is_loss) for key, node in variant.outputs.items()
    ]
    lowering = _Lowering([*variant.tensors, *variant.outputs], variant.scalars, variant.has_rows, hints)
    return lowering.kernel(name, results, [check.condition for check in variant.checks], definition.is_loss)


def elementwise_kernel(
    name: str,
    tensors: Sequence[str],
    scalars: tuple[str, ...],
    output: Node,
    hints: Mapping[Node, str],
    checks: Sequence[Node] = (),
    is_whole: bool = False,
) -> Kernel:
    """It reads `tensors`, and writes one result."""
    lowering = _Lowering([*tensors, "result"], scalars, False, hints, is_whole)
    return lowering.kernel(name, [_Result("result", output, Level.ELEMENT)], list(checks), has_total=False)


def backward_kernel(name: str, variant: Variant, definition: Definition, hints: Mapping[Node, str]) -> Kernel:
    optional = len(variant.gradients) > 1
    results = [
        _Result(f"grad_{key}", node, variant.tensors[key], optional)
        for key, node in variant.gradients.items()
    ]
    upstream = map(definition.upstream_name, variant.outputs)
    lowering = _Lowering(
        [*variant.saved, *upstream, *(result.name for result in results)],
        variant.scalars,
        variant.has_rows,
        hints,
    )
    return lowering.kernel(name, results, [], has_total=False)


class _Lowering:
    def __init__(
        self,
        pointers: Sequence[str],
        scalars: tuple[str, ...],
        has_rows: bool,
        hints: Mapping[Node, str],
        is_whole: bool = False,
    ) -> None:
        self._scalar_names, self._has_rows, self._is_whole = scalars, has_rows, is_whole
        self._hints = hints
        self._names = Names()
        self._parameters = {name: self._names.fresh(name) for name in (*pointers, *scalars)}
        self._pointers = pointers
        self._scalars = Block(Level.SCALAR, self._names, hints, self._scalar_leaf)
        self._hoisted: list[Let] = []
        self._splats: dict[Node, str] = {}
        self._row_values: dict[Node, str] = {}
        self._row_loads: list[Load] = []
        self._rows = Block(Level.ROW, self._names, hints, self._outside_rows)

    def kernel(self, name: str, results: list[_Result], conditions: list[Node], has_total: bool) -> Kernel:
        nodes = walk([*(result.node for result in results), *conditions])
        tests = {self._names.fresh("valid"): condition for condition in conditions}
        sweeps = self._sweeps(nodes, results, tests)
        writes = {result.name for result in results}
        work = (node for node in nodes if node.arguments and node.level is Level.ELEMENT)
        return Kernel(
            name=name,
            writes=frozenset(self._parameters[key] for key in writes),
            pointers=tuple(self._parameters[key] for key in self._pointers),
            scalars=tuple(self._parameters[key] for key in self._scalar_names),
            has_total=has_total,
            has_rows=self._has_rows,
            hoisted=tuple(self._hoisted),
            flags=tuple(tests),
            sweeps=tuple(sweeps),
            cost=len(self._pointers) + sum(PRIMITIVES[node.op].cost for node in work),
            is_whole=self._is_whole,
        )

    def _sweeps(self, nodes: list[Node], results: list[_Result], tests: dict[str, Node]) -> list[Sweep]:
        """A reduction is known one sweep after its argument. Results are stored in the last sweep."""
        stage: dict[Node, int] = {}
        for node in nodes:
            stage[node] = max(map(stage.__getitem__, node.arguments), default=0) + (node.op in REDUCTIONS)
        last = max(stage.values())
        sweeps = []
        for index in range(last + 1):
            reductions = [node for node in nodes if node.op in REDUCTIONS and stage[node] == index + 1]
            due = results if index == last else []
            checked = {flag: node for flag, node in tests.items() if stage[node] == index}
            sweeps.append(self._sweep(reductions, due, checked))
        return sweeps

    def _sweep(self, reductions: list[Node], results: list[_Result], tests: dict[str, Node]) -> Sweep:
        sweep = Sweep(Body())
        elements = Body()
        outside: dict[Node, str] = {}

        def outside_elements(node: Node) -> str | None:
            if node.level is Level.SCALAR:
                return self._splat(node)
            if node not in outside and node.level is Level.ROW:
                outside[node] = self._repeat(node, sweep)
            elif node not in outside and node.op == "input":
                outside[node] = self._names.fresh(node.name, "_i")
                elements.loads.append(Load(outside[node], self._parameters[node.name]))
            return outside.get(node)

        block = Block(Level.ELEMENT, self._names, self._hints, outside_elements, self._is_whole)
        self._fill(elements, block, Level.ELEMENT, results, tests, reductions)
        self._fill(sweep.rows, self._rows, Level.ROW, results, tests, [])
        sweep.rows.loads, self._row_loads = self._row_loads, []
        if elements.stores or elements.folds or elements.tests:
            sweep.elements = elements
        return sweep

    def _fill(
        self,
        body: Body,
        block: Block,
        level: Level,
        results: list[_Result],
        tests: dict[str, Node],
        reductions: list[Node],
    ) -> None:
        """The first result is nearly always wanted, so it is computed outright; the others on request."""
        results = [result for result in results if result.level is level]
        tests = {flag: node for flag, node in tests.items() if node.level is level}
        outright = [result for index, result in enumerate(results) if index == 0 or not result.optional]
        requested = results[len(outright) :]
        roots = [
            *tests.values(),
            *(node.arguments[0] for node in reductions),
            *(item.node for item in outright),
        ]
        later = set(walk(result.node for result in requested))
        own = walk(roots, lambda node: node.level is not level or node.op in REDUCTIONS or node.op == "input")
        # A loss's value is spelled twice, for its store and for its sum.
        shared = [
            node for node in own if node in later or (node in roots and outright and outright[0].optional)
        ]
        texts = iter(block.expressions(roots, shared))
        body.tests = [Test(flag, next(texts)) for flag in tests]
        body.folds = [self._fold(node, next(texts)) for node in reductions]
        body.stores = [Store(self._parameters[item.name], next(texts), item.optional) for item in outright]
        for result in requested:
            nested = block.nested()
            (text,) = nested.expressions([result.node])
            body.stores.append(Store(self._parameters[result.name], text, True, nested.take()))
        body.lets = block.take()

    def _fold(self, node: Node, argument: str) -> Fold:
        primitive, empty = PRIMITIVES[node.op], literal(REDUCTIONS[node.op])
        hint = self._hints.get(node, node.op)
        rows, partial, lanes = (self._names.fresh(hint, end) for end in ("_rows", "_row", "_lanes"))
        self._row_values[node] = f"v_load({rows})"
        masked = f"v_select(v_first(left), {argument}, v_set({empty}))"
        steps = (primitive.vector.format(lanes, text) for text in (argument, masked))
        return Fold(
            rows, partial, lanes, empty, next(steps), next(steps), primitive.scalar.format(partial, lanes)
        )

    def _scalar_leaf(self, node: Node) -> str | None:
        if node.value is not None:
            return literal(node.value)
        if node.op == "input":
            return self._parameters.get(node.name, "(double)width")
        return None

    def _splat(self, node: Node) -> str:
        """A scalar is computed once, in double precision, and spread over the lanes."""
        if node.value is not None and not node.is_condition:
            return f"{'z' if self._is_whole else 'v'}_set({literal(node.value)})"
        if node not in self._splats:
            (text,) = self._scalars.expressions([node])
            self._hoisted += self._scalars.take()
            self._splats[node] = self._scalars.fresh(node, "_v")
            self._hoisted.append(
                _spread(node, self._splats[node], f"({text})" if node.is_condition else text, self._is_whole)
            )
        return self._splats[node]

    def _outside_rows(self, node: Node) -> str | None:
        if node.level is Level.SCALAR:
            return self._splat(node)
        if node.op == "input" and node not in self._row_values:
            self._row_values[node] = self._names.fresh(node.name, "_r")
            self._row_loads.append(Load(self._row_values[node], self._parameters[node.name]))
        return self._row_values.get(node)

    def _repeat(self, node: Node, sweep: Sweep) -> str:
        (text,) = self._rows.expressions([node], [node])
        array, name = self._rows.fresh(node, "_rows"), self._rows.fresh(node, "_i")
        sweep.spills.append(Store(array, f"v_keep({text}, v_set(1))" if node.is_condition else text, False))
        sweep.repeats.append(_spread(node, name, f"{array}[row]"))
        return name


def _spread(node: Node, name: str, value: str, is_whole: bool = False) -> Let:
    if node.is_condition:
        return Let("mask", name, f"m_set({value} != 0)")
    return Let("wholes", name, f"z_set({value})") if is_whole else Let("vec", name, f"v_set({value})")
