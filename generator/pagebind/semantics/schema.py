"""Turns TOML tables into frozen dataclasses, strictly: the dataclass is the schema.

A field's annotation may be `str`, `int`, `float`, `bool`, `Any`, a `Literal`, `tuple[X, ...]`,
`Mapping[str, X]`, a union, a dataclass, or a class with `from_toml(text, position)` or
`from_table(values, position)`, whose `item` is the annotation of those values. A field named
`position` is filled in, as is `positions` with that of each key, and a trailing underscore is not part of a key.
"""

from __future__ import annotations

import dataclasses
import functools
import types
import typing
from collections.abc import Mapping
from typing import Any, Literal, Protocol, TypeVar

from pagebind.model.diagnostics import Diagnostic, InputError, Position, suggestion
from pagebind.semantics.key_lines import KeyPath

T = TypeVar("T")

INLINE = {"inline": True}
"""Field metadata: the keys of this optional dataclass stand in the table of its parent."""

_KINDS = {str: "a string", int: "an integer", float: "a number", bool: "true or false"}
_KINDS |= {list: "a list", dict: "a table"}


class _ReportedError(Exception):
    """A fault is already in the list; the value that holds it cannot be built."""


_annotations: typing.Callable[[Any], dict[str, Any]] = functools.cache(typing.get_type_hints)


def _options(annotation: Any) -> tuple[Any, ...]:
    is_union = typing.get_origin(annotation) in (types.UnionType, typing.Union)
    members = typing.get_args(annotation) if is_union else (annotation,)
    return tuple(member for member in members if member is not types.NoneType)


def _toml_type(annotation: Any) -> type:
    origin = typing.get_origin(annotation)
    if hasattr(annotation, "from_table"):
        return dict
    if origin is Literal or hasattr(annotation, "from_toml"):
        return str
    if origin is tuple:
        return list
    if origin in (Mapping, dict) or dataclasses.is_dataclass(annotation):
        return dict
    return typing.cast(type, annotation)


def _keys(schema: type) -> list[str]:
    keys = []
    for field in dataclasses.fields(schema):
        if field.metadata.get("inline"):
            keys += _keys(_options(_annotations(schema)[field.name])[0])
        elif field.init and field.name not in ("position", "positions"):
            keys.append(field.name.removesuffix("_"))
    return keys


class Positions(Protocol):
    def position(self, path: KeyPath) -> Position: ...


class TableReader:
    """Reads the tables of one file, adding every fault that it meets to `faults`."""

    def __init__(
        self, lines: Positions, faults: list[Diagnostic], stand_ins: Mapping[type, type] | None = None
    ) -> None:
        """`stand_ins` are read in place of types that the schema names."""
        self._stand_ins = stand_ins or {}
        self.lines = lines
        self._faults = faults

    def read(self, schema: type[T], table: object, path: KeyPath, **given: object) -> T | None:
        """The dataclass for `table`, or None after a fault. `given` fields are not keys."""
        try:
            if not isinstance(table, dict):
                raise self.fault(path, f"{_spell(path)} must be a table")
            return self._dataclass(schema, table, path, given)
        except _ReportedError:
            return None

    def fault(self, path: KeyPath, message: str) -> Exception:
        self._faults.append(Diagnostic(self.lines.position(path), message))
        return _ReportedError()

    def _value(self, annotation: Any, value: Any, path: KeyPath) -> Any:
        if annotation is Any:
            return value
        options = [self._stand_ins.get(option, option) for option in _options(annotation)]
        by_type = {_toml_type(option): option for option in reversed(options)}
        if type(value) is int and int not in by_type and float in by_type:
            return float(value)
        if type(value) not in by_type:
            expected = " or ".join(_KINDS[kind] for kind in reversed(by_type))
            raise self.fault(path, f"{_spell(path)} must be {expected}")
        chosen = by_type[type(value)]
        arguments = typing.get_args(chosen)
        if typing.get_origin(chosen) is Literal and value not in arguments:
            raise self.fault(path, f"{_spell(path)} must be one of {', '.join(arguments)}, not {value!r}")
        if hasattr(chosen, "from_table"):
            values = self._values({key: (chosen.item, item) for key, item in value.items()}, path)
            return self._built(lambda: chosen.from_table(values, self.lines.position(path)))
        if hasattr(chosen, "from_toml"):
            return self._built(lambda: chosen.from_toml(value, self.lines.position(path)))
        if dataclasses.is_dataclass(chosen):
            return self._dataclass(typing.cast(type, chosen), value, path, {})
        if isinstance(value, list):
            items = {index: (arguments[0], item) for index, item in enumerate(value)}
            return tuple(self._values(items, path).values())
        if isinstance(value, dict):
            return self._values({key: (arguments[1], item) for key, item in value.items()}, path)
        return value

    def _values(self, items: Mapping[Any, tuple[Any, Any]], path: KeyPath) -> dict[Any, Any]:
        """Reads every item before giving up, so that one fault does not hide the next."""
        values = {}
        for key, (annotation, item) in items.items():
            try:
                values[key] = self._value(annotation, item, (*path, key))
            except _ReportedError:
                continue
        if len(values) < len(items):
            raise _ReportedError
        return values

    def _dataclass(
        self, schema: type[T], table: dict[str, Any], path: KeyPath, given: dict[str, object]
    ) -> T:
        before = len(self._faults)
        keys = [key for key in _keys(schema) if key not in given]
        for key in table.keys() - set(keys):
            self.fault((*path, key), f"unknown key {key!r} in {_spell(path)}{suggestion(key, keys)}")
        arguments = dict(given)
        for field in dataclasses.fields(typing.cast(Any, schema)):
            key, annotation = field.name.removesuffix("_"), _annotations(schema)[field.name]
            try:
                if field.name == "position":
                    arguments[key] = self.lines.position(path)
                elif field.name == "positions":
                    arguments[key] = {name: self.lines.position((*path, name)) for name in table}
                elif field.metadata.get("inline"):
                    (section,) = _options(annotation)
                    if own := {name: table[name] for name in _keys(section) if name in table}:
                        arguments[field.name] = self._dataclass(section, own, path, {})
                elif key in keys and key in table:
                    arguments[field.name] = self._value(annotation, table[key], (*path, key))
                elif key in keys and field.default is field.default_factory is dataclasses.MISSING:
                    self.fault(path, f"{_spell(path)} needs the key {key!r}")
            except _ReportedError:
                continue
        if len(self._faults) > before:
            raise _ReportedError
        return typing.cast(T, self._built(lambda: schema(**arguments)))

    def _built(self, build: typing.Callable[[], Any]) -> Any:
        try:
            return build()
        except InputError as error:
            self._faults += error.diagnostics
            raise _ReportedError from None


def _spell(path: KeyPath) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
