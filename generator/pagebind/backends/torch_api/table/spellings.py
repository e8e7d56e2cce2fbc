"""Every name that an entry gives: functions, methods, in-place forms and operators."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from pagebind.backends.torch_api.entries import TorchSemantics
from pagebind.backends.torch_api.table.entries import Form, TensorEntry, flat
from pagebind.backends.torch_api.table.overloads import out_of_order
from pagebind.backends.torch_api.table.pages import TensorPages
from pagebind.backends.torch_api.table.signatures import Described, Overload, Parameter, described
from pagebind.model.diagnostics import Diagnostic, InputError, raise_if_any

Role = Literal["plain", "in_place", "copy"]

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_UNARY_OR_INDEXING = ("abs", "getitem", "invert", "neg", "pos", "setitem")


@dataclass(frozen=True)
class Function:
    """One operation of a generated module. The plain one of an entry's own name computes; the others derive from it."""

    name: str
    """Dotted, as users spell it."""
    entry: TensorEntry
    role: Role
    described: Described
    is_public: bool
    takes_out: bool
    overloads: tuple[str, ...]
    same_as: str = ""
    """For an alias, the function that it is."""

    @property
    def identifier(self) -> str:
        return flat(self.name)

    @property
    def signatures(self) -> tuple[Overload, ...]:
        overloads = self.described.overloads
        if self.role == "in_place":
            return tuple(
                replace(each.with_first(each.parameters[0].name, "Tensor"), returns="Tensor")
                for each in overloads[:1]
            )
        return tuple(each.with_out() if self.takes_out else each for each in overloads)


@dataclass(frozen=True)
class Member:
    """A method, a property or an operator of Tensor."""

    name: str
    function: Function
    kind: Literal["method", "property", "operator", "reflected"] = "method"
    own: Described | None = None
    """Of the entry's `method`."""

    @property
    def signatures(self) -> tuple[Overload, ...]:
        if self.kind in ("operator", "reflected"):
            return (Overload((Parameter("self", ""), Parameter("other", "Any")), "Tensor"),)
        overloads = self.own.overloads if self.own else replace(self.function, takes_out=False).signatures
        is_in_place = self.function.role == "in_place" or self.name.endswith("_") != self.name.endswith("__")
        return tuple(
            replace(each.with_first("self", ""), returns="Self" if is_in_place else each.returns)
            for each in overloads
        )


@dataclass(frozen=True)
class Table:
    semantics: TorchSemantics
    pages: TensorPages

    @cached_property
    def functions(self) -> Mapping[str, Function]:
        return self._spellings[0]

    @cached_property
    def members(self) -> Mapping[str, Member]:
        return self._spellings[1]

    @cached_property
    def _spellings(self) -> tuple[dict[str, Function], dict[str, Member]]:
        functions: dict[str, Function] = {}
        members: dict[str, Member] = {}
        faults = []
        for entry in self.semantics.table.values():
            try:
                for item in self._of_entry(entry):
                    first = (
                        functions.setdefault(item.name, item)
                        if isinstance(item, Function)
                        else members.setdefault(item.name, item)
                    )
                    if first is not item:
                        owner = first.entry if isinstance(first, Function) else first.function.entry
                        faults.append(
                            Diagnostic(
                                entry.position,
                                f"{item.name} is already a spelling of the entry at {owner.position}",
                            )
                        )
            except InputError as error:
                faults += error.diagnostics
        raise_if_any(faults)
        return functions, members

    def forms(self, entry: TensorEntry, name: str) -> frozenset[Form]:
        """Of the entry's own name or of an alias."""
        if entry.private or (entry.forms is not None and name == entry.name):
            return frozenset(entry.forms or ())
        own, methods, functions = flat(name), self.pages.methods, self.pages.functions
        on_pages: dict[Form, bool] = {
            "function": own in functions,
            "method": own in methods,
            "in_place": f"{own}_" in methods,
            "in_place_function": f"{own}_" in functions,
            "out": f"{own}_out" in functions,
            "copy": f"{own}_copy" in functions and entry.kind == "view",
        }
        if any(on_pages.values()):
            return frozenset(form for form, exists in on_pages.items() if exists)
        if "." in name:
            return frozenset({"function", "out"})
        if name != entry.name:
            return self.forms(entry, entry.name) & {"function", "method", "out"} or frozenset({"function"})
        return frozenset({"function", "method", "out", *(("in_place",) if entry.elementwise else ())})

    def _of_entry(self, entry: TensorEntry) -> Iterator[Function | Member]:
        description = described(entry)
        own = described(entry, entry.method) if entry.method else None
        every = {name: self.forms(entry, name) for name in (entry.name, *entry.aliases)}
        takes_out = any("out" in forms for forms in every.values())
        needs_in_place = any(forms & {"in_place", "in_place_function"} for forms in every.values()) or bool(
            entry.elementwise and {*entry.operators} - {*_COMPARISONS, *_UNARY_OR_INDEXING}
        )

        def function(name: str, role: Role, is_public: bool) -> Function:
            suffix = {"plain": "", "in_place": "_", "copy": "_copy"}[role]
            overloads = out_of_order(
                self.pages.methods.get(entry.name + suffix, ()), (own or description).actual
            )
            same_as = flat(entry.name) + suffix if name != entry.name else ""
            return Function(
                name + suffix,
                entry,
                role,
                description,
                is_public,
                takes_out and role != "in_place",
                overloads,
                same_as,
            )

        for name, forms in every.items():
            plain, in_place = (
                function(name, "plain", "function" in forms),
                function(name, "in_place", "in_place_function" in forms),
            )
            yield plain
            if forms & {"in_place", "in_place_function"} or (needs_in_place and name == entry.name):
                yield in_place
            if "copy" in forms and name == entry.name:
                yield (copy := function(name, "copy", True))
                if copy.name in self.pages.methods:
                    yield Member(copy.name, copy)
            if forms & {"method", "property"}:
                yield Member(name, plain, "property" if "property" in forms else "method", own)
            if "in_place" in forms:
                yield Member(in_place.name, in_place, own=own)
        plain = function(entry.name, "plain", False)
        for name in entry.operators:
            yield Member(f"__{name}__", plain, "method" if name in _UNARY_OR_INDEXING else "operator")
            if name not in (*_COMPARISONS, *_UNARY_OR_INDEXING):
                yield Member(f"__r{name}__", plain, "reflected")
                if needs_in_place:
                    yield Member(f"__i{name}__", function(entry.name, "in_place", False), "operator")
