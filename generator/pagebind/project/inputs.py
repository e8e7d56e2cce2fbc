"""What one run of `generate` was given. Every back end starts from this."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pagebind.model.plan import Plan
from pagebind.project.coordinates import Published
from pagebind.project.library import Library, default_library, known_libraries, library_of
from pagebind.project.locations import Locations
from pagebind.project.manifest import Manifest, digest
from pagebind.read import Pages


@dataclass(frozen=True)
class Inputs:
    locations: Locations
    pages: tuple[Path, ...] = ()
    """In place of the default library's."""
    specs: tuple[Path, ...] = ()
    """Folders laid on top, in order: their pages and entries replace those of the same name."""
    only: tuple[str, ...] = ()
    options: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The values of the back end's own flags, by the flags' names in Python."""
    page_docs: bool = False
    keep_going: bool = False
    published: Published = field(default_factory=Published)
    """The Maven coordinates that some of `pages` were fetched for."""
    backend: str | None = None
    """The one that was asked for by name."""

    @classmethod
    def of_package(cls, manifest: Manifest, locations: Locations) -> Inputs:
        """The inputs that a generated package was made from."""
        named = (library for library in known_libraries(locations) if library.name == manifest.library)
        library = next(named, None) or default_library(locations)
        pages, specs = (tuple(map(library.path, labels)) for labels in (manifest.pages, manifest.specs))
        return cls(locations, pages, specs, manifest.only, manifest.options, keep_going=manifest.keep_going)

    @cached_property
    def given(self) -> Pages:
        """The classes of `pages`, or without any, those of the library."""
        return Pages(self.pages or [self.library.path("pages")], keep_going=self.keep_going)

    @cached_property
    def library(self) -> Library:
        if not self.pages:
            return default_library(self.locations)
        return library_of(self.given.samples(), self.locations)

    def manifest(self, backend: str, plan: Plan, files: Mapping[str, str]) -> Manifest:
        label = self.library.label
        # Line endings are left out, so that a checkout that converts them shows no drift.
        contents = {label(path): path.read_bytes().replace(b"\r\n", b"\n") for path in plan.sources}
        return Manifest(
            package=plan.package,
            library=self.library.name,
            backend=backend,
            pages=tuple(map(label, self.pages)),
            specs=tuple(map(label, self.specs)),
            only=self.only,
            options=self.options,
            keep_going=self.keep_going,
            inputs={name: digest(contents[name]) for name in sorted(contents)},
            files={name: digest(text.encode()) for name, text in files.items()},
        )
