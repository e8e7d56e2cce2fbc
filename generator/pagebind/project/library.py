"""Libraries are data: each folder of `specs/` with a `profile.toml`, or just some pages."""

from __future__ import annotations

import keyword
import posixpath
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pagebind.model.declarations import Class
from pagebind.model.diagnostics import Diagnostic, InputError, Position
from pagebind.model.profile import Profile
from pagebind.project.locations import PROFILE, Locations
from pagebind.semantics.document import read_document
from pagebind.semantics.schema import TableReader

FORMAT = 1


@dataclass(frozen=True)
class Library:
    name: str
    profile: Profile
    folder: Path | None = None
    """Its specs, if pagebind has any."""

    @property
    def package(self) -> str:
        return self.profile.package or self.name

    def label(self, path: Path) -> str:
        """A name for an input that does not depend on where pagebind's own specs are."""
        path = path.resolve()
        is_own = self.folder and path.is_relative_to(self.folder)
        return path.relative_to(self.folder or "").as_posix() if is_own else str(path)

    def path(self, label: str) -> Path:
        return (self.folder or Path()) / label


def known_libraries(locations: Locations) -> list[Library]:
    paths = sorted(locations.specs.glob(f"*/{PROFILE}"))
    return [Library(path.parent.name, _read_profile(path), path.parent) for path in paths]


def default_library(locations: Locations) -> Library:
    for library in known_libraries(locations):
        if library.profile.default:
            return library
    raise InputError.at(Position(str(locations.specs)), f"no {PROFILE} says `default = true`; give --pages")


def library_of(classes: Iterable[Class], locations: Locations) -> Library:
    """The first library that claims one of the classes; or else a new one, named after their Java package."""
    known = known_libraries(locations)
    packages = []
    for cls in classes:
        if library := next((library for library in known if library.profile.claims(cls)), None):
            return library
        packages.append((cls.package or "").replace(".", "/"))
    parts = posixpath.commonpath(packages).split("/")
    # `org.apache.commons.io` cannot be `io`, so it is `commons_io`.
    is_taken = parts[-1] in sys.stdlib_module_names or keyword.iskeyword(parts[-1])
    return Library("_".join(parts[-2:]) if is_taken else parts[-1], Profile())


def _read_profile(path: Path) -> Profile:
    document = read_document(path, [FORMAT])
    faults: list[Diagnostic] = []
    profile = TableReader(document.lines, faults).read(Profile, document.tables, ())
    if profile is None:
        raise InputError(*sorted(faults))
    return profile
