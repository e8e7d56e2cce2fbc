"""Plans the pages' face: the classes of the API under their own names, one file a family, and the report."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from pagebind.backends.torch_api.binding import Binding
from pagebind.backends.torch_api.pages.catalog import Catalog, LeftOutError
from pagebind.backends.torch_api.pages.functions import plan_functions
from pagebind.backends.torch_api.pages.modules import MODULE_PLANNERS
from pagebind.backends.torch_api.pages.optimizers import OPTIMIZER_PLANNERS
from pagebind.backends.torch_api.pages.options import plan_options
from pagebind.backends.torch_api.pages.plans import COMMON, FreeFunctionPlan
from pagebind.backends.torch_api.pages.report import plan_report
from pagebind.backends.torch_api.pages.values import VALUE_PLANNERS
from pagebind.backends.torch_api.parts import Facade, Part
from pagebind.model.diagnostics import InputError, Position, raise_if_any
from pagebind.model.plan import Import, PlannedFile


def bind_pages(binding: Binding) -> Part:
    catalog = Catalog(
        binding, {**VALUE_PLANNERS, **MODULE_PLANNERS, **OPTIMIZER_PLANNERS, "options": plan_options}
    )
    plan_classes(catalog)
    functions = plan_functions(catalog)
    raise_if_any(catalog.respelling.faults)
    if not (binding.selected.modules or binding.selected.optimizers or binding.selected.operations):
        check_selection(catalog)
    operations = {
        name: f"._ops.{entry.family}"
        for name, entry in binding.selected.operations.items()
        if not entry.private and name not in binding.table.functions
    }
    return part_of(catalog, functions, operations)


def check_selection(catalog: Catalog, cause: str = "") -> None:
    """Refuses an `--only` that gives no class. The runtime's come with any, so they count only if asked for."""
    binding, only = catalog.binding, catalog.binding.only
    asked = [cls for cls in binding.api if cls.name in only or cls.key in only]
    asked += (page for name, page in binding.pages.items() if name in only)
    if only and not (catalog.plans or any(catalog.has(cls.key) for cls in asked)):
        if asked:
            cause = f"{asked[0].name} is left out: {catalog.left_out[asked[0].key]}"
        raise InputError.at(Position("--only"), f"nothing can be bound: {cause}")


def plan_classes(catalog: Catalog) -> None:
    """Modules go first, so that each stands in its file with its options and its bases."""
    for cls in (*catalog.binding.pages.values(), *catalog.binding.api):
        with suppress(LeftOutError):
            catalog.need(cls)


def part_of(catalog: Catalog, functions: Mapping[str, FreeFunctionPlan], others: Mapping[str, str]) -> Part:
    """The files and public names for what is planned. `others` are more names for the top level."""
    api, plans = catalog.binding.api, catalog.plans.values()
    provided = {
        catalog.name(api[key]): source for key, source in catalog.provided.items() if "." not in api[key].name
    }
    aliases = {name: source.name for name, source in provided.items() if name != source.name}
    classes = {plan.name: plan.file for plan in plans} | dict.fromkeys(aliases, COMMON)
    homes = classes | {plan.name: plan.file for plan in functions.values()}
    files = []
    for file in sorted({*homes.values()}):
        siblings = [Import(f".{home}", name) for name, home in classes.items() if home != file]
        context = {
            "family": "" if file == COMMON else file,
            "imports": (*catalog.binding.callables.imports, *catalog.imports, *provided.values(), *siblings),
            "aliases": aliases if file == COMMON else {},
            "classes": [plan for plan in plans if plan.file == file],
            "functions": [plan for plan in functions.values() if plan.file == file],
        }
        files.append(PlannedFile(f"_pages/{file}.py", "torch_api/pages/family.py.j2", context))
    files.append(
        PlannedFile("_pages/__init__.py", "torch_api/subpackage.py.j2", {"doc": "The API of the pages."})
    )
    files.append(PlannedFile("REPORT.md", "torch_api/pages/report.md.j2", {"report": plan_report(catalog)}))
    exports = {**others, **{name: source.module for name, source in provided.items()}}
    exports |= {name: f"._pages.{home}" for name, home in homes.items()}
    facade = Facade(
        "", exports=dict(sorted(exports.items())), runtime=("pagebind_runtime.torch.pages.public",)
    )
    return Part(tuple(files), (facade,))
