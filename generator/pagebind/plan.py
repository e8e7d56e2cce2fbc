"""The finished plan: every file of a package, as a template and the values that it prints."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class PlannedFile:
    path: str
    """Relative to the package's folder, with forward slashes."""
    template: str
    """Relative to `templates/`."""
    context: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Import:
    """`from MODULE import NAME [as ALIAS]`. A file may list more than it uses: the emitter drops the rest."""

    module: str
    name: str
    alias: str = ""


@dataclass(frozen=True)
class Part:
    """What one binder adds to the package."""

    files: tuple[PlannedFile, ...] = ()
    exports: Mapping[str, str] = field(default_factory=dict)
    """Names of the top-level package, each with its relative module, such as `._pages.loss`."""


@dataclass(frozen=True)
class Plan:
    package: str
    files: tuple[PlannedFile, ...]
