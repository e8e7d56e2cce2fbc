"""Plans an operation that is a formula: its kernels, and the Python that picks one and calls it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pagebind.backends.torch_api.formula_faults import placing_faults
from pagebind.formula.choosing import Choice, choices, variant_name
from pagebind.formula.compose import Composed, compose
from pagebind.formula.graph import Graph, Level
from pagebind.formula.lower import Kernel, backward_kernel, forward_kernel
from pagebind.formula.parse import Argument, FormulaError
from pagebind.formula.specialize import Definition, Variant, output_level, specialize, variants
from pagebind.model.diagnostics import Diagnostic, raise_if_any, suggestion
from pagebind.semantics.entries import OperationEntry
from pagebind.semantics.formula import FormulaKeys
from pagebind.semantics.signature import Parameter

_MODES = ("reduction", "inplace", "keepdim")
_LEGACY = ("size_average", "reduce")
_REDUCTIONS = ("none", "mean", "sum", "batchmean")
_MAX_ARRAYS = 16  # PB_MAX_OPERANDS
_MAX_SCALARS = 29  # the rest of PB_MAX_PARAMS, after `total`, `width` and `streams`


@dataclass(frozen=True)
class Launch:
    kernel: Kernel
    roles: str


@dataclass(frozen=True)
class VariantPlan:
    name: str
    forward: Launch
    backward: Launch | None
    variant: Variant
    shapes: Mapping[str, str]
    mean_over: str
    draws: int
    """How many of its last tensors are random."""
    arguments: tuple[str, ...]
    """What the operation passes to it."""
    composed: Composed | None
    """Its gradients, for a backward pass that is recorded."""


@dataclass(frozen=True)
class FormulaPlan:
    name: str
    mode: str
    has_dim: bool
    has_legacy_flags: bool
    max_ndim: int | None
    halves: str
    variants: tuple[VariantPlan, ...]
    dispatch: Choice[VariantPlan] | VariantPlan

    @property
    def kernels(self) -> list[Kernel]:
        launches = (launch for plan in self.variants for launch in (plan.forward, plan.backward))
        return [launch.kernel for launch in launches if launch]


def bind_formula(entry: OperationEntry, keys: FormulaKeys, taken: set[str]) -> FormulaPlan:
    """`taken` holds the names of the family's kernels so far, and gets this formula's."""
    raise_if_any(Diagnostic(entry.position, f"{entry.name}: {fault}") for fault in _faults(entry, keys))
    with placing_faults(entry.name, keys.formula):
        return _plan(entry, keys, taken)


def _is_tensor(parameter: Parameter) -> bool:
    return bool(parameter.annotation and parameter.annotation.is_tensor)


def _faults(entry: OperationEntry, keys: FormulaKeys) -> Iterator[str]:
    names = entry.signature.names
    tensors = [parameter.name for parameter in entry.signature if _is_tensor(parameter)]
    first = entry.signature.get(tensors[0]) if tensors else None
    if first is None or (first.annotation and first.annotation.optional) or first.name in keys.per_row:
        yield "a formula's first Tensor must always be given, and have a value for each element"
    listed = {"updates": keys.updates, "per_row": keys.per_row, "shapes": keys.shapes}
    for key, values in (*listed.items(), ("mean_over", filter(None, [keys.mean_over]))):
        for name in values:
            if name not in tensors:
                yield f"{key} names {name!r}, which is no Tensor of the signature{suggestion(name, tensors)}"
    for name in (*names, *keys.output_names, *keys.halves, *keys.draws):
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or name == "width":
            yield f"{name!r} cannot be a name in a formula"
    own = [*keys.output_names, *keys.halves, *keys.draws]
    if len({*names, *own}) < len(names) + len(own):
        yield "each output and half needs a name of its own"
    upstream = ["grad"] if len(keys.output_names) == 1 else [f"grad_{name}" for name in keys.output_names]
    for name in {*upstream, *(f"grad_{name}" for name in tensors)} & set(names) if not keys.updates else ():
        yield f"the argument {name} has the name of a gradient"
    modes = [name for name in _MODES if name in names]
    if len(modes) > 1 or (modes and len(keys.output_names) != 1):
        yield f"only one of {', '.join(_MODES)} can be an argument, and only with one output"
    if bool(keys.updates) == bool(keys.output_names):
        yield "a formula has either outputs or updates"
    if keys.halves and (len(keys.halves) != 2 or len(tensors) != 1 or modes or len(keys.output_names) != 1):
        yield "halves takes two names, for the only Tensor of an operation with one plain output"
    if keys.draws and (keys.halves or keys.updates):
        yield "draws cannot go with halves or updates"
    if keys.per_row and "dim" in names:
        yield "with per_row the rows run along the last axis, so there can be no dim"
    if reduction := entry.signature.get("reduction"):
        offered = reduction.annotation.choices if reduction.annotation else ()
        if not offered or not set(offered) <= set(_REDUCTIONS):
            yield f"reduction must be typed as a Literal of some of {', '.join(map(repr, _REDUCTIONS))}"


def _arguments(entry: OperationEntry, keys: FormulaKeys) -> Iterator[Argument]:
    for parameter in entry.signature:
        name, annotation = parameter.name, parameter.annotation
        if annotation is None or name in (*_MODES, *_LEGACY, "dim"):
            continue
        if annotation.is_tensor and keys.halves:
            yield from (Argument(half, Level.ELEMENT) for half in keys.halves)
        elif annotation.is_tensor:
            yield Argument(name, Level.ROW if name in keys.per_row else Level.ELEMENT, annotation.optional)
        else:
            is_number = set(annotation.alternatives) <= {"float", "int", "bool", "None"}
            yield Argument(name, Level.SCALAR if is_number else None, annotation.optional, annotation.choices)
    yield from (Argument(name, Level.ELEMENT, differentiable=False) for name in keys.draws)


def _plan(entry: OperationEntry, keys: FormulaKeys, taken: set[str]) -> FormulaPlan:
    names = entry.signature.names
    mode = next((name for name in _MODES if name in names), "")
    arguments = tuple(_arguments(entry, keys))
    definition = Definition(
        keys.formula.tree.body, arguments, keys.output_names, keys.updates, mode == "reduction"
    )
    graph = Graph()
    tree = specialize(definition, graph)
    whole = (
        next(parameter.name for parameter in entry.signature if _is_tensor(parameter)) if keys.halves else ""
    )
    trailing = [name for name in (mode, "dim") if name in names]
    plans: list[VariantPlan] = []
    for variant, tests in variants(tree):
        if any(plan.variant == variant for plan in plans):
            continue
        _check(variant, keys, mode, "dim" in names)
        name = variant_name(entry.name, tests, taken)
        forward, backward = _launches(name, variant, definition, graph)
        shapes = {tensor: rule for tensor, rule in keys.shapes.items() if tensor in variant.tensors}
        mean_over = keys.mean_over if keys.mean_over in variant.tensors else ""
        given = [whole] if whole else [tensor for tensor in variant.tensors if tensor not in keys.draws]
        draws = len(variant.tensors.keys() & keys.draws)
        passed = (*given, *variant.scalars, *trailing)
        plans.append(
            VariantPlan(
                name,
                forward,
                backward,
                variant,
                shapes,
                mean_over,
                draws,
                passed,
                _composed(name, variant, definition),
            )
        )

    has_legacy_flags = {*_LEGACY, "reduction"} <= set(names)
    return FormulaPlan(
        entry.name,
        mode,
        "dim" in names,
        has_legacy_flags,
        keys.max_ndim,
        whole,
        tuple(plans),
        choices(tree, lambda variant: next(plan for plan in plans if plan.variant == variant)),
    )


def _check(variant: Variant, keys: FormulaKeys, mode: str, has_dim: bool) -> None:
    per_row = [node.level is Level.ROW for node in variant.outputs.values()]
    if mode == "inplace" and variant.has_rows:
        raise FormulaError("only an element-wise formula can work in place")
    if mode == "keepdim" and not all(per_row):
        raise FormulaError("keepdim needs an output with one value a row")
    if mode == "reduction" and variant.has_rows and not all(per_row):
        raise FormulaError("a loss over rows must have one value a row")
    if keys.halves and (
        variant.has_rows or not list(variant.tensors) == list(variant.gradients) == [*keys.halves]
    ):
        raise FormulaError("a formula over halves must be element-wise, and depend on both")
    if has_dim and not (variant.has_rows or keys.halves):
        raise FormulaError("dim needs a reduction or halves")
    arrays = max(len(variant.tensors), len(variant.saved) + len(variant.gradients)) + len(variant.outputs)
    if arrays > _MAX_ARRAYS or len(variant.scalars) > _MAX_SCALARS:
        raise FormulaError(f"a kernel takes at most {_MAX_ARRAYS} arrays and {_MAX_SCALARS} numbers")


def _composed(name: str, variant: Variant, definition: Definition) -> Composed | None:
    upstream = map(definition.upstream_name, variant.outputs)
    parameters = [*variant.saved, *upstream, *variant.scalars, *["width"] * variant.has_rows]
    return compose(name, parameters, list(variant.gradients.values())) if variant.gradients else None


def _launches(
    name: str, variant: Variant, definition: Definition, graph: Graph
) -> tuple[Launch, Launch | None]:
    levels = {**variant.tensors, **{key: output_level(node) for key, node in variant.outputs.items()}}

    def role(access: str, key: str) -> str:
        return access.upper() if levels[key] is Level.ROW else access

    roles = [role("u" if key in variant.updates else "r", key) for key in variant.tensors]
    roles += [role("w", key) for key in variant.outputs]
    forward = Launch(forward_kernel(f"{name}_forward", variant, definition, graph.names), "".join(roles))
    if not variant.gradients:
        return forward, None
    roles = [role("r", key) for key in (*variant.saved, *variant.outputs)]
    roles += [role("w", key) for key in variant.gradients]
    return forward, Launch(
        backward_kernel(f"{name}_backward", variant, definition, graph.names), "".join(roles)
    )
