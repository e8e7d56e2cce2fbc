"""Plans REPORT.md, which accounts for every class and member of the pages."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from pagebind.backends.torch_api.binding import Binding
from pagebind.backends.torch_api.entries import cpp_names
from pagebind.backends.torch_api.pages.catalog import Catalog, LeftOutError
from pagebind.backends.torch_api.pages.names import field_name
from pagebind.backends.torch_api.pages.types import type_of
from pagebind.backends.torch_api.runtime_source import javacpp
from pagebind.backends.torch_api.table.report import TableReport, plan_table_report
from pagebind.model.api import Class, Member

_POINTER = "Pointer"
_NO_SEMANTICS = "it has no semantics"

_NEEDS = re.compile(r"^it needs \S+, which is left out$")

Row = tuple[str, str]


@dataclass(frozen=True)
class Report:
    counts: list[tuple[str, int, int, int]]
    """For each kind of class: how many are generated, the runtime's, and left out."""
    provided: list[str]
    pointer_members: list[str]
    pointer_left_out: list[Row]
    modules_left_out: list[Row]
    members_left_out: list[Row]
    classes_left_out: dict[str, list[str]]
    without_page: list[str]
    """What only PyTorch's face has, as it is spelled there."""
    entries_without_page: list[str]
    notes: list[Row]
    table: TableReport


def plan_report(catalog: Catalog) -> Report:
    api = catalog.binding.api
    kinds = Counter(
        (cls.kind, 0 if cls.key in catalog.plans else 1 if cls.key in catalog.provided else 2) for cls in api
    )
    absent = [cls for cls in api if not catalog.has(cls.key)]
    by_reason = defaultdict(list)
    for cls in absent:
        if cls.kind != "module":
            by_reason[_NEEDS.sub("it needs a class that is left out", catalog.left_out[cls.key])].append(
                cls.identifier
            )
    inherited = {name for cls in api for name in cls.declaration.inherited_names(_POINTER)}
    reasons = _reasons(_POINTER, catalog)
    own = {name for name in javacpp("Pointer") if not name.startswith("_")}
    return Report(
        counts=[
            (kind, kinds[kind, 0], kinds[kind, 1], kinds[kind, 2]) for kind in sorted({k for k, _ in kinds})
        ],
        provided=[cls.identifier for cls in api if cls.key in catalog.provided],
        pointer_members=sorted(own),
        pointer_left_out=[
            (name, reasons.get(name, _NO_SEMANTICS)) for name in sorted({*inherited, *reasons} - own)
        ],
        modules_left_out=[
            (cls.identifier, catalog.left_out[cls.key]) for cls in absent if cls.kind == "module"
        ],
        members_left_out=sorted(
            {row for cls in api if catalog.has(cls.key) for row in _members(cls, catalog)}
        ),
        classes_left_out=dict(sorted(by_reason.items())),
        without_page=sorted(_only_in_nn(catalog.binding)),
        entries_without_page=sorted(_without_page(catalog)),
        notes=sorted(set(catalog.notes)),
        table=plan_table_report(catalog.binding.table, catalog.binding.selected.operations),
    )


def _reasons(cpp_name: str, catalog: Catalog) -> dict[str, str]:
    entry = catalog.entries.get(cpp_name)
    return {name: reason for reason, names in (entry.left_out.items() if entry else ()) for name in names}


def _has(cls: Class, name: str, catalog: Catalog) -> bool:
    for link in catalog.binding.api.lineage(cls):
        plan, base = catalog.plans.get(link.key), catalog.bases.get(link.key, javacpp("Pointer"))
        if name in base or (plan and {name, field_name(name)} & plan.member_names):
            return True
    return False


def _unreachable(member: Member, catalog: Catalog) -> str:
    """An overload that takes a class which is left out. Plain values stand for some such classes."""
    for param in member.params if not member.generic else ():
        cls = catalog.binding.api.get(param.value.cls)
        if cls and not catalog.has(cls.key):
            try:
                type_of(param.value, catalog, "operand")
            except LeftOutError:
                return f"it takes a {cls.name}, which is left out"
    return ""


def _members(cls: Class, catalog: Catalog) -> Iterator[Row]:
    reasons, declaration = _reasons(cls.cpp_name, catalog), cls.declaration
    for member in cls.constructors:
        if (
            reason := catalog.members_left_out.get((cls.key, member.signature))
            or reasons.get(member.signature)
            or _unreachable(member, catalog)
        ):
            yield f"{cls.identifier}.{member.signature}", reason
    for member in cls.methods:
        if not _has(cls, member.name, catalog):
            known = catalog.members_left_out.get((cls.key, member.name)) or reasons.get(member.name)
            yield f"{cls.identifier}.{member.name}", known or _NO_SEMANTICS
        elif reason := reasons.get(member.signature) or _unreachable(member, catalog):
            yield f"{cls.identifier}.{member.signature}", reason
    for field in declaration.fields:
        yield f"{cls.identifier}.{field.name}", "it is a Java field, with no C++ member behind it"
    for base in declaration.inherited:  # from a base that has no page here
        if (
            base.kind == "method"
            and base.base not in (_POINTER, "Object")
            and base.base not in catalog.binding.api
        ):
            lacking = (name for name in base.names if not _has(cls, name, catalog))
            yield from (
                (f"{cls.identifier}.{name}", f"its class {base.base} has no page") for name in lacking
            )


def _only_in_nn(binding: Binding) -> Iterator[str]:
    for home, entries in (("nn", binding.selected.modules), ("optim", binding.selected.optimizers)):
        for entry in entries.values():
            if not any(binding.api.by_cpp(name) for name in cpp_names(entry)):
                yield f"{home}.{entry.name}"


def _without_page(catalog: Catalog) -> Iterator[str]:
    api, semantics = catalog.binding.api, catalog.binding.semantics
    unselected = {
        name: module
        for name, module in semantics.modules.items()
        if name not in catalog.binding.selected.modules
    }
    for section, entries in (("module", unselected), ("options", semantics.options)):
        for entry in entries.values():
            if not any(api.by_cpp(name) for name in cpp_names(entry)):
                yield f"{section} {entry.name}"
