"""PyTorch's specs for one run: layers of pages and of semantics, narrowed by `--only`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pagebind.backends.torch_api import format1
from pagebind.backends.torch_api.binding import Binding
from pagebind.backends.torch_api.entries import TorchSemantics, page_names
from pagebind.backends.torch_api.pages.users import unbound_modules
from pagebind.backends.torch_api.selection import children_of, module_pages, page_of, select
from pagebind.classify import classify, with_needs
from pagebind.model import declarations as java
from pagebind.model.api import Api
from pagebind.model.diagnostics import Diagnostic, InputError, Position, raise_if_any, suggestion
from pagebind.model.plan import Plan
from pagebind.project.inputs import Inputs
from pagebind.project.locations import PROFILE
from pagebind.read import Pages
from pagebind.semantics.entries import ModuleEntry, OptimizerEntry
from pagebind.semantics.load import load_semantics

_LIBRARY = "pytorch"
_PAGE_SUFFIXES = (".txt", ".html", ".htm", ".jar")


def misfit(inputs: Inputs) -> str | None:
    return (
        None if inputs.library.name == _LIBRARY else "they are not those of the JavaCPP presets for PyTorch"
    )


@dataclass(frozen=True)
class Specs:
    inputs: Inputs
    with_cases: bool = False
    """Only comparing with an oracle needs them."""

    def binding(self, package: str) -> Binding:
        pages = module_pages(self.api, self.semantics)
        return Binding(
            package=package,
            page_docs=self.inputs.page_docs,
            api=self.api,
            semantics=self.semantics,
            selected=select(self.semantics, self.api, self._pageless, self.inputs.only),
            pages=pages,
            only=self.inputs.only,
            library=self._own(""),
        )

    @cached_property
    def semantics(self) -> TorchSemantics:
        own, *overlays = self._semantics_layers
        cases = _files(self._own("cases"), (".toml",)) if self.with_cases else []
        return load_semantics(
            [own + cases, *overlays],
            TorchSemantics,
            upgrades={1: format1.upgrade},
            skipped=() if self.with_cases else ("cases", "calls"),
        )

    @cached_property
    def api(self) -> Api:
        if self.inputs.only:
            return self._with_children(self._named(self.inputs.only))
        given = {cls.qualified_name: cls for layer in self._page_layers for cls in layer.all()}.values()
        return self._with_needs(given) if self._spare_layers else classify(given, self.inputs.library.profile)

    def annotated(self, plan: Plan, binding: Binding) -> Plan:
        """The plan with its sources, and with warnings of what the pages lack."""
        # The extra pages were not asked for, so the report is enough for them.
        extra = self._own("extra")
        lacks = (
            item for item in unbound_modules(binding) if not Path(item.position.file).is_relative_to(extra)
        )
        pages = (file for layer in (*self._spare_layers, *self._page_layers) for file in layer.files)
        semantics = (path for layer in self._semantics_layers for path in layer)
        return replace(
            plan,
            sources=(self._own(PROFILE), *pages, *_files(self._own("tensor"), _PAGE_SUFFIXES), *semantics),
            warnings=(*plan.warnings, *self._borrowing(), *lacks),
        )

    def _borrowing(self) -> Iterator[Diagnostic]:
        spare = {str(file) for layer in self._spare_layers for file in layer.files}
        if names := [cls.name for cls in self.api if cls.position.file in spare and not self._find(cls.key)]:
            message = (
                f"they lack {len(names)} classes that they need, so these come from specs/{_LIBRARY}/pages"
            )
            yield Diagnostic(Position("--pages"), f"{message}: {', '.join(names)}")

    def _own(self, name: str) -> Path:
        return self.inputs.library.path(name)

    @cached_property
    def _semantics_layers(self) -> list[list[Path]]:
        return [_files(folder, (".toml",)) for folder in (self._own("semantics"), *self._overlays)]

    @cached_property
    def _page_layers(self) -> list[Pages]:
        def within(folder: Path) -> Pages | None:
            files = _files(folder, _PAGE_SUFFIXES)
            return Pages(files, keep_going=self.inputs.keep_going) if files else None

        # The extra pages come first: a release that gains one of their classes has the last word on it.
        return list(
            filter(None, [within(self._own("extra")), self.inputs.given, *map(within, self._overlays)])
        )

    @cached_property
    def _spare_layers(self) -> list[Pages]:
        """Where loose pages find what they need. A release, known by its `Module`, is never mixed with another."""
        is_loose = self.inputs.pages and not self._find("Module")
        return [self._own_pages] if is_loose else []

    @cached_property
    def _own_pages(self) -> Pages:
        return Pages([self._own("pages")]) if self.inputs.pages else self.inputs.given

    @cached_property
    def _pageless(self) -> set[str]:
        """The modules and optimizers to emit for PyTorch's face alone.

        One whose page is only missing from `--pages` is not among them: that release does not have it.
        """
        entries: list[ModuleEntry | OptimizerEntry] = [
            *self.semantics.modules.values(),
            *self.semantics.optimizers.values(),
        ]
        paged = {name for layer in (*self._page_layers, self._own_pages) for name in layer.names()}
        return {
            entry.name
            for entry in entries
            if not self.inputs.only or entry.name in self.inputs.only
            if paged.isdisjoint(page_names(entry))
        }

    @cached_property
    def _overlays(self) -> tuple[Path, ...]:
        raise_if_any(
            Diagnostic(Position(str(folder)), "--specs needs a folder that holds pages or .toml files")
            for folder in self.inputs.specs
            if not _files(folder, (".toml", *_PAGE_SUFFIXES))
        )
        return self.inputs.specs

    def _find(self, name: str) -> list[java.Class]:
        return list(
            {cls.qualified_name: cls for layer in self._page_layers for cls in layer.find(name)}.values()
        )

    def _resolve(self, mention: java.Type, user: java.Class) -> java.Class | None:
        layers = (*reversed(self._page_layers), *self._spare_layers)
        return next(filter(None, (layer.resolve(mention, user) for layer in layers)), None)

    def _named(self, names: Iterable[str]) -> list[java.Class]:
        """The pages of these classes. The `nn` name of a module stands for its page too."""
        found = {name: self._find(name) + self._module_pages([name]) for name in names}
        if unknown := [
            name
            for name, classes in found.items()
            if not classes and name not in {*self._pageless, *self.semantics.operations}
        ]:
            known = {name for layer in self._page_layers for name in layer.names()}
            known |= {*self.semantics.modules, *self.semantics.optimizers} - {*unknown}
            messages = (f"no page declares the class {name}{suggestion(name, known)}" for name in unknown)
            raise InputError(*(Diagnostic(Position("--only"), message) for message in messages))
        return [cls for classes in found.values() for cls in classes]

    def _module_pages(self, names: Iterable[str]) -> list[java.Class]:
        modules = (self.semantics.modules[name] for name in names if name in self.semantics.modules)
        return [cls for module in modules for name in page_names(module) for cls in self._find(name)]

    def _with_needs(self, roots: Iterable[java.Class]) -> Api:
        profile = self.inputs.library.profile
        return classify(with_needs(roots, self._resolve, profile), profile)

    def _with_children(self, roots: Sequence[java.Class]) -> Api:
        """The roots and all that they need, which includes the modules that the semantics make them build."""
        api = self._with_needs(roots)
        modules = [module for module in self.semantics.modules.values() if page_of(module, api)]
        children = {name for module in modules for name in children_of(module, self.semantics)}
        added = [cls for cls in self._module_pages(sorted(children)) if cls.qualified_name not in api]
        return self._with_children([*roots, *added]) if added else api


def _files(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in suffixes and path.is_file())
