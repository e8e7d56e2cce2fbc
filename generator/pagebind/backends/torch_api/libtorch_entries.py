"""`[libtorch."C++ name"]`: how a class of the installed libtorch differs from its page."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from pagebind.model.diagnostics import Position


@dataclass(frozen=True, kw_only=True)
class MemberChange:
    reason: str
    absent: bool = False
    """libtorch has no such member, so it is left out."""
    when_empty: bool | int | float | str | None = None
    """The option is optional in libtorch and plain on its page, which reads this value for an empty one."""
    defaults: Mapping[str, bool | int | float | str] = field(default_factory=dict)
    """A method's default arguments that its page does not state."""
    position: Position


@dataclass(frozen=True, kw_only=True)
class LibtorchEntry:
    name: str
    family: str
    position: Position
    absent: str = ""
    """Why libtorch has no such class."""
    members: Mapping[str, MemberChange] = field(default_factory=dict)
    """By name, or for one overload by its signature, as in `UnflattenOptions(String, StringLongVector)`."""
