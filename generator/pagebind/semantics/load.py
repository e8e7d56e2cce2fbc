"""Reads semantics files, layer over layer, into one `Semantics`."""

from __future__ import annotations

import dataclasses
import keyword
import re
import string
import typing
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pagebind.model.diagnostics import Diagnostic, InputError, Position, raise_if_any, suggestion
from pagebind.semantics.document import read_document
from pagebind.semantics.entries import Entry, Semantics
from pagebind.semantics.key_lines import KeyLines, KeyPath
from pagebind.semantics.schema import TableReader

FORMAT = 1

_SECTIONS: dict[str, tuple[str, type[Entry]]] = {
    field.metadata["section"]: (field.name, typing.get_args(typing.get_type_hints(Semantics)[field.name])[1])
    for field in dataclasses.fields(Semantics)
}


def load_semantics(layers: Iterable[Sequence[Path]]) -> Semantics:
    """Each layer is a list of files. An entry replaces the one of that name in an earlier layer."""
    faults: list[Diagnostic] = []
    entries: dict[tuple[str, str], Entry] = {}
    for layer in layers:
        own: dict[tuple[str, str], Entry] = {}
        for path in layer:
            for section, entry in _read_file(path, faults):
                if (first := own.setdefault((section, entry.name), entry)) is not entry:
                    message = f"{section} {entry.name} is already defined at {first.position}"
                    faults.append(Diagnostic(entry.position, message))
        entries |= own
    raise_if_any(faults)
    sections: dict[str, Any] = {field_name: {} for field_name, _ in _SECTIONS.values()}
    for (section, name), entry in entries.items():
        sections[_SECTIONS[section][0]][name] = entry
    return Semantics(**sections)


def _read_file(path: Path, faults: list[Diagnostic]) -> Iterator[tuple[str, Entry]]:
    try:
        document, lines = _parse(path)
    except InputError as error:
        faults += error.diagnostics
        return
    reader = TableReader(lines, faults)
    for section, tables in document.items():
        if section not in _SECTIONS:
            reader.fault((section,), f"unknown section {section!r}{suggestion(section, _SECTIONS)}")
        elif not isinstance(tables, dict):
            reader.fault((section,), f"{section} must hold named tables, as in [{section}.NAME]")
        else:
            for written, table in tables.items():
                key = (section, written)
                for name, filled in _repetitions(written, table, key, reader):
                    if entry := reader.read(_SECTIONS[section][1], filled, key, name=name, family=path.stem):
                        yield section, entry


def _parse(path: Path) -> tuple[dict[str, Any], KeyLines]:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", path.stem) or keyword.iskeyword(path.stem):
        raise InputError.at(Position(str(path)), "the file names a Python module: use a-z, 0-9 and _")
    document = read_document(path, [FORMAT])
    return document.tables, document.lines


def _repetitions(name: str, table: Any, key: KeyPath, reader: TableReader) -> Iterator[tuple[str, Any]]:
    """An entry once for each row of its `each`, with `$variable` filled in."""
    if not isinstance(table, dict) or "each" not in table:
        yield name, table
        return
    rows = table["each"]
    if not (isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)):
        reader.fault((*key, "each"), "each must be a list of tables, as in [{ d = 1 }, { d = 2 }]")
        return
    for row in rows:
        try:
            yield str(_fill(name, row)), _fill({k: v for k, v in table.items() if k != "each"}, row)
        except (KeyError, ValueError) as error:
            reader.fault((*key, "each"), f"cannot fill a $variable from the row {row}: {error}")


def _fill(value: Any, row: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {_fill(key, row): _fill(item, row) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, row) for item in value]
    if not isinstance(value, str):
        return value
    # A lone variable keeps its TOML type, so that a row can give a number, a flag or a list.
    return (
        row[value[1:]]
        if value.startswith("$") and value[1:] in row
        else string.Template(value).substitute(row)
    )
