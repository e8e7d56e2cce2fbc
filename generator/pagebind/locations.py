"""Where the specs and templates are: in the checkout that the command runs in, or else installed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Locations:
    specs: Path
    templates: Path
    checkout: Path | None
    """The checkout around the working directory."""

    @classmethod
    def find(cls) -> Locations:
        here = Path.cwd()
        checkout = next(filter(_is_checkout, (here, *here.parents)), None)
        if checkout is None and (_PACKAGE / "_specs").is_dir():
            return cls(_PACKAGE / "_specs", _PACKAGE / "_templates", None)
        root = checkout or _PACKAGE.parent.parent
        return cls(root / "specs", root / "templates", checkout)

    @property
    def default_out(self) -> Path:
        return (self.checkout or Path.cwd()) / "generated"

    def label(self, path: Path) -> str:
        """A name for an input that does not depend on where pagebind's own specs are."""
        path = path.resolve()
        return (
            f"specs/{path.relative_to(self.specs).as_posix()}"
            if path.is_relative_to(self.specs)
            else str(path)
        )

    def path(self, label: str) -> Path:
        return self.specs / label.removeprefix("specs/")


def _is_checkout(folder: Path) -> bool:
    return all(
        (folder / part).is_dir() for part in ("specs/semantics", "templates/python", "generator/pagebind")
    )
