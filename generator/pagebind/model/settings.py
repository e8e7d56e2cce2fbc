"""What several stages read from the environment. docs/settings.md lists the variables."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from pagebind.model.diagnostics import InputError, Position


def words_of(variable: str, text: str | None = None) -> list[str]:
    """A variable that holds a command or flags, split as a shell would. `text` stands in for its value."""
    try:
        return shlex.split(os.environ.get(variable, "") if text is None else text)
    except ValueError as error:
        raise InputError.at(Position(variable), f"cannot be split into words: {str(error).lower()}") from None


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "pagebind")
    return Path(os.environ.get("PAGEBIND_CACHE") or usual).expanduser().absolute()
