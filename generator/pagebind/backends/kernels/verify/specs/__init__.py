"""`verify --against specs`: checks an imported package against its pages, by calling all that they declare.

It shares no plan with the binder. What it does not find in the package, it must find in `REPORT.md`.
"""

from __future__ import annotations

import importlib
import inspect
import warnings
from collections.abc import Container, Iterable
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from pagebind.backends.kernels.verify.specs.fields import check_alternatives, check_field
from pagebind.backends.kernels.verify.specs.findings import DifferenceError, Findings, expect, left_out
from pagebind.backends.kernels.verify.specs.members import Calls
from pagebind.backends.kernels.verify.specs.samples import NoSampleError, Samples
from pagebind.backends.torch_api.binding import Binding
from pagebind.backends.torch_api.entries import cpp_names
from pagebind.backends.torch_api.pages.users import why_unbound
from pagebind.model.api import Class, Member
from pagebind.model.diagnostics import Diagnostic, Position, raise_if_any, suggestion
from pagebind.semantics.entries import ModuleEntry, OptimizerEntry

__all__ = ["Findings", "verify_specs"]


def verify_specs(package: ModuleType, binding: Binding, only: Iterable[str] = ()) -> Findings:
    run, only = _Run(package, binding), tuple(only)
    pageless = _pageless(binding)
    for name, entry in pageless.items():
        if not only or name in only:
            run.check_entry(entry)
    # Some members write to the file that a sample string names.
    with warnings.catch_warnings(), TemporaryDirectory() as scratch, chdir(scratch):
        warnings.simplefilter("ignore")  # the samples are odd on purpose
        for cls in _selected(binding, only, pageless):
            run.check_class(cls)
    return run.findings


def _pageless(binding: Binding) -> dict[str, ModuleEntry | OptimizerEntry]:
    entries: dict[str, ModuleEntry | OptimizerEntry] = {
        **binding.selected.modules,
        **binding.selected.optimizers,
    }
    return {
        name: entry for name, entry in entries.items() if not any(map(binding.api.by_cpp, cpp_names(entry)))
    }


def _selected(binding: Binding, only: tuple[str, ...], pageless: Container[str]) -> list[Class]:
    """The named classes with their bases and options. The `nn` name of a module stands for its page."""
    api = binding.api
    if not only:
        return list(api)
    named = {name: api.get(name) or binding.pages.get(name) for name in only}
    known = [cls.identifier for cls in api]
    raise_if_any(
        Diagnostic(Position("--only"), f"the package has no class {name}{suggestion(name, known)}")
        for name, cls in named.items()
        if cls is None and name not in pageless
    )
    keys = {
        link.key for cls in named.values() if cls for link in (*api.lineage(cls), api.options_of(cls) or cls)
    }
    return [cls for cls in api if cls.key in keys]


class _Run:
    def __init__(self, package: ModuleType, binding: Binding) -> None:
        self.binding = binding
        self.findings = Findings()
        self.derived = frozenset(
            name for module in binding.selected.modules.values() for name in module.pages.fields
        )
        self.left_out = left_out(Path(package.__path__[0]))
        self.samples = Samples(package, binding.api, self.left_out)

    def _count(self, cls: Class, column: str) -> None:
        self.findings.counts[cls.kind, column] += 1

    def check_entry(self, entry: ModuleEntry | OptimizerEntry) -> None:
        """With no page, all that is declared is its signature."""
        is_module = isinstance(entry, ModuleEntry)
        home = "nn" if is_module else "optim"
        with self.findings.checking(f"{home}.{entry.name}"):
            python: Any = getattr(importlib.import_module(f"{self.binding.package}.{home}"), entry.name, None)
            expect(python, "it is not in the package")
            if not (isinstance(entry, ModuleEntry) and entry.provided):
                wanted = entry.signature.names if is_module else ("params", *entry.signature.names)
                found = tuple(inspect.signature(python.__init__).parameters)[1:]
                expect(found == wanted, f"it takes ({', '.join(found)}), not ({', '.join(wanted)})")
            self.findings.counts["without a page", "classes"] += 1

    def check_class(self, cls: Class) -> None:
        with self.findings.checking(cls.identifier):
            if cls.identifier in self.left_out:
                expect(not self._could_be_bound(cls), "it has semantics, but is left out")
                self._count(cls, "left out")
                return
            python = self.samples.python_class(cls)
            expect(python, "it is neither in the package nor in REPORT.md")
            self._count(cls, "classes")
            self._check_bases(cls, python)
            if cls.kind != "iterator":  # its vector's begin() and end() are the only way to one
                self._check_members(cls, python)

    def _could_be_bound(self, cls: Class) -> bool:
        """An extra module is read with any pages, which may lack its options class or a type in that."""
        api = self.binding.api
        stored = (api.get(field.value.cls) for field in api.fields(cls) if field.name == "options")
        known = all(page and all(field.value.form != "opaque" for field in page.fields) for page in stored)
        modules = (
            self.binding.semantics.modules[name] for name, page in self.binding.pages.items() if page is cls
        )
        return known and any(not why_unbound(module, cls, api) for module in modules)

    def _check_bases(self, cls: Class, python: Any) -> None:
        expect(issubclass(python, self.samples.package.Pointer), "it is not a Pointer")
        for base in self.binding.api.lineage(cls)[1:]:
            parent = self.samples.python_class(base)
            expect(parent and issubclass(python, parent), f"it does not derive from {base.name}")
        for inherited in cls.declaration.inherited:
            for name in inherited.names if inherited.kind == "method" and inherited.base != "Object" else ():
                listed = {name, f"{cls.identifier}.{name}", f"{inherited.base}.{name}"} & self.left_out
                expect(hasattr(python, name) or listed, f"it does not inherit {name}")

    def _check_members(self, cls: Class, python: Any) -> None:
        calls = Calls(self.samples, cls, python, self.derived)
        for member in cls.constructors:
            self._call(cls, member, partial(calls.constructor, member))
        if cls.kind == "variant":
            check_alternatives(cls, python, self.samples)
        references = {field.name: field for field in cls.fields if cls.kind == "options"}
        for member in cls.methods:
            if field := references.get(member.name):
                self._call(cls, member, partial(check_field, cls, field, self.samples, self.binding))
            elif cls.kind == "variant" and member.role == "get_item":
                self._count(cls, "members called")
            else:
                self._call(cls, member, partial(calls.method, member))

    def _call(self, cls: Class, member: Member, check: partial[Any]) -> None:
        subject = f"{cls.identifier}.{member.signature}"
        if {subject, f"{cls.identifier}.{member.name}"} & self.left_out:
            self._count(cls, "left out")
            return
        with self.findings.checking(subject):
            try:
                refused = check() is False
            except NoSampleError as lacking:
                if str(lacking) in self.binding.api and not (
                    member.generic and str(lacking) in self.left_out
                ):
                    raise DifferenceError(
                        f"the package has no {lacking}, and REPORT.md does not say so"
                    ) from None
                self._count(cls, "left out")
                return
            self._count(cls, "refused the samples" if refused else "members called")
            if refused:
                self.findings.refused.append(subject)
