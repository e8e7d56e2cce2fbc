"""What is true of one library's pages alone. Each field is a key of its `profile.toml`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pagebind.model.cpp import Dialect
from pagebind.model.declarations import Class

Root = Literal["module", "holder", "optimizer", "optimizer_state", "options_base"]


@dataclass(frozen=True, kw_only=True)
class Modules:
    """How to know a module and its members, even where the pages of its bases are not given."""

    base: str
    """The Java name of the class that all derive from."""
    namespace: str
    upcast: str
    """The method that gives a module as its base."""
    call: str
    """How the names of the methods that compute start."""
    marks: tuple[str, ...] = ()
    """Methods that only a module has."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    """A library with no profile has these defaults, and is classified by JavaCPP's conventions alone."""

    package: str = ""
    """The generated package's default name."""
    default: bool = False
    """It is the library of a run without `--pages`, and of pages that do not state their package."""
    java_packages: tuple[str, ...] = ()
    namespaces: tuple[str, ...] = ()
    """The outermost C++ namespaces that are its own."""
    bound: tuple[str, ...] = ()
    """The namespaces whose classes bring in all that their members mention."""
    tags: str | None = None
    """The namespace of the empty classes that stand for choices."""
    options: str | None = None
    """The word in the name of an options class."""
    provided: Mapping[str, str] = field(default_factory=dict)
    """Java classes that the runtime has, so that their pages are not needed, with their C++ names."""
    spelling: Dialect = field(default_factory=Dialect)
    roots: Mapping[str, Root] = field(default_factory=dict)
    """C++ classes, each with the kind of all that derive from it."""
    containers: Mapping[str, Literal["vector", "dict"]] = field(default_factory=dict)
    arrays: Mapping[str, Literal["plain", "optional"]] = field(default_factory=dict)
    """Templates of a fixed length, where one value stands for all, and whether an item may be empty."""
    forms: Mapping[str, Literal["tensor", "enum"]] = field(default_factory=dict)
    modules: Modules | None = None

    def claims(self, cls: Class) -> bool:
        """Whether a page is this library's, or is written to extend it."""
        if cls.package is None:
            return self.default
        if f"{cls.package}.".startswith(tuple(f"{package}." for package in self.java_packages)):
            return True
        cpp = self.spelling.class_type(cls)
        extends_base = bool(self.modules and cls.extends and cls.extends.name == self.modules.base)
        return cpp is not None and (extends_base or cpp.name.partition("::")[0] in self.namespaces)
