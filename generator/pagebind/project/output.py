"""Puts a generated package in place, whole or not at all, keeping files that are not the generator's."""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from pagebind.model.diagnostics import Diagnostic, Position, raise_if_any
from pagebind.project.manifest import FILE_NAME, Manifest

_NATIVE_SUFFIXES = (".c", ".cpp", ".h")


def drift(target: Path, files: Mapping[str, str]) -> list[str]:
    """One line for each way in which the package in `target` is not `files`."""
    lines = [
        f"{'changed' if (target / name).exists() else 'missing'}: {target / name}"
        for name, text in files.items()
        if not _holds(target / name, text)
    ]
    stale = sorted(_owned(target) - files.keys())
    return lines + [f"stale: {target / name}" for name in stale if (target / name).exists()]


def replace_package(
    target: Path,
    files: Mapping[str, str],
    build: Callable[[Path], object] | None,
    is_binary: Callable[[Path], bool],
) -> None:
    """Stages `files` beside `target`, builds them there, and swaps the two folders."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    staging = target.with_name(f".{target.name}.staging")
    staged, retired = staging / target.name, staging / "retired.previous"
    with _locked(target.parent):
        if retired.exists() and not target.exists():
            retired.rename(target)
        shutil.rmtree(staging, ignore_errors=True)
        owned = _owned(target)
        _refuse_to_overwrite(target, files, owned)
        native = {name for name in owned | files.keys() if name.endswith(_NATIVE_SUFFIXES)}
        binaries_hold = not build and all(
            name in files and _holds(target / name, files[name]) for name in native
        )
        try:
            _stage(target, staged, files)
            if build:
                build(staged)
            for name in _entries(target):
                outdated = name in owned or (is_binary(Path(name)) and not binaries_hold)
                if not outdated and not os.path.lexists(staged / name):
                    _carry(target / name, staged / name)
            _swap(staged, target, retired)
        finally:
            if target.exists() or not retired.exists():
                shutil.rmtree(staging, ignore_errors=True)


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()


def _owned(target: Path) -> set[str]:
    manifest = Manifest.read(target)
    return {FILE_NAME, *manifest.files} if manifest else set()


def _refuse_to_overwrite(target: Path, files: Mapping[str, str], owned: set[str]) -> None:
    if target.exists() and not target.is_dir():
        raise_if_any([Diagnostic(Position(str(target)), "is a file, where the package's folder must go")])
    raise_if_any(
        Diagnostic(
            Position(str(target / name)), "pagebind did not write this; move it, or choose another --out"
        )
        for name, text in files.items()
        if name not in owned and os.path.lexists(target / name) and not _holds(target / name, text)
    )


def _stage(target: Path, staged: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        if _holds(target / name, text):
            _carry(target / name, staged / name)
        else:
            (staged / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).write_bytes(text.encode())


def _entries(target: Path) -> Iterator[str]:
    """Files, links and empty folders. Bytecode is left behind: it can outlive a change within one second."""
    for folder, subfolders, names in os.walk(target):
        here = Path(folder)
        if not subfolders and not names:
            yield here.relative_to(target).as_posix()
        links = [name for name in subfolders if (here / name).is_symlink()]
        kept = [name for name in names if here.name != "__pycache__" or not name.endswith(".pyc")]
        yield from ((here / name).relative_to(target).as_posix() for name in kept + links)


def _carry(source: Path, destination: Path) -> None:
    """A hard link keeps the file's identity and time, so an unchanged file is not rewritten."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir() and not source.is_symlink():
        destination.mkdir()
        return
    try:
        os.link(source, destination, follow_symlinks=False)
    except OSError:
        shutil.copy2(source, destination, follow_symlinks=False)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _swap(staged: Path, target: Path, retired: Path) -> None:
    if not target.exists():
        staged.rename(target)
    elif not _exchange(staged, target):
        # Without an atomic exchange, the next run restores `retired` if this one dies between the two.
        target.rename(retired)
        staged.rename(target)


def _exchange(first: Path, second: Path) -> bool:
    libc, exchange_flag, current_folder = ctypes.CDLL(None), 2, -100
    one, other = os.fsencode(first), os.fsencode(second)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(current_folder, one, current_folder, other, exchange_flag) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(one, other, exchange_flag) == 0
