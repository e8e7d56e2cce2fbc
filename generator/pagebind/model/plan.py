"""The finished plan: every file of a package, as a template and the values that it prints."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pagebind.model.diagnostics import Diagnostic


@dataclass(frozen=True)
class PlannedFile:
    path: str
    """Relative to the package's folder, with forward slashes."""
    template: str = ""
    """Relative to `templates/`."""
    context: Mapping[str, object] = field(default_factory=dict)
    source: Path | None = None
    """In place of a template: a file that is copied as it is."""


@dataclass(frozen=True)
class Import:
    """`from MODULE import NAME [as ALIAS]`. A file may list more than it uses: the emitter drops the rest."""

    module: str
    name: str
    alias: str = ""


@dataclass(frozen=True)
class Plan:
    package: str
    files: tuple[PlannedFile, ...]
    summary: str = ""
    """What the package holds, for the line that ends a run: `141 modules`."""
    sources: tuple[Path, ...] = ()
    """The files that it is made from, for the manifest."""
    warnings: tuple[Diagnostic, ...] = ()
