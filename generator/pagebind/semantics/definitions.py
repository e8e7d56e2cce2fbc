"""An entry's table as it is written, and `extends`, which lays it over another's."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pagebind.model.diagnostics import Diagnostic, InputError, Position, suggestion
from pagebind.semantics.key_lines import KeyLines, KeyPath

Name = tuple[str, str]
"""A section, and a name in it."""


@dataclass(frozen=True, kw_only=True)
class Definition:
    section: str
    name: str
    family: str
    table: Mapping[str, Any]
    key: KeyPath
    """The path of the table in its file."""
    lines: KeyLines
    parent: Definition | None = None
    stand_ins: Mapping[type, type] = field(default_factory=dict)
    """For an older format: what to read a value as, in place of a type of the schema."""

    @property
    def keys(self) -> dict[str, Any]:
        """Its own keys, and those that it inherits."""
        own = {key: value for key, value in self.table.items() if key not in ("abstract", "extends")}
        return _merged(self.parent.keys, own) if self.parent else own

    def position(self, path: KeyPath) -> Position:
        """Where the key at `path` is written, which may be in an entry that this one extends."""
        within = path[len(self.key) :]
        if self.parent and not _writes(self.table, within) and _writes(self.parent.keys, within):
            return self.parent.position((*self.parent.key, *within))
        return self.lines.position(path)

    def fault(self, key: str, message: str) -> InputError:
        return InputError.at(self.position((*self.key, key)), message)


def _merged(base: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """Tables merge key by key. Any other value, a list too, replaces the inherited one."""
    merged = dict(base)
    for key, value in own.items():
        are_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if are_tables else value
    return merged


def _writes(value: Any, path: KeyPath) -> bool:
    if not path or not isinstance(value, Mapping):
        return True
    return path[0] in value and _writes(value[path[0]], path[1:])


def with_parents(
    layer: Iterable[Definition], earlier: Mapping[Name, Definition], faults: list[Diagnostic]
) -> Iterator[Definition]:
    """Each definition with the one that it extends: of its own layer, or else of an earlier one."""
    own: dict[Name, Definition] = {}
    for definition in layer:
        if (first := own.setdefault((definition.section, definition.name), definition)) is not definition:
            faults.append(repeated(definition, definition.name, first.position(first.key)))

    def linked(definition: Definition, heirs: tuple[str, ...]) -> Definition:
        section, name = definition.section, definition.table.get("extends")
        if name is None:
            return definition
        if not isinstance(name, str):
            raise definition.fault("extends", "extends must be the name of one entry")
        if name in heirs:
            raise definition.fault("extends", f"extends goes round in a circle, through {name}")
        if (section, name) in own and name != definition.name:
            parent = linked(own[section, name], (*heirs, definition.name))
        elif (section, name) in earlier:
            parent = earlier[section, name]
        else:
            known = {other for kind, other in (*own, *earlier) if kind == section} - {definition.name}
            raise definition.fault(
                "extends", f"there is no {section} {name} to extend{suggestion(name, known)}"
            )
        return replace(definition, parent=parent, stand_ins=parent.stand_ins)

    for definition in own.values():
        try:
            yield linked(definition, ())
        except InputError as error:
            faults += error.diagnostics


def repeated(definition: Definition, name: str, first: Position) -> Diagnostic:
    message = f"{definition.section} {name} is already defined at {first}"
    return Diagnostic(definition.position(definition.key), message)
