"""Which classes of the API are in the package, under which names, and why the others are not."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from pagebind.backends.torch_api.binding import Binding
from pagebind.backends.torch_api.entries import PagedEntry, cpp_names
from pagebind.backends.torch_api.functions import Respelling
from pagebind.backends.torch_api.pages.names import class_name
from pagebind.backends.torch_api.pages.plans import ClassPlan
from pagebind.backends.torch_api.runtime_source import Members, members_of
from pagebind.backends.torch_api.selection import children_of
from pagebind.model.api import Api, Class, Kind
from pagebind.model.diagnostics import Diagnostic, Position
from pagebind.model.plan import Import
from pagebind.semantics.entries import ClassEntry

E = TypeVar("E", bound=PagedEntry)


def by_cpp_name(entries: Iterable[E], api: Api) -> dict[str, E]:
    return {api.normalise(name): entry for entry in entries for name in cpp_names(entry)}


def _options_taken(page: Class, api: Api) -> set[str | None]:
    constructors = (member for cls in api.lineage(page) for member in cls.constructors)
    return {member.params[0].value.cls for member in constructors if member.role == "options"}


class LeftOutError(Exception):
    """A class or a member cannot be in the package. The text says why, for the report."""


Planner = Callable[[Class, "Catalog"], None]
"""Adds a class to the catalog, or raises LeftOutError."""


@dataclass
class Catalog:
    """Classes are planned when first needed, so `plans` lists each after those that it names."""

    binding: Binding
    planners: Mapping[Kind, Planner]
    respelling: Respelling = field(default_factory=Respelling)
    plans: dict[str, ClassPlan] = field(default_factory=dict)
    provided: dict[str, Import] = field(default_factory=dict)
    """The classes that are the runtime's own."""
    imports: list[Import] = field(default_factory=list)
    bases: dict[str, Members] = field(default_factory=dict)
    """The members of the runtime class that each class is, or directly derives from."""
    left_out: dict[str, str] = field(default_factory=dict)
    members_left_out: dict[tuple[str, str], str] = field(default_factory=dict)
    """Reasons, by class key and by a member's name or signature."""
    notes: list[tuple[str, str]] = field(default_factory=list)
    _pending: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.entries = by_cpp_name(self.binding.semantics.classes.values(), self.binding.api)
        self.options_entries = by_cpp_name(self.binding.semantics.options.values(), self.binding.api)
        api = self.binding.api
        self.heirs: dict[str, list[Class]] = defaultdict(list)
        """The concrete modules that derive from each class."""
        for module in api.of_kind("module"):
            for base in module.bases:
                self.heirs[base].append(module)
        self.options_taken = {name: _options_taken(page, api) for name, page in self.binding.pages.items()}
        """For each module's entry, the options classes that it and its bases are built from."""

    @cached_property
    def children(self) -> set[str]:
        """The entries of the modules that others build."""
        modules = (self.binding.semantics.modules[name] for name in self.binding.pages)
        return {name for module in modules for name in children_of(module, self.binding.semantics)}

    def has(self, key: str) -> bool:
        return key in self.plans or key in self.provided

    def need(self, cls: Class) -> str:
        """The Python name of `cls`, which is in the package from now on."""
        if cls.key in self._pending:
            raise LeftOutError(f"{cls.name} contains itself")
        if not self.has(cls.key) and cls.key not in self.left_out:
            self._pending.add(cls.key)
            try:
                self._plan(cls)
            except LeftOutError as reason:
                self.left_out[cls.key] = str(reason)
            finally:
                self._pending.discard(cls.key)
        if not self.has(cls.key):
            raise LeftOutError(f"it needs {cls.name}, which is left out")
        self.left_out.pop(cls.key, None)
        return self.name(cls)

    def _plan(self, cls: Class) -> None:
        entry = self.entries.get(cls.cpp_name)
        if entry and entry.omitted:
            raise LeftOutError(entry.omitted)
        kind: Kind = "other" if entry and entry.runtime and cls.kind != "options" else cls.kind
        self.planners.get(kind, self.planners["other"])(cls, self)

    def name(self, cls: Class) -> str:
        return class_name(cls.identifier)

    def add(self, cls: Class, plan: ClassPlan, base: Members | None = None) -> None:
        self.plans[cls.key] = plan
        self.left_out.pop(cls.key, None)
        if base:
            self.bases[cls.key] = base

    def parent(self, cls: Class) -> str | None:
        """The name of the nearest base that has a page."""
        return self.need(self.binding.api[cls.bases[0]]) if cls.bases else None

    def runtime_class(self, entry: ClassEntry) -> tuple[Import, Members]:
        module, _, name = entry.runtime.rpartition(".")
        if (found := members_of(module, name)) is None:
            self.fault(
                entry.position, f"runtime must name a class in pagebind_runtime, not {entry.runtime!r}"
            )
            raise LeftOutError("its entry is at fault")
        return Import(module, name), found

    def doc(self, cls: Class, own: str) -> str:
        return (self.binding.page_docs and cls.declaration.description.strip()) or own

    def member_doc(self, cls: Class, name: str, own: str = "") -> str:
        if not self.binding.page_docs:
            return own
        members = (member for member in self.binding.api.methods(cls) if member.name == name)
        return next(filter(None, (member.declaration.description.strip() for member in members)), own)

    def fault(self, position: Position, message: str) -> None:
        self.respelling.faults.append(Diagnostic(position, message))
