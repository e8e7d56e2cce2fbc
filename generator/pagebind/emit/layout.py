"""Blank lines and line breaks in rendered Python, so that templates need not count either."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Iterator

from pagebind.emit.imports import parse

WIDTH = 110

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\b(?:for|lambda)\b|[][(){},#]""")
_TRIPLE_QUOTED = re.compile(r'"""(?:[^\\"]|\\.|"(?!""))*+"""', re.DOTALL)
_FROM_IMPORT = re.compile(r"(\s*)(from \S+ import) ([^(#]+)")


def lay_out(text: str, path: str) -> str:
    gaps = dict(_gaps(parse(text, path).body, 2))
    lines = text.split("\n")
    verbatim = set(_multiline_strings(text))
    output: list[str] = []
    for number, line in enumerate(lines, 1):
        if number in verbatim:
            output.append(line.rstrip())
            continue
        if number in gaps:
            _set_gap(output, gaps[number])
        if line.strip():
            output += _wrap(line.rstrip())
        elif output and output[-1]:
            output.append("")
    return "\n".join(output).rstrip("\n") + "\n"


def _gaps(body: list[ast.stmt], size: int) -> Iterator[tuple[int, int]]:
    """The blank lines wanted above each statement that is, or follows, a definition."""
    for previous, node in zip([None, *body], body, strict=False):
        decorators = node.decorator_list if isinstance(node, _DEFINITIONS) else []
        if previous and (isinstance(node, _DEFINITIONS) or isinstance(previous, _DEFINITIONS)):
            yield decorators[0].lineno if decorators else node.lineno, size
        if isinstance(node, ast.ClassDef):
            yield from _gaps(node.body, 1)


def _set_gap(output: list[str], size: int) -> None:
    comments: list[str] = []
    while output and (not output[-1] or output[-1].lstrip().startswith("#")):
        if line := output.pop():
            comments.insert(0, line)
    output += [""] * size + comments


def _multiline_strings(text: str) -> Iterator[int]:
    line, offset = 1, 0
    for string in _TRIPLE_QUOTED.finditer(text):
        line, offset = line + text.count("\n", offset, string.start()), string.start()
        if length := string[0].count("\n"):
            yield from range(line, line + length + 1)


def _wrap(line: str) -> list[str]:
    if len(line) <= WIDTH or '"""' in line:
        return [line]
    if imported := _FROM_IMPORT.fullmatch(line):
        margin, start, names = imported.groups()
        return [f"{margin}{start} (", *(f"{margin}    {name}," for name in names.split(", ")), f"{margin})"]
    brackets = list(_outer_brackets(line))
    if not brackets:
        return [line]
    is_definition = line.lstrip().startswith("def ")
    cuts = brackets[0] if is_definition else max(brackets, key=lambda cuts: cuts[-1] - cuts[0])
    margin = line[: len(line) - len(line.lstrip())]
    inside = f"{margin}    {line[cuts[0] + 1 : cuts[-1]]}"
    if len(inside) <= WIDTH or len(cuts) == 2:
        middle = _wrap(inside)
    else:
        items = filter(None, (line[start + 1 : end].strip() for start, end in itertools.pairwise(cuts)))
        middle = [part for item in items for part in _wrap(f"{margin}    {item},")]
    return [line[: cuts[0] + 1], *middle, margin + line[cuts[-1] :]]


def _outer_brackets(line: str) -> Iterator[list[int]]:
    """For each outermost pair that is not empty: the offsets of its opening, its commas and its closing."""
    depth, cuts, splittable = 0, [0], True
    for token in _TOKEN.finditer(line):
        mark = token[0]
        if mark == "#":
            return
        if mark in "([{":
            depth += 1
            if depth == 1:
                cuts, splittable = [token.start()], True
        elif mark in ")]}" and depth:
            depth -= 1
            if depth == 0 and token.start() > cuts[0] + 1:
                yield [*(cuts if splittable else cuts[:1]), token.start()]
        elif depth == 1 and mark == ",":
            cuts.append(token.start())
        elif depth == 1 and mark in ("for", "lambda"):
            splittable = False
