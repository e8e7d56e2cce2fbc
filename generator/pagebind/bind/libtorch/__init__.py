"""Plans a package over the real libtorch: a C++ shim, and the pages' face on top of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from pagebind.api import Kind
from pagebind.bind.binding import Binding
from pagebind.bind.facades import RUNTIME_FACADES
from pagebind.bind.libtorch.face import Face
from pagebind.bind.libtorch.shim import shim_files
from pagebind.bind.libtorch.surface import Surface
from pagebind.bind.pages import part_of, plan_classes
from pagebind.bind.pages.catalog import Catalog
from pagebind.diagnostics import Position, raise_if_any
from pagebind.plan import Import, Part, PlannedFile
from pagebind.semantics.libtorch import LibtorchEntry


def bind_libtorch(binding: Binding) -> Part:
    surface = Surface(binding.api, binding.semantics.libtorch)
    catalog = Catalog(binding, Face(binding, surface).planners)
    catalog.imports += [
        Import("pagebind_runtime", "libtorch", "_libtorch"),
        Import(".._library", "library", "_library"),
    ]
    catalog.members_left_out |= surface.omissions
    catalog.notes += surface.notes
    plan_classes(catalog)
    raise_if_any(catalog.respelling.faults)
    face = part_of(catalog, {}, {})
    tensors = next(facade for facade in RUNTIME_FACADES if not facade.module)
    return Part(
        (*face.files, *shim_files(binding.api, surface), PlannedFile("_library.py", "python/library.py.j2")),
        (replace(tensors, doc="The API of the pages, over the real libtorch.", exports={}), *face.facades),
    )


def libtorch_classes(binding: Binding, *kinds: Kind) -> dict[str, Position]:
    """The C++ classes that the shim names, each with the place of its page."""
    surface = Surface(binding.api, binding.semantics.libtorch)
    return {
        cls.cpp_name: cls.position for cls in binding.api.of_kind(*kinds) if cls.key not in surface.absent
    }


def with_absent(binding: Binding, classes: Mapping[str, Position]) -> Binding:
    """The binding as if its semantics had declared these C++ classes absent."""
    entries = {
        name: LibtorchEntry(name=name, family="libtorch", position=position, absent="this libtorch lacks it")
        for name, position in classes.items()
    }
    return replace(
        binding, semantics=replace(binding.semantics, libtorch={**binding.semantics.libtorch, **entries})
    )
