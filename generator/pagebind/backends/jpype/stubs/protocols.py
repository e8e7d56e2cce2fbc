"""The structural types that parameters take, where a class of this package would be too narrow.

Each generated package has its own stub of `java.util.List`, and a list from one must pass in another. So every
class has a private attribute that is named after it, and `_like.List` is whatever has that attribute. Being
read-only, it is covariant too, which gives `? extends` its meaning.

A type checker does not see what `@JImplements` does to a class, so `_implements.Runnable` is any Python object
with the interface's methods.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from pagebind.backends.jpype.java.bridge import python_name
from pagebind.backends.jpype.java.hierarchy import Hierarchy
from pagebind.backends.jpype.java.types import path_of, source_name
from pagebind.backends.jpype.layout import identifier

# The names that the two modules need for themselves.
_RESERVED = ("Protocol", "TypeVar", "PythonObject", "object", "property", "tuple")


@dataclass(frozen=True)
class Like:
    name: str
    java_name: str
    marker: str
    variables: tuple[str, ...]


@dataclass(frozen=True)
class Implementation:
    name: str
    java_name: str
    methods: tuple[str, ...]


class Protocols:
    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy
        self._uses = Counter([*_RESERVED, *map(_short, hierarchy.classes)])
        self.likes: dict[str, Like] = {}
        self.implementations: dict[str, Implementation] = {}

    def like(self, name: str) -> str:
        if name not in self.likes:
            count = len(self._hierarchy.classes[name].variables)
            variables = tuple(f"_T{number}_co" for number in range(count))
            self.likes[name] = Like(self._name(name), source_name(name), marker(name), variables)
        return f"_like.{self.likes[name].name}"

    def implementation(self, name: str) -> str | None:
        if name not in self.implementations:
            names = (python_name(method.name) for method in self._hierarchy.abstract_methods(name))
            if not (methods := tuple(sorted(set(filter(None, names))))):
                return None
            self.implementations[name] = Implementation(self._name(name), source_name(name), methods)
        return f"_implements.{self.implementations[name].name}"

    def _name(self, name: str) -> str:
        return _short(name) if self._uses[_short(name)] == 1 else marker(name)[1:]


def marker(name: str) -> str:
    return "_" + re.sub(r"\W", "_", name).lstrip("_")


def _short(name: str) -> str:
    return identifier("_".join(path_of(name)))
