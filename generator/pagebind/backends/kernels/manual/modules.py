"""Prints docs/modules.md."""

from __future__ import annotations

from dataclasses import dataclass

from pagebind.backends.torch_api.binding import Binding
from pagebind.backends.torch_api.specs import Specs
from pagebind.emit import render_page
from pagebind.project.inputs import Inputs
from pagebind.project.locations import Locations
from pagebind.semantics.entries import ModuleEntry


@dataclass(frozen=True)
class Row:
    call: str
    page: str
    options: str
    fields: tuple[str, ...]


@dataclass(frozen=True)
class Family:
    name: str
    modules: tuple[Row, ...]
    functions: tuple[str, ...]


def _row(module: ModuleEntry, binding: Binding) -> Row:
    stars = {"args": "*", "kwargs": "**"}
    arguments = (
        stars.get(item.kind, "") + item.name + (f"={item.default.text}" if item.default else "")
        for item in module.signature
    )
    page = binding.pages.get(module.name)
    options = binding.api.options_of(page) if page else None
    fields = tuple(field.name for field in binding.api.fields(options)) if options else ()
    call = module.name if module.provided else f"{module.name}({', '.join(arguments)})"
    return Row(call, page.name if page else "", options.name if options else "", fields)


def modules_page(inputs: Inputs) -> str:
    binding = Specs(inputs).binding(inputs.library.package)
    modules = binding.selected.modules.values()
    functions = [entry for entry in binding.selected.operations.values() if not entry.private]
    families = [
        Family(
            name,
            tuple(_row(module, binding) for module in modules if module.family == name),
            tuple(entry.name for entry in functions if entry.family == name),
        )
        for name in sorted({entry.family for entry in (*modules, *functions)})
    ]
    return render_page("kernels/manual/modules.md.j2", {"families": families}, inputs.locations.templates)


if __name__ == "__main__":
    print(modules_page(Inputs(Locations.find())), end="")
