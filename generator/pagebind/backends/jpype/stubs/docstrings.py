"""A comment as a docstring, with its tags as the sections of Google's style."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Mapping

from pagebind.model.declarations import Doc

_INDENT = "    "


def docstring(doc: Doc, renamed: Mapping[str, str] | None = None, deprecated: bool = False) -> str:
    """The literal, or nothing. `renamed` has the parameters whose names Python cannot keep."""
    params = [((renamed or {}).get(name, name), text) for name, text in doc.params]
    blocks = [
        doc.body,
        f"Deprecated. {doc.deprecated}".strip() if deprecated else "",
        _section("Type Parameters", _entries((name[1:-1], text) for name, text in params if name[:1] == "<")),
        _section("Args", _entries((name, text) for name, text in params if name[:1] != "<")),
        _section("Returns", doc.returns),
        _section("Raises", _entries(doc.throws)),
    ]
    if not (text := "\n\n".join(filter(None, blocks))):
        return ""
    escaped = "".join(map(_escaped, text))
    escaped = re.sub(r'"(?="|\Z)|\A"', r'\\"', escaped)
    if "\n" not in escaped:
        return f'"""{escaped}"""'
    # On the first line, a heading would leave its entries with no indent to stand out from.
    return f'"""{escaped}\n"""' if blocks[0] or blocks[1] else f'"""\n{escaped}\n"""'


def deprecation(doc: Doc) -> str:
    """The literal for `@deprecated`."""
    return repr(" ".join(doc.deprecated.split()) or "Deprecated in Java.")


def _escaped(character: str) -> str:
    is_plain = character == "\n" or (character.isprintable() and character != "\\")
    return character if is_plain else ascii(character)[1:-1]


def _entries(entries: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"{name}: {textwrap.indent(text, _INDENT).lstrip()}".rstrip() for name, text in entries)


def _section(title: str, text: str) -> str:
    return text and f"{title}:\n{textwrap.indent(text, _INDENT)}"
