"""Loads compiled kernels for the best instruction set, and allocates the arrays that they fill."""

from __future__ import annotations

import os
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

try:
    from . import _native
except ImportError as error:
    raise ImportError(
        f"pagebind's runtime is not compiled: run `pagebind generate`, or install pagebind again ({error})"
    ) from error

from ._native import dense, empty, get_num_threads, set_num_threads

__all__ = ["Unit", "dense", "empty", "get_num_threads", "load", "load_own", "set_num_threads"]


class Unit:
    """The kernels of one C file, as attributes: `unit.name(count, cost, *arguments)` returns a code."""

    def __init__(self, isa: str, kernels: dict[str, Callable[..., int]]) -> None:
        self._isa = isa
        for name, kernel in kernels.items():
            setattr(self, name, kernel)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., int]: ...


def load(subpackage: str | None, unit: str) -> Unit:
    """The unit `_c/<unit>.c` of a generated package, for a module of `subpackage`, one level below its root."""
    package = (subpackage or "").rpartition(".")[0]
    try:
        extension = import_module(f"{package}._kernels")
    except ModuleNotFoundError as error:
        if error.name != f"{package}._kernels":
            raise
        raise ImportError(
            f"the kernels of {package} are not compiled: run `pagebind generate` without --no-build"
        ) from None
    return _load(package, extension.lib.pb_library_address(), unit)


def load_own(unit: str) -> Unit:
    """The runtime's unit `native/kernels/<unit>.c`."""
    return _load("pagebind_runtime", _native.own_library(), unit)


def _load(package: str, library: int, unit: str) -> Unit:
    isas = _allowed_isas()
    for isa in isas:
        try:
            kernels = _native.load_unit(library, unit, isa)
        except ImportError as error:
            raise ImportError(f"cannot load {package}: {error}; run `pagebind generate` again") from None
        if kernels is not None:
            return Unit(isa, kernels)
    raise ImportError(
        f"{package} has no {unit} kernels compiled for {' or '.join(isas)}: run `pagebind generate` again"
    )


def _allowed_isas() -> tuple[str, ...]:
    supported = _native.processor_isas()
    forced = os.environ.get("PENLIGHT_ISA", "")
    if forced and forced.lower() not in supported:
        raise ImportError(f"PENLIGHT_ISA is {forced!r}, but this processor runs {' and '.join(supported)}")
    return (forced.lower(),) if forced else supported
