"""The JDK's public API, which every library mentions and whose pages are never given.

`jdk.txt.xz` holds the declaration pages of JDK 17: names and types, and no descriptions.
To remake it from a JDK's Javadoc, such as Debian's openjdk-17-doc:

    python -m pagebind.backends.jpype.java.jdk /usr/share/doc/openjdk-17-jre-headless/api
"""

from __future__ import annotations

import lzma
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from pagebind.model.declarations import Class, Field, Method
from pagebind.read import Pages
from pagebind.read.declaration_page import print_page, read_page

_FILE = Path(__file__).with_name("jdk.txt.xz")
_SEPARATOR = "\f"


class Jdk:
    def __init__(self, path: Path = _FILE) -> None:
        self._path = path
        entries = lzma.decompress(path.read_bytes()).decode().split(_SEPARATOR)
        self.pages = dict(entry.split("\n", 1) for entry in entries)
        """Each class's text, by its binary name."""

    def find(self, name: str) -> Class | None:
        return read_page(self.pages[name], str(self._path)).declared if name in self.pages else None


def packed(classes: Iterable[Class]) -> bytes:
    entries = (
        f"{cls.package}.{cls.name.replace('.', '$')}\n{print_page(_public_part(cls))}" for cls in classes
    )
    return lzma.compress(_SEPARATOR.join(entries).encode(), preset=9)


def _public_part(cls: Class) -> Class:
    def kept(member: Field | Method) -> bool:
        return "protected" not in member.modifiers

    return replace(
        cls,
        annotations=(),
        inherited=(),
        fields=tuple(replace(field, annotations=()) for field in cls.fields if kept(field)),
        constructors=tuple(replace(method, annotations=()) for method in cls.constructors if kept(method)),
        methods=tuple(replace(method, annotations=()) for method in cls.methods if kept(method)),
    )


if __name__ == "__main__":
    _FILE.write_bytes(packed(Pages(map(Path, sys.argv[1:])).all()))
