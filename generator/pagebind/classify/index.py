"""Finds the class behind a mention of a Java or C++ type, and a class's ancestors."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from pagebind.model.cpp import CppType
from pagebind.model.declarations import Class, Type
from pagebind.model.diagnostics import InputError
from pagebind.model.profile import Profile

MAX_ANCESTORS = 100


class Index:
    def __init__(self, classes: Iterable[Class], profile: Profile) -> None:
        self.profile = profile
        self.classes = sorted(classes, key=lambda cls: cls.qualified_name)
        self._cpp = {cls.qualified_name: profile.spelling.class_type(cls) for cls in self.classes}
        self._by_cpp = {cpp: cls for cls in reversed(self.classes) if (cpp := self.cpp(cls))}
        self._by_name: dict[str, list[Class]] = defaultdict(list)
        for cls in self.classes:
            self._by_name[cls.name].append(cls)

    def cpp(self, cls: Class) -> CppType | None:
        return self._cpp[cls.qualified_name]

    def by_cpp(self, cpp: CppType) -> Class | None:
        return self._by_cpp.get(cpp)

    def resolve(self, mention: Type, user: Class) -> Class | None:
        """The class that `user` means: the one in the stated package, or else the nearest."""
        candidates = self._by_name.get(mention.name) or self._by_name.get(f"{user.name}.{mention.name}", [])
        if mention.package:
            candidates = [cls for cls in candidates if cls.package in (mention.package, None)]
        return min(candidates, key=lambda cls: (cls.package != user.package, _depth(cls)), default=None)

    def ancestors(self, cls: Class) -> tuple[list[Class], str | None]:
        """The ancestors that have pages, nearest first, and the name of the first that has none."""
        chain = [cls]
        while (mention := chain[-1].extends) is not None:
            base = self.resolve(mention, chain[-1])
            # A class that extends its own simple name means a namesake from a package that has no pages here.
            if base is None or (base is chain[-1] and not (base.package and mention.package)):
                return chain[1:], mention.name
            if any(base is seen for seen in chain):
                cycle = " extends ".join(link.name for link in (*chain, base))
                raise InputError.at(cls.position, f"inheritance is circular: {cycle}")
            if len(chain) > MAX_ANCESTORS:
                raise InputError.at(cls.position, f"{cls.name} has more than {MAX_ANCESTORS} ancestors")
            chain.append(base)
        return chain[1:], None

    def identifiers(self) -> dict[str, str]:
        """A distinct identifier for each class, by qualified name.

        Of namesakes, the one in the outermost package keeps the simple name, and the others are prefixed
        with the last part of their package.
        """
        sizes = Counter(cls.package for cls in self.classes)
        ranked = sorted(self.classes, key=lambda cls: ("." in cls.name, _depth(cls), -sizes[cls.package]))
        reserved = {cls.name for cls in self.classes}
        owners: dict[str, str] = {}
        for cls in ranked:
            name = re.sub(r"\W", "_", cls.name)
            if name in owners:
                name = re.sub(r"\W", "_", f"{(cls.package or '').rpartition('.')[2]}_{name}")
                while name in owners or name in reserved:
                    name += "_"
            owners[name] = cls.qualified_name
        return {key: name for name, key in owners.items()}


def _depth(cls: Class) -> int:
    return (cls.package or "").count(".")
