"""What `--only` picks of a preset."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from pagebind.backends.cffi.pages.preset import Member, Preset
from pagebind.model.declarations import Class
from pagebind.model.diagnostics import Diagnostic, Position, raise_if_any, suggestion


@dataclass(frozen=True)
class Selection:
    members: tuple[Member, ...]
    classes: tuple[Class, ...]

    def within(self, other: Selection) -> Selection:
        members, classes = (
            {each.name for each in other.members},
            {each.qualified_name for each in other.classes},
        )
        return Selection(
            tuple(each for each in self.members if each.name in members),
            tuple(each for each in self.classes if each.qualified_name in classes),
        )


def select(preset: Preset, patterns: Sequence[str]) -> Selection:
    """Everything, or else what the names and shell patterns match. A class of globals stands for its members."""
    if not patterns:
        return Selection(tuple(preset.members), preset.classes)
    spellings = {
        cls.qualified_name: (cls.qualified_name, cls.name, preset.short_name(cls)) for cls in preset.classes
    }
    known = {
        *(member.name for member in preset.members),
        *(name for names in spellings.values() for name in names),
    }
    matches = {pattern: {name for name in known if fnmatchcase(name, pattern)} for pattern in patterns}
    raise_if_any(
        Diagnostic(
            Position("--only"),
            f"the pages have no class, function or constant {pattern}{suggestion(pattern, known)}",
        )
        for pattern, names in matches.items()
        if not names
    )
    wanted = {name for names in matches.values() for name in names}
    whole = {key for key, names in spellings.items() if not set(patterns).isdisjoint(names)}
    return Selection(
        tuple(each for each in preset.members if each.name in wanted or each.owner.qualified_name in whole),
        tuple(cls for cls in preset.classes if not wanted.isdisjoint(spellings[cls.qualified_name])),
    )
