"""`manifest.json`: what a package was generated from, and which files in it are the generator's."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from pagebind.diagnostics import InputError, Position

FORMAT = 1
FILE_NAME = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    package: str
    backend: str
    pages: tuple[str, ...]
    """The `--pages`, `--specs` and `--only` of the run, so that `verify` can read the same inputs."""
    specs: tuple[str, ...]
    only: tuple[str, ...]
    inputs: Mapping[str, str]
    files: Mapping[str, str]

    def text(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n"

    @classmethod
    def read(cls, folder: Path) -> Manifest | None:
        """The manifest of the package in `folder`, or None where there is none."""
        path = folder / FILE_NAME
        if not path.exists():
            return None
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields.pop("format")) != FORMAT:
                message = f"format {version!r} is not known; this pagebind reads format {FORMAT}"
                raise InputError.at(Position(str(path)), message)
            lists = {key: tuple(fields[key]) for key in ("pages", "specs", "only")}
            tables = {key: dict(fields[key]) for key in ("inputs", "files")}
            return cls(**fields | lists | tables)
        except (ValueError, TypeError, KeyError, AttributeError):
            message = "not a manifest that pagebind wrote; move the folder away, or choose another --out"
            raise InputError.at(Position(str(path)), message) from None


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
