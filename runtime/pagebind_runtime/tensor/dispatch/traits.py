"""What the dispatcher knows of an operation besides its function."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["formula", "view", "kernel", "composite", "functional"]
Effect: TypeAlias = Literal["", "places", "reads", "writes"]
Integers: TypeAlias = Literal["", "exact", "float", "method"]


class Traits(NamedTuple):
    """docs/tensor-specs.md describes the keys that these come from."""

    kind: Kind
    effect: Effect = ""
    widens: bool = False
    integers: Integers = ""
    takes_out: bool = False
    is_operator: bool = False
    overloads: tuple[str, ...] = ()
    """The pages' parameter lists that do not follow the function's order, as in "Tensor other, Scalar alpha"."""
