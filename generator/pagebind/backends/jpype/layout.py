"""Which Python module stands for each Java package."""

from __future__ import annotations

import keyword
import posixpath
import unicodedata
from collections.abc import Iterable

from pagebind.read import Pages


class Layout:
    """The library's packages lose their common prefix, and all others keep their full names."""

    def __init__(self, package: str, java_packages: Iterable[str]) -> None:
        self.package = package
        paths = [_parts(name) for name in java_packages]
        self._prefix = _parts(posixpath.commonpath(["/".join(path) for path in paths]).replace("/", "."))
        self._own = {path[len(self._prefix)] for path in paths if path != self._prefix}

    @classmethod
    def of(cls, package: str, pages: Pages) -> Layout:
        """From all the pages, so that `--only` moves no class."""
        return cls(package, (sample.package or "" for sample in pages.samples()))

    def module(self, java_package: str) -> str:
        parts = _parts(java_package)
        if parts[: len(self._prefix)] == self._prefix:
            parts = parts[len(self._prefix) :]
        elif not parts:
            parts = ["unnamed_"]
        elif parts[0] in self._own:
            parts[0] += "_"
        return ".".join([self.package, *map(identifier, parts)])


def identifier(name: str) -> str:
    """The nearest that Python has to a name of Java's."""
    # Python takes two names with one normal form for the same.
    name = "".join(c if f"_{c}".isidentifier() else "_" for c in unicodedata.normalize("NFKC", name))
    return f"{name}_" if keyword.iskeyword(name) else name


def _parts(java_package: str) -> list[str]:
    return java_package.split(".") if java_package else []
