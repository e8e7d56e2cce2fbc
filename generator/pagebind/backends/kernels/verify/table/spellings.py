"""The ways to call one entry, each the same for both libraries."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pagebind.backends.torch_api.table.entries import TensorEntry
from pagebind.backends.torch_api.table.spellings import Table

Manner = Literal["function", "keywords", "out", "method", "property"]


@dataclass(frozen=True)
class Spelling:
    name: str
    manner: Manner
    parameters: tuple[str, ...] = ()
    """The names under which `keywords` passes the arguments."""

    def __str__(self) -> str:
        owner = "Tensor" if self.manner in ("method", "property") else "lib"
        return f"{owner}.{self.name}" + {"keywords": " by name", "out": " with out="}.get(self.manner, "")

    def find(self, library: Any) -> Any:
        owner = library.Tensor if self.manner in ("method", "property") else library
        return functools.reduce(lambda found, name: getattr(found, name, None), self.name.split("."), owner)

    def call(self, library: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
        if self.manner in ("method", "property"):
            if not (args and isinstance(args[0], library.Tensor)):
                raise TypeError("a member needs a tensor first")
            if keywords and self.name.startswith("__"):
                raise TypeError("an operator takes no keywords")
            member = getattr(args[0], self.name)
            result = member if self.manner == "property" else member(*args[1:], **keywords)
            if result is NotImplemented:
                raise TypeError("the operator does not take these operands")
            return result
        function = self.find(library)
        if self.manner == "keywords":
            return function(**dict(zip(self.parameters[: len(args)], args, strict=True)), **keywords)
        if self.manner == "function":
            return function(*args, **keywords)
        result = function(*args, **keywords)
        if isinstance(result, tuple):
            out = tuple(library.empty(0, dtype=each.dtype) for each in result)
        else:
            out = library.empty(0, dtype=result.dtype)
        function(*args, **keywords, out=out)
        return out


def spellings_of(entry: TensorEntry, table: Table) -> tuple[Spelling, ...]:
    """The plainest of its own name comes first."""
    return tuple(sorted(_all_of(entry, table), key=lambda spelling: spelling.name != entry.name))


def _all_of(entry: TensorEntry, table: Table) -> Iterator[Spelling]:
    for function in table.functions.values():
        if function.entry is entry and function.is_public and function.role == "plain":
            yield Spelling(function.name, "function")
            parameters = function.described.actual.parameters
            names = tuple(each.name for each in parameters if each.kind == "positional")
            yield Spelling(function.name, "keywords", names)
            if function.takes_out:
                yield Spelling(function.name, "out")
    for member in table.members.values():
        if member.function.entry is entry:
            yield Spelling(member.name, "property" if member.kind == "property" else "method")
    for function in table.functions.values():
        if function.entry is entry and function.is_public and function.role != "plain":
            yield Spelling(function.name, "function")
