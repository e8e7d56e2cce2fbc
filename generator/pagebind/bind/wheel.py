"""The files that let a generated package be built into a wheel of its own."""

from __future__ import annotations

from pagebind.bind.binding import Binding
from pagebind.plan import Part, PlannedFile


def bind_wheel(binding: Binding) -> Part:
    # A distribution's name cannot start or end with an underscore.
    names = {"name": binding.package, "distribution": binding.package.strip("_") or "generated"}
    return Part(
        files=(
            PlannedFile("pyproject.toml", "python/wheel/pyproject.toml.j2", names),
            PlannedFile("_wheel_hook.py", "python/wheel/hook.py.j2"),
        )
    )
