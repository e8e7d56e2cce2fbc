"""Lists the files under a path that may be class pages. Jars are read in place, never unpacked."""

from __future__ import annotations

import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from pagebind.model.diagnostics import Diagnostic, InputError, Position
from pagebind.read import limits

_PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".mhtml", ".mht", ".txt")
_JAR_SUFFIXES = (".jar", ".zip")
_OTHER_FOLDER = re.compile(
    r"class-use|doc-files|index-files|src-html|(?:script|resource)-(?:dir|files)|META-INF|__MACOSX|\..*|.*_files"
)
_OTHER_FILE = re.compile(
    r"(?:(?:package|module|overview)-[a-z-]+|all(?:classes|packages)[a-z-]*|index(?:-\w+)?|search|help-doc"
    r"|(?:deprecated|new|preview|restricted)-list|constant-values|serialized-form|system-properties"
    r"|external-specs)\.html|(?:README|LICENSE|NOTICE)\.\w+|\..*"
)
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


@dataclass(frozen=True, slots=True)
class Source:
    """A file, or an entry of a jar, that may be a class page."""

    name: str  # as messages give it
    stem: str
    origin: Literal["named", "folder", "jar"]
    path: Path  # of the file or the jar
    open: Callable[[], IO[bytes]]
    size: int

    def read(self, count: int | None = None) -> bytes:
        """The whole file, or its first `count` bytes."""
        if count is not None or self.size <= limits.PAGE_BYTES:
            try:
                with self.open() as stream:
                    data = stream.read(limits.PAGE_BYTES + 1 if count is None else count)
            except (OSError, *_ZIP_FAULTS) as error:
                raise _unreadable(self.name, error) from None
            if len(data) <= limits.PAGE_BYTES:  # a pipe has no size to check beforehand
                return data
        raise InputError.at(
            Position(self.name), f"the page is over the limit of {limits.PAGE_BYTES >> 20} MB"
        )


def list_sources(path: Path, warn: Callable[[Diagnostic], None]) -> list[Source]:
    try:
        if path.is_dir():
            sources = _in_folder(path, warn)
        elif path.suffix.lower() in _JAR_SUFFIXES or (path.is_file() and zipfile.is_zipfile(path)):
            sources = _in_jar(path)
        else:
            # No class has a hyphen in its name. `index.html` is read, since downloads get that name.
            is_index = "-" in path.stem and _OTHER_FILE.fullmatch(path.name) and path.exists()
            return [] if is_index else [_file(path, "named")]
    except OSError as error:
        raise _unreadable(str(error.filename or path), error) from None
    if not sources:
        raise InputError.at(Position(str(path)), "holds no Javadoc pages (.html or .txt)")
    return sources


def _file(path: Path, origin: Literal["named", "folder"]) -> Source:
    return Source(str(path), path.stem, origin, path, lambda: path.open("rb"), path.stat().st_size)


def _in_folder(root: Path, warn: Callable[[Diagnostic], None]) -> list[Source]:
    def fail(error: OSError) -> None:
        raise error

    sources = []
    for folder, folders, names in os.walk(root, onerror=fail):
        folders[:] = sorted(name for name in folders if not _OTHER_FOLDER.fullmatch(name))
        for name in sorted(names):
            path = Path(folder, name)
            if name.lower().endswith(_JAR_SUFFIXES) and "javadoc" in name:
                warn(Diagnostic(Position(str(path)), "a jar in a folder is not read; give it as a path"))
            elif _is_page(name) and (path.is_file() or not path.exists()):
                sources.append(_file(path, "folder"))
        _check_count(root, len(sources))
    return sources


def _in_jar(path: Path) -> list[Source]:
    try:
        jar = zipfile.ZipFile(path)
    except _ZIP_FAULTS:
        raise InputError.at(Position(str(path)), "not a jar, or one that is damaged or cut short") from None
    sources = []
    for entry in sorted(jar.infolist(), key=lambda entry: entry.filename):
        inner = PurePosixPath(entry.filename.replace("\\", "/"))
        in_other_folder = any(_OTHER_FOLDER.fullmatch(part) for part in inner.parent.parts if part != "..")
        if _is_page(inner.name) and not in_other_folder:
            name = f"{path}!/{entry.filename}"
            sources.append(Source(name, inner.stem, "jar", path, partial(jar.open, entry), entry.file_size))
    _check_count(path, len(sources))
    if sum(source.size for source in sources) > limits.JAR_BYTES:
        raise InputError.at(
            Position(str(path)), f"its pages unpack to more than the limit of {limits.JAR_BYTES >> 30} GB"
        )
    return sources


def _is_page(name: str) -> bool:
    return name.lower().endswith(_PAGE_SUFFIXES) and not _OTHER_FILE.fullmatch(name)


def _check_count(path: Path, count: int) -> None:
    if count > limits.PAGES_PER_PATH:
        raise InputError.at(
            Position(str(path)), f"holds more than the limit of {limits.PAGES_PER_PATH:,} pages"
        )


def _unreadable(name: str, error: BaseException) -> InputError:
    cause = error.strerror if isinstance(error, OSError) and error.strerror else error
    return InputError.at(Position(name), f"cannot be read: {cause}")
