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
class Facade:
    """Names that one binder adds to a public module. They load on first use."""

    module: str
    """Dotted, within the package: `nn.functional`, or empty for the package itself."""
    doc: str = ""
    exports: Mapping[str, str] = field(default_factory=dict)
    """Each name with the module that defines it, relative to the facade's folder: `._pages.loss`."""
    runtime: tuple[str, ...] = ()
    """Runtime modules whose whole `__all__` is passed on."""


@dataclass(frozen=True)
class Part:
    """What one binder adds to the package."""

    files: tuple[PlannedFile, ...] = ()
    facades: tuple[Facade, ...] = ()


@dataclass(frozen=True)
class Plan:
    package: str
    files: tuple[PlannedFile, ...]
