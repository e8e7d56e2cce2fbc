"""The files that let a generated package be built into a wheel of its own."""

from __future__ import annotations

from pathlib import Path

from pagebind.backends.torch_api.binding import Binding
from pagebind.backends.torch_api.parts import Part
from pagebind.model.plan import PlannedFile


def bind_wheel(binding: Binding) -> Part:
    # A distribution's name cannot start or end with an underscore.
    names = {"name": binding.package, "distribution": binding.package.strip("_") or "generated"}
    return Part(
        files=(
            PlannedFile("pyproject.toml", "kernels/wheel/pyproject.toml.j2", names),
            PlannedFile("_wheel_hook.py", source=Path(__file__).with_name("copied") / "_wheel_hook.py"),
        )
    )
