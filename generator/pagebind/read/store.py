"""Keeps a folder of declaration pages: `<package>/<Class>.txt`. No other file in it is ever touched."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pagebind.model.declarations import Class
from pagebind.model.diagnostics import Diagnostic, InputError, Position, raise_if_any
from pagebind.read.declaration_page import TITLE, print_page
from pagebind.read.layouts import page_text

_LONGEST_NAME = 200  # in bytes; file systems allow 255


@dataclass(frozen=True, slots=True)
class Changes:
    written: int
    unchanged: int
    removed: tuple[Path, ...]


def store_pages(
    classes: Iterable[Class], folder: Path, *, prune: bool, spared: Iterable[Path] = ()
) -> Changes:
    """Writes every page beside its place before it replaces any, so a failure changes nothing."""
    if folder.exists() and not folder.is_dir():
        raise InputError.at(Position(str(folder)), "is a file, and --out needs a folder")
    pages = {folder / path: print_page(declared).encode() for path, declared in _placed(classes).items()}
    raise_if_any(
        Diagnostic(Position(str(path)), "is not a declaration page; move it, or choose another --out")
        for path in pages
        if os.path.lexists(path) and not _is_ours(path)
    )
    changed = {path: data for path, data in pages.items() if not path.exists() or path.read_bytes() != data}
    staged = {path: path.with_name(f".{path.name}.{os.getpid()}") for path in changed}
    try:
        for path, data in changed.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path].write_bytes(data)
        for path in changed:
            staged[path].replace(path)
    finally:
        for path in staged.values():
            with contextlib.suppress(OSError):
                path.unlink()
    removed = _prune(folder, [*pages, *spared]) if prune else ()
    return Changes(len(changed), len(pages) - len(changed), removed)


def stored_pages(folder: Path, name: str) -> list[Path]:
    """Those of the classes with a simple name, in any package."""
    return [path for path in folder.rglob("*.txt") if path.stem.partition("-")[0] == _shortened(name)]


def _placed(classes: Iterable[Class]) -> dict[Path, Class]:
    """Names are Java identifiers, which the parser has checked, so none can lead out of the folder."""
    placed = {}
    uses: Counter[str] = Counter()
    for declared in classes:
        stem = Path(_shortened(declared.package or ""), _shortened(declared.name))
        key = str(stem).casefold()  # some file systems take `kRelu` and `kReLU` for one name
        uses[key] += 1
        placed[stem.with_name(f"{stem.name}{f'-{uses[key]}' if uses[key] > 1 else ''}.txt")] = declared
    return placed


def _shortened(name: str) -> str:
    return name.encode()[:_LONGEST_NAME].decode(errors="ignore")


def _prune(folder: Path, kept: Iterable[Path]) -> tuple[Path, ...]:
    inodes = {path.stat().st_ino for path in kept}  # a kept page may be listed in another case
    stale = [
        path for path in sorted(folder.rglob("*.txt")) if _is_ours(path) and path.stat().st_ino not in inodes
    ]
    for path in stale:
        path.unlink()
        if path.parent != folder and not any(path.parent.iterdir()):
            path.parent.rmdir()
    return tuple(stale)


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        head = stream.read(200)
    return page_text(head).lstrip().startswith(TITLE)
