"""What each class's stub must declare, so that Python's lookup finds what JPype's does.

Java merges a name's overloads across a class's ancestors, and Python takes the first class that has the name.
So a class repeats the inherited overloads of each name that it declares, or inherits along two lines.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TypeAlias

from pagebind.backends.jpype.java.bridge import CLASS_FIELD, LIST, added_methods, python_name
from pagebind.backends.jpype.java.hierarchy import Hierarchy, not_overridden
from pagebind.backends.jpype.java.selection import Omission, Selection
from pagebind.backends.jpype.java.types import Field, Method, outer_of, path_of


@dataclass(frozen=True)
class Nested:
    name: str


Attribute: TypeAlias = "tuple[Method, ...] | Field | Nested"


class Members:
    def __init__(self, selection: Selection, hierarchy: Hierarchy) -> None:
        self._classes, self.hidden, self._hierarchy = selection.classes, selection.hidden, hierarchy
        self.nested: dict[str | None, list[str]] = defaultdict(list)
        for name in sorted(self._classes):
            self.nested[outer_of(name)].append(name)
        self.declared = cache(self._declared)
        self._own_methods = cache(self._methods_by_name)

    def is_inherited(self, name: str, attribute: str) -> bool:
        return any(attribute in self.declared(base) for base in self._hierarchy.ancestors(name))

    def is_declared_below(self, name: str, attribute: str) -> bool:
        return any(name in self._hierarchy.ancestors(other) for other in self._declarers[attribute])

    @cached_property
    def _declarers(self) -> dict[str, list[str]]:
        declarers = defaultdict(list)
        for name in self._classes:
            for key in self.declared(name):
                declarers[key].append(name)
        return declarers

    def shadowed(self, name: str) -> Iterator[Omission]:
        """The members that JPype hides behind another of the same name."""
        cls, declared = self._classes[name], self.declared(name)
        for field in cls.fields:
            if declared.get(python_name(field.name) or "") != field:
                yield Omission(name, field.label, "a method or a nested class of its name hides it")
        for method in cls.methods:
            if isinstance(declared.get(python_name(method.name) or ""), Nested):
                yield Omission(name, method.label, "a nested class of its name hides it")

    def _declared(self, name: str) -> dict[str, Attribute]:
        cls = self._classes[name]
        declared: dict[str, Attribute] = {CLASS_FIELD.name: CLASS_FIELD} if name == CLASS_FIELD.owner else {}
        for field in cls.fields:
            if (key := python_name(field.name)) and not self._overloads(name, field.name):
                declared[key] = field
        added: dict[str, tuple[Method, ...]] = defaultdict(tuple)
        for method in added_methods(name, cls.variables):
            added[method.name] += (method,)
        for java_name in self._own_methods(name):
            declared |= self._as_methods(name, java_name)
        declared |= added
        declared |= {path_of(each)[-1]: Nested(each) for each in self.nested[name] if each not in self.hidden}
        for key, first in self._contested(name):
            if key not in declared:
                declared |= self._settled(name, key, first)
        return declared

    def _as_methods(self, name: str, java_name: str) -> dict[str, Attribute]:
        overloads = self._overloads(name, java_name)
        if java_name == "remove" and self._hierarchy.is_below(name, LIST):
            # Every list has Python's `remove`, and Java's under another name.
            inherited = {} if name == LIST else {"remove": self._inherited(name, "remove", LIST)}
            return {"remove_": overloads, **inherited}
        return {key: overloads} if (key := python_name(java_name)) else {}

    def _settled(self, name: str, key: str, first: str) -> dict[str, Attribute]:
        for java_name in (key, key.removesuffix("_")):
            if self._overloads(name, java_name) and key in (found := self._as_methods(name, java_name)):
                return found
        return {key: self._inherited(name, key, first)}

    def _contested(self, name: str) -> Iterator[tuple[str, str]]:
        """The names that come along two lines of descent, each with the first class that has it."""
        first: dict[str, str] = {}
        for base in self._hierarchy.ancestors(name) if len(self._classes[name].supers) > 2 else ():
            for key in self.declared(base):
                if not self._hierarchy.is_below(first.setdefault(key, base), base):
                    yield key, first[key]

    def _inherited(self, name: str, key: str, base: str) -> Attribute:
        values = self._classes[base].values(self._hierarchy.ancestors(name)[base])
        match self.declared(base)[key]:
            case Field() as field:
                return replace(field, type=field.type.given(values))
            case Nested() as nested:
                return nested
            case methods:
                return tuple(method.given(values) for method in methods)

    def _overloads(self, name: str, java_name: str) -> tuple[Method, ...]:
        """As `Class.getMethods` gives them, which is without the static methods of other interfaces."""
        methods = list(self._own_methods(name).get(java_name, ()))
        for base in self._hierarchy.ancestors(name).values():
            owner = self._classes[base.name]
            for method in self._own_methods(base.name).get(java_name, ()):
                if not (method.static and owner.is_interface):
                    methods.append(method.given(owner.values(base)))
        return tuple(not_overridden(methods))

    def _methods_by_name(self, name: str) -> dict[str, list[Method]]:
        by_name: dict[str, list[Method]] = {}
        for method in self._classes[name].methods:
            by_name.setdefault(method.name, []).append(method)
        return by_name
