"""Compiled files, kept for each user under a hash of everything that went into them."""

from __future__ import annotations

import atexit
import contextlib
import fcntl
import functools
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from pagebind.model.settings import cache_folder

_UNUSED_SECONDS = 30 * 24 * 3600


def digest(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def cached(name: str, make: Callable[[Path], None]) -> Path:
    """The cached file `name`; if there is none, `make` writes it to the path that it is given."""
    folder = _folder(cache_folder())
    path = folder / name
    if not path.exists():
        with open(folder / f"{name}.lock", "w") as lock:
            # The rename is what makes this safe. The lock only spares a concurrent build the same work.
            with contextlib.suppress(OSError):
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not path.exists():
                with tempfile.TemporaryDirectory(dir=folder) as scratch:
                    make(Path(scratch, name))
                    Path(scratch, name).replace(path)
            Path(lock.name).unlink(missing_ok=True)
    os.utime(path)
    return path


@functools.cache
def _folder(base: Path) -> Path:
    folder = base / "objects-1"
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        folder = Path(tempfile.mkdtemp(prefix="pagebind-"))  # a read-only home only costs time
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    _drop_unused(folder)
    return folder


def _drop_unused(folder: Path) -> None:
    oldest = time.time() - _UNUSED_SECONDS
    for entry in os.scandir(folder):
        with contextlib.suppress(OSError):
            if entry.stat().st_mtime < oldest:
                (shutil.rmtree if entry.is_dir() else os.unlink)(entry.path)
