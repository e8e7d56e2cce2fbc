"""What the pages of `Tensor` and `torch` have and the table does not, with the reasons."""

from __future__ import annotations

import fnmatch
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass

from pagebind.backends.torch_api.runtime_source import members_of, public_names
from pagebind.backends.torch_api.table.overloads import is_bound, lacking_type
from pagebind.backends.torch_api.table.spellings import Table

_UNBOUND = "no entry binds it"
_PROPERTY = "it is a property, as in PyTorch: leave out the parentheses"


@dataclass(frozen=True)
class TableReport:
    """Each reason with the names or overloads that it keeps out."""

    members: Mapping[str, list[str]]
    functions: Mapping[str, list[str]]


def _own_members() -> frozenset[str]:
    tensor, members = (
        members_of(f"pagebind_runtime.tensor.{home}", name)
        for home, name in (("core", "Tensor"), ("members", "Members"))
    )
    assert tensor is not None and members is not None
    return tensor | members


def lacking_members(table: Table) -> list[str]:
    """The public methods of the pages that Tensor does not have."""
    return sorted(
        name for name in table.pages.methods.keys() - table.members.keys() - _own_members() if name[0] != "_"
    )


def _by_reason(names: Iterable[str], table: Table, cpp_name: str) -> dict[str, list[str]]:
    entry = table.semantics.classes.get(cpp_name)
    patterns = {
        reason: re.compile("|".join(map(fnmatch.translate, listed)))
        for reason, listed in (entry.left_out if entry else {}).items()
    }
    grouped = defaultdict(list)
    for name in sorted(names):
        grouped[
            next((reason for reason, pattern in patterns.items() if pattern.match(name)), _UNBOUND)
        ].append(name)
    return grouped


def plan_table_report(table: Table, operations: Container[str]) -> TableReport:
    """`operations` are those of `nn.functional`, which the pages' face has as free functions."""
    methods = table.pages.methods
    members = defaultdict(
        list, _by_reason(methods.keys() - table.members.keys() - _own_members(), table, "torch::Tensor")
    )
    entry = table.semantics.classes.get("torch::Tensor")
    members[_PROPERTY] = sorted({*(entry.left_out.get(_PROPERTY, ()) if entry else ())} & methods.keys())
    for name, member in table.members.items():
        for method in methods.get(name, ()):
            if member.kind == "property":
                members[_PROPERTY].append(name)
            elif reason := lacking_type(method):
                members[reason].append(method.signature)
            elif not is_bound(method, (member.own or member.function.described).actual):
                members["PyTorch's method has no such argument"].append(method.signature)
    offered = {function.identifier for function in table.functions.values() if function.is_public}
    offered |= {
        name
        for module in ("namespace", "pages.public")
        for name in public_names(f"pagebind_runtime.torch.{module}")
    }
    lacking = {name for name in table.pages.functions - offered if name not in operations}
    functions = _by_reason(lacking, table, "torch")
    return TableReport(
        *(
            {reason: sorted({*names}) for reason, names in sorted(each.items()) if names}
            for each in (members, functions)
        )
    )
