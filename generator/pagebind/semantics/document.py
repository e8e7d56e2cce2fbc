"""A TOML file of the specs, with its format checked."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pagebind.model.diagnostics import InputError, Position
from pagebind.semantics.key_lines import KeyLines


@dataclass(frozen=True)
class Document:
    format: int
    tables: dict[str, Any]
    lines: KeyLines


def read_document(path: Path, formats: Sequence[int]) -> Document:
    """`formats` are those that can be read, with the newest last."""
    file = str(path)
    try:
        text = path.read_text(encoding="utf-8-sig")
        tables = tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError.at(Position(file), "not UTF-8, which TOML requires") from None
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise InputError.at(Position(file, int(line[1]) if line else 0), f"not TOML: {error}") from None
    lines = KeyLines(file, text)
    version = tables.pop("format", None)
    if version is None:
        raise InputError.at(Position(file, 1), f"the file must start with `format = {formats[-1]}`")
    if type(version) is not int:
        message = f"format must be a whole number without quotes, as in `format = {formats[-1]}`"
        raise InputError.at(lines.position(("format",)), message)
    if version not in formats:
        known = " and ".join(map(str, formats))
        message = f"format {version} is not known; this pagebind reads format {known}"
        raise InputError.at(lines.position(("format",)), message)
    return Document(version, tables, lines)
