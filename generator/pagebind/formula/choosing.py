"""The Python that picks a formula's variant, and the variants' names."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pagebind.formula.specialize import Branch, Leaf

Chosen = TypeVar("Chosen")


@dataclass(frozen=True)
class Choice(Generic[Chosen]):
    """`then` if `test` holds, and `otherwise` if not."""

    test: str
    then: Choice[Chosen] | Chosen
    otherwise: Choice[Chosen] | Chosen


def choices(
    tree: Branch[Leaf] | Leaf, chosen: Callable[[Leaf], Chosen], numbers: Container[str] = ()
) -> Choice[Chosen] | Chosen:
    """`numbers` are the tensors that a test may compare with a constant."""
    if not isinstance(tree, Branch):
        return chosen(tree)
    test = re.sub(r"(?<=[ -])inf$", "math.inf", ast.unparse(tree.test))
    subject, _, rest = test.partition(" ")
    if subject in numbers and rest != "is None":
        test = f"type({subject}) in NUMBERS and {test}"
    sides: list[Branch[Leaf] | Leaf] = [tree.then, tree.otherwise]
    return Choice(test, *(choices(side, chosen, numbers) for side in sides))


def variant_name(operation: str, tests: Sequence[ast.expr], taken: set[str]) -> str:
    """`taken` holds the names in the family so far, and gets this one."""
    stem = "_".join([operation, *map(_label, tests)])
    name = next(name for count in range(len(taken) + 1) if (name := stem + "_" * count) not in taken)
    taken.add(name)
    return name


def _label(test: ast.expr) -> str:
    """`p == -inf` as `p_minus_inf`, and `weight is None` as `weight`, for the variant that has one."""
    text = ast.unparse(test).removesuffix(" is None").replace("-", "minus ")
    return "_".join(re.findall(r"[A-Za-z0-9_]+", text))
