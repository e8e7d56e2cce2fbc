"""Spells a graph as Python over the table's operations, which can be differentiated again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pagebind.formula.graph import Node, walk
from pagebind.formula.primitives import PRIMITIVES

_LONGEST_EXPRESSION = 72


@dataclass(frozen=True)
class Composed:
    """A function of `f`, which has the operations; of `number`, which makes a tensor of one; and of `parameters`."""

    name: str
    parameters: tuple[str, ...]
    lines: tuple[str, ...]


def compose(name: str, parameters: Sequence[str], results: Node | Sequence[Node]) -> Composed:
    roots = [results] if isinstance(results, Node) else results
    nodes = walk(roots)
    uses = Counter(argument for node in nodes for argument in node.arguments)
    texts: dict[Node, str] = {}
    lines: list[str] = []
    for node in nodes:
        if node.op == "input":
            texts[node] = _parameter(node.name)
        elif node.value is not None:
            number = (
                f"number({node.value!r})"
                if node.value - node.value == 0
                else f"number(float({str(node.value)!r}))"
            )
            texts[node] = f"f.ne({number}, number(0.0))" if node.is_condition else number
        else:
            operands = [texts[argument] for argument in node.arguments]
            call = PRIMITIVES[node.op].composed
            texts[node] = "f." + (call.format(*operands) if call else f"{node.op}({', '.join(operands)})")
            if uses[node] > 1 or (len(texts[node]) > _LONGEST_EXPRESSION and node not in roots):
                lines.append(f"_{len(lines)} = {texts[node]}")
                texts[node] = f"_{len(lines) - 1}"
    returned = ", ".join(texts[root] for root in roots)
    return Composed(
        name,
        tuple(map(_parameter, parameters)),
        (*lines, f"return {returned if isinstance(results, Node) else f'[{returned}]'}"),
    )


def _parameter(name: str) -> str:
    return f"{name}_" if name in ("f", "number", "float") else name
