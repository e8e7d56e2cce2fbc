"""Where a command takes pages, Maven coordinates such as `org.example:name:1.0` stand for their Javadoc jar."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from pagebind.model.diagnostics import InputError, Position

if TYPE_CHECKING:
    from pagebind.project.maven import Maven

_PART = r"\w[\w.+-]*"
_ATTEMPT = re.compile(rf"{_PART}(:[^:/]*)+")
_COORDINATES = re.compile(rf"{_PART}:{_PART}:{_PART}")


@dataclass(frozen=True)
class Published:
    """The coordinates among a run's pages, and where they are looked up."""

    coordinates: tuple[str, ...] = ()
    repositories: tuple[str, ...] = ()

    @classmethod
    def among(cls, pages: Iterable[Path], repositories: Iterable[str]) -> Published:
        named = tuple(str(path) for path in pages if _ATTEMPT.fullmatch(str(path)) and not path.exists())
        for word in named:
            if not _COORDINATES.fullmatch(word):
                message = "it is neither a file nor Maven coordinates, which are GROUP:ARTIFACT:VERSION"
                raise InputError.at(Position(word), message)
        places = tuple(map(_repository, repositories))
        if places and not named:
            raise InputError.at(Position("--repository"), "it needs pages given as GROUP:ARTIFACT:VERSION")
        return cls(named, places)

    def fetched(self, pages: Iterable[Path]) -> tuple[Path, ...]:
        """The pages, with a Javadoc jar in place of any coordinates."""
        return tuple(
            self._maven().javadoc(str(path)) if str(path) in self.coordinates else path for path in pages
        )

    def jars(self) -> tuple[Path, ...]:
        """The libraries' own jars and their dependencies, fetched if need be."""
        return self._maven().jars(self.coordinates) if self.coordinates else ()

    def _maven(self) -> Maven:
        # Most runs need no HTTP client, and importing one is slow.
        from pagebind.project.maven import Maven

        return Maven(self.repositories)


def _repository(given: str) -> str:
    place = Position("--repository")
    try:
        url = urlsplit(given)
    except ValueError as error:
        raise InputError.at(place, f"{given} is not a URL: {error}") from None
    if url.scheme in ("http", "https") and url.netloc:
        if "@" in url.netloc:
            raise InputError.at(place, "a login does not belong in a command; put it in ~/.netrc")
        return given.rstrip("/")
    folder = unquote(url.path) if url.scheme == "file" else given
    if not os.path.isdir(folder):
        raise InputError.at(place, f"{given} is neither a folder nor an http or https URL")
    return os.path.abspath(folder)
