"""Plans an element-wise entry: for each variant its kernels on floats and on integers, and a kernel for each gradient."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pagebind.backends.torch_api.formula_faults import placing_faults
from pagebind.backends.torch_api.table.entries import ElementwiseKeys, TensorEntry, flat
from pagebind.formula.choosing import Choice, choices, variant_name
from pagebind.formula.compose import Composed, compose
from pagebind.formula.graph import Graph, Level, Node, inputs_of, walk
from pagebind.formula.lower import Kernel, elementwise_kernel
from pagebind.formula.parse import Argument, FormulaError, Reader
from pagebind.formula.specialize import Definition, Variant, branches, variant_of, variants
from pagebind.model.diagnostics import suggestion

_KINDS = ("integral", "complex")
"""What a formula may ask of the dtype that it computes in."""
_BITWISE = {"input", "bit_and", "bit_or", "bit_xor"}
_MODULAR = _BITWISE | {"constant", "add", "subtract", "multiply", "negate", "fma", "shift_left"}
_MODULAR |= {"where", "keep", "equal", "not_equal", "and", "or", "not"}
_MOST_ARGUMENTS = 13  # PB_MAX_OPERANDS, less a gradient's three more arrays


@dataclass(frozen=True)
class _Path:
    """One outcome of the formula's tests, for each kind of dtype that it takes."""

    rule: str
    operands: tuple[str, ...]
    real: Variant | None
    whole: Variant | None
    complex: Variant | None


@dataclass(frozen=True)
class VariantPlan:
    name: str
    arguments: tuple[str, ...]
    """The operands, and then the scalars."""
    roles: str
    rule: str
    kernels: Mapping[str, Kernel]
    """By the end of their names."""
    gradients: Mapping[int, tuple[int, ...] | None] | None
    checks: tuple[str, ...]
    is_modular: bool
    is_bitwise: bool
    composed: tuple[Composed, ...]


@dataclass(frozen=True)
class ElementwisePlan:
    keys: ElementwiseKeys
    variants: tuple[VariantPlan, ...]
    choice: Choice[VariantPlan] | VariantPlan


def plan_elementwise(entry: TensorEntry, keys: ElementwiseKeys, taken: set[str]) -> ElementwisePlan:
    with placing_faults(entry.name, keys.formula):
        return _plan(entry, keys, taken)


def _arguments(entry: TensorEntry, keys: ElementwiseKeys) -> Iterator[Argument]:
    for parameter in entry.signature:
        name, annotation = parameter.name, parameter.annotation
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or name in (
            *_KINDS,
            "width",
            "output",
            "out",
            "grad",
            "result",
        ):
            raise FormulaError(f"{name!r} cannot be the name of an argument")
        assert annotation is not None
        if annotation.is_tensor:
            yield Argument(
                name,
                Level.ELEMENT,
                annotation.optional,
                differentiable=keys.operands.get(name) != "mask",
                may_be_number=True,
            )
        else:
            is_number = set(annotation.alternatives) <= {"float", "int", "bool", "None"}
            yield Argument(name, Level.SCALAR if is_number else None, annotation.optional, annotation.choices)


def _plan(entry: TensorEntry, keys: ElementwiseKeys, taken: set[str]) -> ElementwisePlan:
    arguments = tuple(_arguments(entry, keys))
    tensors = [argument.name for argument in arguments if argument.level]
    if (
        not tensors
        or tensors[0] != arguments[0].name
        or arguments[0].optional
        or len(arguments) > _MOST_ARGUMENTS
    ):
        raise FormulaError(f"the first argument must be a Tensor, and there may be at most {_MOST_ARGUMENTS}")
    for name in keys.operands.keys() - {*tensors}:
        raise FormulaError(
            f"operands names {name!r}, which is no Tensor of the signature{suggestion(name, tensors)}"
        )
    definition = Definition(keys.formula.tree.body, (*arguments, *(Argument(name, None) for name in _KINDS)))
    graph = Graph()

    def follow(assumed: dict[str, bool]) -> _Path:
        def variant(kind: str) -> Variant:
            found = variant_of(definition, Reader(graph, assumed | {name: name == kind for name in _KINDS}))
            if found.has_rows:
                raise FormulaError("a formula of the table is element-wise, so it cannot reduce")
            return found

        real = variant("") if keys.dtype != "integer" else None
        rule = "float" if assumed.get(keys.float_if) else keys.dtype
        whole, complex = (
            variant("integral") if rule != "float" else None,
            variant("complex") if keys.takes_complex else None,
        )
        given = [
            item.name
            for item in arguments
            if item.level and not (item.optional and assumed.get(f"{item.name} is None", True))
        ]
        return _Path(rule, tuple(given), real, whole, complex)

    tree = branches(definition, follow)
    plans: list[tuple[_Path, VariantPlan]] = []
    for path, tests in variants(tree):
        if all(path != other for other, _ in plans):
            plans.append(
                (
                    path,
                    _variant_plan(
                        variant_name(f"tensor_{flat(entry.name)}", tests, taken), path, arguments, keys, graph
                    ),
                )
            )
    choice = choices(tree, lambda path: next(plan for other, plan in plans if other == path), tensors)
    return ElementwisePlan(keys, tuple(plan for _, plan in plans), choice)


def _variant_plan(
    name: str, path: _Path, arguments: tuple[Argument, ...], keys: ElementwiseKeys, graph: Graph
) -> VariantPlan:
    forms = [variant for variant in (path.real, path.whole, path.complex) if variant]
    scalars = tuple(item.name for item in arguments if any(item.name in variant.scalars for variant in forms))
    kernels, composed = {}, []
    messages: tuple[str, ...] = ()
    for end, variant in (("", path.real), ("_whole", path.whole)):
        if variant:
            if messages and variant.checks and messages != tuple(check.message for check in variant.checks):
                raise FormulaError("floats and integers cannot each have an `assert` of their own")
            messages = tuple(check.message for check in variant.checks) or messages
            conditions = [check.condition for check in variant.checks]
            kernels[end] = elementwise_kernel(
                name + end,
                path.operands,
                scalars,
                variant.outputs["output"],
                graph.names,
                conditions,
                bool(end),
            )
    if path.complex:
        composed.append(
            compose(f"{name}_complex", (*path.operands, *scalars), path.complex.outputs["output"])
        )
    gradients: dict[int, tuple[int, ...] | None] = {}
    for place, slope in _slopes(path):
        if slope.op == "input" and slope.name == "grad":
            gradients[place] = None
            continue
        read = [each for each in (*path.operands, "output") if each in inputs_of([slope])]
        gradients[place] = tuple(map((*path.operands, "output").index, read))
        kernels[f"_grad{place}"] = elementwise_kernel(
            f"{name}_grad{place}", [*read, "grad"], scalars, slope, graph.names
        )
        composed.append(compose(f"{name}_grad{place}", (*read, "grad", *scalars), slope))
    roles = [keys.operands.get(operand, "operand")[0] for operand in path.operands]
    roles += [
        "i" if path.whole and path.rule != "bool" and scalar in path.whole.scalars else "s"
        for scalar in scalars
    ]
    used = {node.op for node in walk(path.whole.outputs.values())} if path.whole else set()
    is_modular = path.whole is not None and used <= _MODULAR
    is_bitwise = path.rule == "integer" and used <= _BITWISE and not (scalars or messages)
    is_differentiable = path.rule in ("common", "float")
    return VariantPlan(
        name,
        (*path.operands, *scalars),
        "".join(roles),
        path.rule,
        kernels,
        gradients if is_differentiable else None,
        messages,
        is_modular,
        is_bitwise,
        tuple(composed),
    )


def _slopes(path: _Path) -> Iterator[tuple[int, Node]]:
    if path.real and path.rule != "bool":
        yield from ((path.operands.index(name), slope) for name, slope in path.real.gradients.items())
