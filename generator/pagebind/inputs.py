"""Gathers what a package is made from: layers of pages and of semantics, narrowed by `--only`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pagebind import declarations as java
from pagebind.api import Api
from pagebind.bind.binding import Backend, Binding
from pagebind.bind.selection import children_of, module_pages, page_of, select
from pagebind.classify import classify, with_needs
from pagebind.diagnostics import Diagnostic, InputError, Position, raise_if_any, suggestion
from pagebind.locations import Locations
from pagebind.manifest import Manifest
from pagebind.read import Pages
from pagebind.semantics.entries import Semantics
from pagebind.semantics.load import load_semantics

_PAGE_SUFFIXES = (".txt", ".html", ".htm", ".jar")


@dataclass(frozen=True)
class Inputs:
    locations: Locations
    pages: tuple[Path, ...] = ()
    """In place of `specs/pages`."""
    specs: tuple[Path, ...] = ()
    """Folders laid on top, in order: their pages and entries replace those of the same name."""
    only: tuple[str, ...] = ()

    @classmethod
    def of_package(cls, manifest: Manifest, locations: Locations) -> Inputs:
        """The inputs that a generated package was made from."""
        pages, specs = (tuple(map(locations.path, labels)) for labels in (manifest.pages, manifest.specs))
        return cls(locations, pages, specs, manifest.only)

    def binding(self, package: str, backend: Backend = "kernels", *, page_docs: bool = False) -> Binding:
        pages = module_pages(self.api, self.semantics)
        folder = self.locations.templates
        return Binding(
            package=package,
            backend=backend,
            page_docs=page_docs,
            api=self.api,
            semantics=self.semantics,
            selected=select(self.semantics, self.api, pages, everything=not self.only),
            pages=pages,
            templates=frozenset(path.relative_to(folder).as_posix() for path in folder.rglob("*.j2")),
        )

    @cached_property
    def semantics(self) -> Semantics:
        return load_semantics(self._semantics_layers)

    @cached_property
    def api(self) -> Api:
        if self.only:
            return self._with_children(self._named(self.only))
        given = {cls.qualified_name: cls for layer in self._page_layers for cls in layer.all()}.values()
        return classify(with_needs(given, self._resolve) if self._spare_layers else given)

    @property
    def borrowed(self) -> list[str]:
        """The classes that `pages` need and lack, which came from `specs/pages`."""
        spare = {str(file) for layer in self._spare_layers for file in layer.files}
        return [cls.name for cls in self.api if cls.position.file in spare and not self._find(cls.key)]

    @property
    def files(self) -> list[Path]:
        pages = (Path(file) for layer in (*self._spare_layers, *self._page_layers) for file in layer.files)
        return [*pages, *(path for layer in self._semantics_layers for path in layer)]

    @cached_property
    def _semantics_layers(self) -> list[list[Path]]:
        return [
            _files(folder, (".toml",)) for folder in (self.locations.specs / "semantics", *self._overlays)
        ]

    @cached_property
    def _page_layers(self) -> list[Pages]:
        own = self.locations.specs
        # The extra pages come first: a release that gains one of their classes has the last word on it.
        layers = [_files(own / "extra", _PAGE_SUFFIXES), self.pages or [own / "pages"]]
        layers += (_files(folder, _PAGE_SUFFIXES) for folder in self._overlays)
        return [Pages(paths) for paths in layers if paths]

    @cached_property
    def _spare_layers(self) -> list[Pages]:
        """Where loose pages find what they need. A release, known by its `Module`, is never mixed with another."""
        is_loose = self.pages and not self._find("Module")
        return [Pages([self.locations.specs / "pages"])] if is_loose else []

    @cached_property
    def _overlays(self) -> tuple[Path, ...]:
        raise_if_any(
            Diagnostic(Position(str(folder)), "--specs needs a folder that holds pages or .toml files")
            for folder in self.specs
            if not _files(folder, (".toml", *_PAGE_SUFFIXES))
        )
        return self.specs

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
        if unknown := [name for name, classes in found.items() if not classes]:
            known = [name for layer in self._page_layers for name in layer.names()]
            messages = (f"no page declares the class {name}{suggestion(name, known)}" for name in unknown)
            raise InputError(*(Diagnostic(Position("--only"), message) for message in messages))
        return [cls for classes in found.values() for cls in classes]

    def _module_pages(self, names: Iterable[str]) -> list[java.Class]:
        """JavaCPP names a module's page after its C++ class, so no other page needs reading."""
        modules = (self.semantics.modules[name] for name in names if name in self.semantics.modules)
        cpp_names = (cpp for module in modules for cpp in module.cpp_names)
        return [cls for cpp in cpp_names for cls in self._find(cpp.rpartition("::")[2])]

    def _with_children(self, roots: Sequence[java.Class]) -> Api:
        """The roots and all that they need, which includes the modules that the semantics make them build."""
        api = classify(with_needs(roots, self._resolve))
        modules = [module for module in self.semantics.modules.values() if page_of(module, api)]
        children = {name for module in modules for name in children_of(module, self.semantics)}
        added = [cls for cls in self._module_pages(sorted(children)) if cls.qualified_name not in api]
        return self._with_children([*roots, *added]) if added else api


def _files(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in suffixes and path.is_file())
