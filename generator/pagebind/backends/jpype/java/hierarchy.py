"""Inheritance among the chosen classes, in an order that Python can linearise."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache

from pagebind.backends.jpype.java.types import OBJECT, JavaClass, Method, Ref, source_name
from pagebind.model.diagnostics import InputError, Position

# Each has one abstract method, but a callable for it is nearly always a mistake.
_NOT_FUNCTIONS = {"java.lang.Iterable", "java.lang.Comparable", "java.lang.AutoCloseable"}


class Hierarchy:
    def __init__(self, classes: Mapping[str, JavaClass]) -> None:
        self.classes = classes
        self._depths: dict[str, int | None] = {}
        self.ancestors = cache(self._ancestors)
        self.abstract_methods = cache(self._abstract_methods)

    def depth(self, name: str) -> int:
        if name not in self._depths:
            self._depths[name] = None
            self._depths[name] = max(
                (self.depth(base.name) + 1 for base in self.classes[name].supers), default=0
            )
        if (depth := self._depths[name]) is None:
            raise InputError.at(Position("--pages"), f"{source_name(name)} extends itself")
        return depth

    def is_below(self, name: str, other: str) -> bool:
        return name == other or other in self.ancestors(name)

    def bases(self, name: str) -> list[Ref]:
        """The fewest bases from which Python derives the order of `ancestors`.

        Java lets two classes list their interfaces in opposite orders, and Python then refuses a class below
        both. One order for all classes rules that out, at the price of a redundant base now and then.
        """
        ancestors = self.ancestors(name)
        direct = {base for base in ancestors if not any(base in self.ancestors(other) for other in ancestors)}
        chosen = list(ancestors)
        for spare in reversed([base for base in ancestors if base not in direct]):
            fewer = [base for base in chosen if base != spare]
            if _merged([*([base, *self.ancestors(base)] for base in fewer), fewer]) == list(ancestors):
                chosen = fewer
        return [ancestors[base] for base in chosen]

    def function(self, name: str) -> Method | None:
        """The one abstract method of a functional interface."""
        if _NOT_FUNCTIONS & {name, *self.ancestors(name)} and not self._declares_one(name):
            return None
        methods = self.abstract_methods(name)
        return methods[0] if len(methods) == 1 else None

    def _declares_one(self, name: str) -> bool:
        cls = self.classes[name]
        return cls.origin == "pages" and any(method.abstract for method in cls.methods)

    def _ancestors(self, name: str) -> dict[str, Ref]:
        """Each with the type arguments that the class gives it: classes first, and the deepest first."""
        self.depth(name)
        supers = self.classes[name].supers
        found = {base.name: base for base in reversed(supers)}
        for base in supers:
            values = self.classes[base.name].values(base)
            for further in self.ancestors(base.name).values():
                found.setdefault(further.name, further.given(values))
        return {key: found[key] for key in sorted(found, key=self._rank)}

    def _rank(self, name: str) -> tuple[bool, bool, int, str]:
        cls = self.classes[name]
        return name == OBJECT, cls.is_interface or cls.origin == "unknown", -self.depth(name), name

    def _abstract_methods(self, name: str) -> list[Method]:
        """What a Python class must define to implement an interface."""
        cls = self.classes[name]
        if not cls.is_interface:
            return []
        methods = [*self.classes[OBJECT].methods, *cls.methods]
        for base in self.ancestors(name).values():
            owner = self.classes[base.name]
            methods += (method.given(owner.values(base)) for method in owner.methods if not method.static)
        return [method for method in not_overridden(methods) if method.abstract]


def not_overridden(methods: Sequence[Method]) -> list[Method]:
    """The first of each signature, whether two agree in the class file or once their variables have values."""
    seen: set[tuple[str, ...]] = set()
    kept = []
    for method in methods:
        keys = {
            (method.name, *method.erased),
            (method.name, *(param.type.erasure for param in method.params)),
        }
        if not keys & seen:
            kept.append(method)
        seen |= keys
    return kept


def _merged(orders: list[list[str]]) -> list[str]:
    """Python's C3 merge, of orders that are known to agree."""
    merged = []
    while orders := [order for order in orders if order]:
        head = next(order[0] for order in orders if not any(order[0] in other[1:] for other in orders))
        merged.append(head)
        orders = [order[1:] if order[0] == head else order for order in orders]
    return merged
