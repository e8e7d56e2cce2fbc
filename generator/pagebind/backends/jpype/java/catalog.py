"""Finds any class's declaration: in the pages, else in the JDK, else in the jars."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from pagebind.backends.jpype.java.classpath import Classpath
from pagebind.backends.jpype.java.jdk import Jdk
from pagebind.backends.jpype.java.types import OBJECT, Origin, binary_name, outer_of, package_of, path_of
from pagebind.model.declarations import Class, Type
from pagebind.read import Pages

# Where a page gives a simple name that the JDK has twice, these are meant.
_USUAL_PACKAGES = ("java.util", "java.io", "java.nio.file", "java.lang.reflect", "java.time", "java.net")


class Catalog:
    def __init__(self, pages: Pages, classpath: Classpath, jdk: Jdk) -> None:
        self.pages, self.classpath, self._jdk = pages, classpath, jdk
        self._found: dict[str, tuple[Class | None, Origin]] = {}

    def find(self, name: str) -> tuple[Class | None, Origin]:
        if name not in self._found:
            self._found[name] = self._look_up(name)
        return self._found[name]

    def nested_pages(self, name: str) -> list[str]:
        """The classes with a page that are directly inside this one."""
        inner = (f"{name}${each}" for each in self._nested.get(".".join(path_of(name)), ()))
        return [each for each in inner if self.find(each)[1] == "pages"]

    def name_of(self, mention: Type, user: str) -> str:
        """The class that a type stands for in the declarations of `user`.

        A bare name in capitals that is nowhere is a variable of a base with no page, and is taken for `Object`.
        """
        if mention.package is not None:
            return binary_name(mention.package, mention.name)
        known = (name for name in self._candidates(mention.name, user) if self.find(name)[0])
        return next(known, OBJECT if mention.name.isupper() else binary_name(package_of(user), mention.name))

    def _candidates(self, name: str, user: str) -> Iterator[str]:
        simple = name.replace(".", "$")
        yield binary_name(package_of(user), name)
        yield f"java.lang.{simple}"
        around: str | None = user
        while around:
            yield f"{around}${simple}"
            around = outer_of(around)
        yield from (binary_name(cls.package, cls.name) for cls in self.pages.find(name))
        yield from (f"{package}.{simple}" for package in _USUAL_PACKAGES)
        yield from self._by_simple_name.get(simple, ())

    def _look_up(self, name: str) -> tuple[Class | None, Origin]:
        for cls in chain.from_iterable(map(self.pages.find, self._on_pages.get(name.rpartition(".")[2], ()))):
            if binary_name(cls.package, cls.name) == name:
                return cls, "pages"
        if in_jdk := self._jdk.find(name):
            return in_jdk, "jdk"
        in_jar = self.classpath.find(name)
        return in_jar, "jar" if in_jar else "unknown"

    @cached_property
    def _on_pages(self) -> dict[str, list[str]]:
        """How the pages spell a binary name: a `$` parts nested classes, or is in a class's own name."""
        spellings: dict[str, list[str]] = {}
        for name in self.pages.names():
            spellings.setdefault(binary_name(None, name), []).append(name)
        return spellings

    @cached_property
    def _by_simple_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in (*self._jdk.pages, *sorted(self.classpath)):
            found.setdefault(name.rpartition(".")[2], []).append(name)
        return found

    @cached_property
    def _nested(self) -> dict[str, list[str]]:
        nested: dict[str, list[str]] = {}
        for name in self.pages.names():
            outer, _, simple = name.rpartition(".")
            nested.setdefault(outer, []).append(simple)
        return nested
