"""The headers, defines and libraries that `@Platform` gives for this system."""

from __future__ import annotations

import platform
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pagebind.classify.presets import platforms_of
from pagebind.model.declarations import Class, Type
from pagebind.model.diagnostics import Position

_KEYS = ("define", "cinclude", "include", "exclude", "includepath", "link", "linkpath")
_MACHINES = {"aarch64": "arm64"}


@dataclass(frozen=True)
class Listed:
    text: str
    position: Position


@dataclass(frozen=True)
class Settings:
    defines: tuple[Listed, ...]
    headers: tuple[Listed, ...]
    links: tuple[Listed, ...]
    include_folders: tuple[str, ...]
    link_folders: tuple[str, ...]


def settings_of(presets: Sequence[Class]) -> Settings:
    """Those of all presets, each after the ones that it inherits."""
    stated = [(cls.position, _stated(cls)) for cls in _parents_first(presets)]

    def texts(*keys: str) -> Iterator[tuple[str, Position]]:
        return ((text, position) for position, values in stated for key in keys for text in values[key])

    excluded = {text for text, _ in texts("exclude")}
    headers = ((text.strip('<>"'), at) for text, at in texts("cinclude", "include") if text not in excluded)
    # What follows a link name, as in `z@.1`, is for JavaCPP's loader.
    links = ((re.split("[@#!]", text)[0], at) for text, at in texts("link"))
    return Settings(
        defines=_once(texts("define")),
        headers=_once(headers),
        links=_once(links),
        include_folders=tuple(dict(texts("includepath"))),
        link_folders=tuple(dict(texts("linkpath"))),
    )


def _once(pairs: Iterator[tuple[str, Position]]) -> tuple[Listed, ...]:
    return tuple(Listed(text, position) for text, position in dict(pairs).items() if text)


def _stated(cls: Class) -> dict[str, tuple[str, ...]]:
    """As in JavaCPP, a later `@Platform` that applies replaces each list that it states."""
    machine = platform.machine()
    system = f"{platform.system().lower()}-{_MACHINES.get(machine, machine)}"
    properties = cls.annotation("Properties")
    values: dict[str, tuple[str, ...]] = dict.fromkeys(_KEYS, ())
    for each in platforms_of(cls):
        names = each.strings() or (properties.strings("names") if properties else ())
        applies = system.startswith(names or "") and not system.startswith(each.strings("not"))
        if applies and not each.strings("extension"):
            values |= {key: each.strings(key) for key in _KEYS if each.strings(key)}
    return values


def _parents_first(presets: Sequence[Class]) -> list[Class]:
    by_name = {cls.name: cls for cls in presets}
    ordered: list[Class] = []
    seen: set[str] = set()

    def visit(cls: Class) -> None:
        if cls.qualified_name not in seen:
            seen.add(cls.qualified_name)
            properties = cls.annotation("Properties")
            for parent in properties.values("inherit") if properties else ():
                if isinstance(parent, Type) and parent.name in by_name:
                    visit(by_name[parent.name])
            ordered.append(cls)

    for cls in presets:
        visit(cls)
    return ordered
