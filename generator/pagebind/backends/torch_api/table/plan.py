"""Plans `_tensor/`: a module and a stub for each family of the table, and what installs them on Tensor."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from pagebind.backends.torch_api.binding import Binding
from pagebind.backends.torch_api.functions import CheckPlan, Respelling
from pagebind.backends.torch_api.parts import Facade, Part
from pagebind.backends.torch_api.table.entries import NAMESPACES, TensorEntry, flat
from pagebind.backends.torch_api.table.formulas import ElementwisePlan, plan_elementwise
from pagebind.backends.torch_api.table.report import lacking_members
from pagebind.backends.torch_api.table.spellings import Function, Member, Table
from pagebind.backends.torch_api.units import unit_files
from pagebind.model.diagnostics import InputError, raise_if_any
from pagebind.model.literals import quote
from pagebind.model.plan import Import, PlannedFile
from pagebind.semantics.code import Scope

_HELPERS = {name: name for name in ("dtypes", "is_negative_power", "len", "math")}


@dataclass(frozen=True)
class Definition:
    """How a generated module makes one function."""

    function: Function
    traits: str
    """The keywords of `operation`."""
    made_from: str = ""
    """An expression for the function that computes it. Without one the module has a `def`."""
    lines: tuple[str, ...] = ()
    checks: tuple[CheckPlan, ...] = ()
    formula: ElementwisePlan | None = None


def bind_table(binding: Binding) -> Part:
    table, respelling = binding.table, Respelling()
    functions: dict[str, list[Function]] = defaultdict(list)
    members: dict[str, list[Member]] = defaultdict(list)
    for function in table.functions.values():
        functions[function.entry.family].append(function)
    for member in table.members.values():
        members[member.function.entry.family].append(member)
    files = [
        file
        for family, own in functions.items()
        for file in _family(family, own, members[family], table, respelling)
    ]
    raise_if_any(respelling.faults)
    names = {
        "functions": {family: [function.identifier for function in own] for family, own in functions.items()},
        "methods": {family: [member.name for member in own] for family, own in members.items() if own},
        "lacking": lacking_members(table),
    }
    return Part(
        (*files, PlannedFile("_tensor/__init__.py", "torch_api/table/install.py.j2", names)),
        tuple(_facades(table)),
    )


def _facades(table: Table) -> Iterator[Facade]:
    exports: dict[str, dict[str, str]] = defaultdict(dict)
    for function in table.functions.values():
        namespace, _, name = function.name.rpartition(".")
        home = f"._tensor.{function.entry.family}"
        if function.is_public and (not namespace or function.identifier in table.pages.functions):
            exports[""][function.identifier] = home
        if function.is_public and namespace:
            # A namespace within another is a module of that one's folder.
            exports[namespace][name] = f"{'.' * namespace.count('.')}{home}:{function.identifier}"
    yield Facade("", exports=exports[""])
    yield from (Facade(namespace, doc, exports[namespace]) for namespace, doc in NAMESPACES.items())


def imports_of(functions: Iterable[Function], members: Iterable[Member]) -> list[Import]:
    described = [
        *(function.described for function in functions),
        *(member.own for member in members if member.own),
    ]
    return list({item.alias or item.name: item for each in described for item in each.imports}.values())


def _family(
    family: str, functions: list[Function], members: list[Member], table: Table, respelling: Respelling
) -> Iterator[PlannedFile]:
    entries = {function.entry.name: function.entry for function in functions}.values()
    formulas, taken = {}, set[str]()
    for entry in entries:
        try:
            if entry.elementwise:
                formulas[entry.name] = plan_elementwise(entry, entry.elementwise, taken)
        except InputError as error:
            respelling.faults += error.diagnostics
    callables = {
        function.identifier: f"ops.{function.identifier}" for function in table.functions.values()
    } | _HELPERS
    sources = {entry.source[0] for entry in entries if entry.source}
    context = {
        "family": family,
        "unit": f"tensor_{family}",
        "modules": [Import(*module.rsplit(".", 1), _alias(module)) for module in sorted(sources)],  # type: ignore[call-arg]
        "imports": imports_of(functions, members),
        "formulas": formulas,
        "definitions": [
            _definition(function, formulas, callables, respelling)
            for function in functions
            if not function.same_as
        ],
        "aliases": [function for function in functions if function.same_as],
        "members": [(member, _own_function(member)) for member in members],
        "functions": functions,
        "shadowed": {function.identifier for function in functions},
    }
    yield PlannedFile(f"_tensor/{family}.py", "torch_api/table/family.py.j2", context)
    yield PlannedFile(f"_tensor/{family}.pyi", "torch_api/table/family.pyi.j2", context)
    if plans := [variant for formula in formulas.values() for variant in formula.variants]:
        kernels = [kernel for plan in plans for kernel in plan.kernels.values()]
        yield from unit_files(
            f"tensor_{family}", kernels, [function for plan in plans for function in plan.composed]
        )


def _alias(module: str) -> str:
    return "_" + "_".join(module.split(".")[-2:])


def _own_function(member: Member) -> str:
    entry = member.function.entry
    if not (member.own and entry.source):
        return ""
    own = f"{_alias(entry.source[0])}.{entry.method}"
    return f"in_place({own})" if member.function.role == "in_place" else own


def _definition(
    function: Function,
    formulas: Mapping[str, ElementwisePlan],
    callables: dict[str, str],
    respelling: Respelling,
) -> Definition:
    entry, role = function.entry, function.role
    computes = f"{_alias(entry.source[0])}.{entry.source[1]}" if entry.source else ""
    is_written_in_place = computes.endswith("_") and not entry.name.endswith("_")
    kind, effect, widens = entry.kind, entry.effect, entry.widens
    if role == "copy":
        kind, made_from = "composite", f"copy_of({flat(entry.name)})"
    elif role == "in_place" and not entry.elementwise and not is_written_in_place:
        made_from = f"{'reshaping' if kind == 'view' else 'in_place'}({flat(entry.name)})"
        kind, widens = "view" if kind == "view" else "composite", False
    else:
        made_from = f"copying({computes})" if is_written_in_place and role == "plain" else computes
    effect = "writes" if role == "in_place" and kind != "view" else effect
    traits = {
        "effect": effect and quote(effect),
        "widens": widens,
        "takes_out": function.takes_out,
        "overloads": function.overloads,
    }
    spelled = f"{quote(kind)}, __name__, {quote(function.identifier)}" + "".join(
        f", {key}={value}" for key, value in traits.items() if value
    )
    return (
        Definition(function, spelled, made_from)
        if made_from
        else _written(function, entry, spelled, formulas, callables, respelling)
    )


def _written(
    function: Function,
    entry: TensorEntry,
    traits: str,
    formulas: Mapping[str, ElementwisePlan],
    callables: dict[str, str],
    respelling: Respelling,
) -> Definition:
    scope = Scope(functions=callables).with_locals(entry.signature.names)
    lines = respelling.lines(entry.body, scope, returns=True)
    return Definition(
        function, traits, "", lines, respelling.checks(entry.checks, scope), formulas.get(entry.name)
    )
