"""The line of each key in a TOML file, which `tomllib` does not keep."""

from __future__ import annotations

import re
import tomllib
from collections import Counter

from pagebind.model.diagnostics import Position

KeyPath = tuple[str | int, ...]

_PART = r"""(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
_KEY = rf"{_PART}(?:[ \t]*\.[ \t]*{_PART})*"
_TOKEN = re.compile(
    rf"""^[ \t]*\[(?P<repeated>\[)?[ \t]*(?P<table>{_KEY})[ \t]*\]\]?[ \t]*(?:\#.*)?$
    | ^[ \t]*(?P<key>{_KEY})[ \t]*=
    | \"\"\"(?:[^\\]|\\.|\\\n)*?\"{{3,5}} | '''(?:.|\n)*?'{{3,5}} | "(?:[^"\\\n]|\\.)*" | '[^'\n]*' | \#.*
    | (?P<open>[\[{{]) | (?P<close>[\]}}])""",
    re.MULTILINE | re.VERBOSE,
)


def _split(dotted: str) -> KeyPath:
    parts = []
    table = tomllib.loads(f"{dotted} = {{}}")
    while table:
        ((part, table),) = table.items()
        parts.append(part)
    return tuple(parts)


class KeyLines:
    """Positions in one valid TOML text. A key inside an inline value has the line of that value."""

    def __init__(self, file: str, text: str) -> None:
        self._file = file
        self._lines: dict[KeyPath, int] = {}
        repeats: Counter[KeyPath] = Counter()
        table: KeyPath = ()
        depth, line, offset = 0, 1, 0
        for token in _TOKEN.finditer(text):
            line += text.count("\n", offset, token.start())
            offset = token.start()
            depth += bool(token["open"]) - bool(token["close"])
            if depth == 0 and token["table"]:
                table = _split(token["table"])
                if token["repeated"]:
                    repeats[table] += 1
                    table = (*table, repeats[table] - 1)
                self._note(table, line)
            elif depth == 0 and token["key"]:
                self._note(table + _split(token["key"]), line)

    def _note(self, path: KeyPath, line: int) -> None:
        for length in range(1, len(path) + 1):
            self._lines.setdefault(path[:length], line)

    def position(self, path: KeyPath) -> Position:
        while path and path not in self._lines:
            path = path[:-1]
        return Position(self._file, self._lines.get(path, 1))
