"""The back ends, and which of them takes some pages."""

from __future__ import annotations

from collections.abc import Mapping

from pagebind.backends.cffi.backend import OverCffi
from pagebind.backends.jpype.backend import OverJpype
from pagebind.backends.kernels.backend import Kernels
from pagebind.backends.libtorch.backend import OverLibtorch
from pagebind.backends.protocol import Backend
from pagebind.model.diagnostics import InputError, Position
from pagebind.project.inputs import Inputs

# Without --backend, the first that fits is taken.
_ALL: tuple[Backend, ...] = (
    Kernels(),
    OverLibtorch(),
    OverCffi(),
    OverJpype(),
)

BACKENDS: Mapping[str, Backend] = {backend.name: backend for backend in _ALL}


def first_fit(inputs: Inputs) -> Backend | None:
    return next((backend for backend in _ALL if backend.misfit(inputs) is None), None)


def choose(inputs: Inputs, name: str | None) -> Backend:
    """The named back end, or else the first that fits. Pages that do not fit it are bad input."""
    place = Position(", ".join(map(str, inputs.pages)) or inputs.library.name)
    if name is None:
        if fitting := first_fit(inputs):
            return fitting
        reasons = dict.fromkeys(str(backend.misfit(inputs)) for backend in _ALL)
        raise InputError.at(place, f"no back end fits these pages: {'; '.join(reasons)}")
    if reason := BACKENDS[name].misfit(inputs):
        advice = f"; use --backend {fitting.name}" if (fitting := first_fit(inputs)) else ""
        raise InputError.at(place, f"--backend {name} does not fit these pages: {reason}{advice}")
    return BACKENDS[name]
