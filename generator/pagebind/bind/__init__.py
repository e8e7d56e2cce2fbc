"""The bind stage: joins the API with the semantics, and plans every file of the package."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from pagebind.bind.binding import Backend, Binding
from pagebind.bind.facades import RUNTIME_FACADES, bind_facades
from pagebind.bind.libtorch import bind_libtorch
from pagebind.bind.nn import bind_nn
from pagebind.bind.operations import bind_operations
from pagebind.bind.optimizers import bind_optimizers
from pagebind.bind.pages import bind_pages
from pagebind.bind.wheel import bind_wheel
from pagebind.diagnostics import Diagnostic, InputError, raise_if_any
from pagebind.plan import Part, Plan, PlannedFile

_BINDERS: Mapping[Backend, Sequence[Callable[[Binding], Part]]] = {
    "kernels": (
        bind_operations,
        bind_nn,
        bind_optimizers,
        lambda _: Part(facades=RUNTIME_FACADES),
        bind_pages,
        bind_wheel,
    ),
    "libtorch": (bind_libtorch,),
}


def bind(binding: Binding) -> Plan:
    """Runs every binder before it gives up, so that all faults are reported at once."""
    parts: list[Part] = []
    faults: list[Diagnostic] = []
    for binder in _BINDERS[binding.backend]:
        try:
            parts.append(binder(binding))
        except InputError as error:
            faults += error.diagnostics
    raise_if_any(faults)
    files = {file.path: file for part in parts for file in part.files}
    facades = bind_facades((facade for part in parts for facade in part.facades), files)
    return Plan(binding.package, (*files.values(), *facades, PlannedFile("py.typed", "python/py.typed.j2")))
