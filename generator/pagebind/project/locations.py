"""Where the specs and templates are: in the checkout that the command runs in, or else installed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

PROFILE = "profile.toml"

_PACKAGE = Path(__file__).resolve().parent.parent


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


def _is_checkout(folder: Path) -> bool:
    has_code = all((folder / part).is_dir() for part in ("templates", "generator/pagebind"))
    return has_code and any(folder.glob(f"specs/*/{PROFILE}"))
