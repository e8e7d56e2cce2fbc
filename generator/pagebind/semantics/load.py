"""Reads semantics files, layer over layer, into one `Semantics`."""

from __future__ import annotations

import dataclasses
import keyword
import re
import typing
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pagebind.model.diagnostics import Diagnostic, InputError, Position, raise_if_any, suggestion
from pagebind.semantics.definitions import Definition, Name, repeated, with_parents
from pagebind.semantics.document import read_document
from pagebind.semantics.entries import Semantics
from pagebind.semantics.ranks import of_rank, ranked_name
from pagebind.semantics.schema import TableReader

FORMAT = 2

S = TypeVar("S", bound=Semantics)

Upgrade = Callable[[Definition], Iterable[Definition]]
"""Turns a table of an older format into those of the current one, or raises InputError."""

_MAX_RANK = 9


def load_semantics(
    layers: Iterable[Sequence[Path]],
    schema: type[S],
    *,
    upgrades: Mapping[int, Upgrade] | None = None,
    skipped: Container[str] = (),
) -> S:
    """Each layer is a list of files. An entry replaces the one of that name in an earlier layer.

    The fields of `schema` are the sections; those in `skipped` are left empty.
    """
    fields = {field.metadata["section"]: field.name for field in dataclasses.fields(schema)}
    types = {name: typing.get_args(hint)[1] for name, hint in typing.get_type_hints(schema).items()}
    faults: list[Diagnostic] = []
    definitions: dict[Name, Definition] = {}
    entries: dict[Name, Any] = {}
    for layer in layers:
        written = (item for path in layer for item in _read_file(path, fields, upgrades or {}, faults))
        linked = list(
            with_parents((item for item in written if item.section not in skipped), definitions, faults)
        )
        own: dict[Name, Any] = {}
        for definition in linked:
            definitions[definition.section, definition.name] = definition
            for entry in _entries(definition, types[fields[definition.section]], faults):
                if (first := own.setdefault((definition.section, entry.name), entry)) is not entry:
                    faults.append(repeated(definition, entry.name, first.position))
        # Cases go with the entry that they were written for.
        for section, name in own.keys() & entries.keys():
            if section in ("module", "operation"):
                entries.pop(("cases", name), None)
        entries |= own
    raise_if_any(faults)
    sections: dict[str, Any] = {name: {} for name in fields.values()}
    for (section, name), entry in entries.items():
        sections[fields[section]][name] = entry
    return schema(**sections)


def _read_file(
    path: Path, sections: Iterable[str], upgrades: Mapping[int, Upgrade], faults: list[Diagnostic]
) -> Iterator[Definition]:
    try:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", path.stem) or keyword.iskeyword(path.stem):
            raise InputError.at(Position(str(path)), "the file names a Python module: use a-z, 0-9 and _")
        document = read_document(path, [*upgrades, FORMAT])
    except InputError as error:
        faults += error.diagnostics
        return
    lines = document.lines
    upgrade = upgrades.get(document.format, lambda definition: [definition])
    for section, tables in document.tables.items():
        place = lines.position((section,))
        if not isinstance(tables, dict):
            faults.append(Diagnostic(place, f"{section} must hold named tables, as in [{section}.NAME]"))
            continue
        for name, table in tables.items():
            key = (section, name)
            written = Definition(
                section=section, name=name, family=path.stem, table=table, key=key, lines=lines
            )
            try:
                if not isinstance(table, dict):
                    raise InputError.at(lines.position(key), f"{section}.{name} must be a table")
                for definition in upgrade(written):
                    if definition.section not in sections:
                        raise InputError.at(
                            place, f"unknown section {section!r}{suggestion(section, sections)}"
                        )
                    yield definition
            except InputError as error:
                faults += error.diagnostics


def _entries(definition: Definition, kind: type, faults: list[Diagnostic]) -> list[Any]:
    """Its entry; or one for each of its ranks; or none, if it is only there to be extended."""
    try:
        abstract = definition.table.get("abstract", False)
        if not isinstance(abstract, bool):
            raise definition.fault("abstract", "abstract must be true or false")
        if abstract:
            return []
        keys = definition.keys
        ranks = _ranks(keys.pop("ranks"), definition) if "ranks" in keys else []
        reader = TableReader(definition, faults, definition.stand_ins)
        entry = reader.read(kind, keys, definition.key, name=definition.name, family=definition.family)
        if entry is None:
            return []
        return [of_rank(entry, rank) for rank in ranks] or [entry]
    except InputError as error:
        faults += error.diagnostics
        return []


def _ranks(ranks: object, definition: Definition) -> list[int]:
    if not (
        isinstance(ranks, list)
        and ranks
        and all(type(rank) is int and 0 <= rank <= _MAX_RANK for rank in ranks)
    ):
        raise definition.fault("ranks", f"ranks must list numbers from 0 to {_MAX_RANK}, as in [1, 2, 3]")
    if len({ranked_name(definition.name, rank) for rank in ranks}) < len(ranks):
        message = f"each rank of {definition.name} needs a name of its own: list it once, and put Nd or <d> in the name"
        raise definition.fault("ranks", message)
    return ranks
