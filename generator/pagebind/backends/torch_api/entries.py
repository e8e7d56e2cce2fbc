"""The sections that PyTorch's specs add to the semantics, and the C++ names that entries stand for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from pagebind.backends.torch_api.table.calls import CallsEntry
from pagebind.backends.torch_api.table.entries import TensorEntry
from pagebind.model.diagnostics import Position
from pagebind.semantics.entries import ClassEntry, Entry, ModuleEntry, OptimizerEntry, OptionsEntry, Semantics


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
class LibtorchEntry(Entry):
    """How the class of the installed libtorch whose C++ name is NAME differs from its page."""

    absent: str = ""
    """Why libtorch has no such class."""
    members: Mapping[str, MemberChange] = field(default_factory=dict)
    """By name, or for one overload by its signature, as in `UnflattenOptions(String, StringLongVector)`."""


@dataclass(frozen=True, kw_only=True)
class HomeEntry(Entry):
    """`nn.modules.NAME`, the longer path by which PyTorch code imports some layers and their base classes."""

    families: tuple[str, ...]
    """It offers the modules of these."""
    bases: tuple[str, ...] = ()
    """The runtime's classes that it offers too, and that a module may name as its `base`."""

    def __post_init__(self) -> None:
        self._require_identifiers(*self.bases)


@dataclass(frozen=True, kw_only=True)
class TorchSemantics(Semantics):
    homes: Mapping[str, HomeEntry] = field(metadata={"section": "home"})
    libtorch: Mapping[str, LibtorchEntry] = field(metadata={"section": "libtorch"})
    table: Mapping[str, TensorEntry] = field(metadata={"section": "tensor"})
    calls: Mapping[str, CallsEntry] = field(metadata={"section": "calls"})


PagedEntry = ModuleEntry | OptimizerEntry | OptionsEntry | ClassEntry


def cpp_names(entry: PagedEntry) -> tuple[str, ...]:
    """The C++ names that an entry's page may have, with the current one first."""
    if isinstance(entry, ModuleEntry):
        return (entry.cpp or f"torch::nn::{entry.name}Impl", *entry.formerly)
    if isinstance(entry, OptimizerEntry):
        return (f"torch::optim::{entry.name}",)
    return (entry.name, *entry.formerly)


def page_names(entry: ModuleEntry | OptimizerEntry) -> list[str]:
    """JavaCPP names a page after its C++ class, so no other page needs reading to find it."""
    return [name.rpartition("::")[2] for name in cpp_names(entry)]
