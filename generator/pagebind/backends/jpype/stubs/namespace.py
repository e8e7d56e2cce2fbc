"""The names that one stub file uses. Java's own come first, so any other may need an alias."""

from __future__ import annotations

import builtins
from collections.abc import Iterable
from dataclasses import dataclass

from pagebind.model.plan import Import


@dataclass(frozen=True)
class TypeVariable:
    name: str
    bound: str


class Namespace:
    def __init__(self, module: str, top_level: Iterable[str], in_classes: Iterable[str]) -> None:
        self._module = module
        self._in_classes = set(in_classes)
        self._taken = {*top_level, *self._in_classes}
        self._names: dict[tuple[str, str], str] = {}
        self.imports: list[Import] = []
        self.late_aliases: dict[str, str] = {}
        self.variables: dict[tuple[str, str], TypeVariable] = {}

    def name(self, module: str, symbol: str) -> str:
        """How this file can refer to `module.symbol`, from inside any of its classes."""
        if (module, symbol) not in self._names:
            if module == self._module:
                # Above its definition, `Exception` would still be Python's.
                is_free = symbol not in self._in_classes and not hasattr(builtins, symbol)
            else:
                is_free = symbol not in self._taken
            alias = "" if is_free else self._unused(f"_{module.rpartition('.')[2]}_{symbol}")
            if alias or module not in (self._module, "builtins"):
                self.imports.append(Import(module, symbol, alias))
            self._names[module, symbol] = alias or symbol
            self._taken.add(alias or symbol)
        return self._names[module, symbol]

    def dotted(self, name: str) -> str:
        module, _, symbol = name.rpartition(".")
        return self.name(module, symbol)

    def late_alias(self, nested: str) -> str:
        """A name for `Outer.Inner` that is bound at the end of the file.

        While mypy reads the bases and variables in `Outer`, it waits for such a name but not for a later `Inner`.
        """
        if nested not in self.late_aliases:
            self.late_aliases[nested] = self._unused("_" + nested.replace(".", "_").lstrip("_"))
        return self.late_aliases[nested]

    def variable(self, name: str, bound: str = "") -> str:
        if (name, bound) not in self.variables:
            self.variables[name, bound] = TypeVariable(self._unused(name), bound)
        return self.variables[name, bound].name

    def _unused(self, name: str) -> str:
        chosen = unused(name, self._taken)
        self._taken.add(chosen)
        return chosen


def unused(name: str, taken: set[str]) -> str:
    numbered = (f"{name}{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(each for each in numbered if each not in taken)
