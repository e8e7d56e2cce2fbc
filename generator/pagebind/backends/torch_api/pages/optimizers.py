"""Plans optimizers: their constructors from the page, over the rule that `optim` uses too."""

from __future__ import annotations

from collections.abc import Mapping

from pagebind.backends.torch_api.pages.catalog import Catalog, LeftOutError, Planner, by_cpp_name
from pagebind.backends.torch_api.pages.names import parameter_name
from pagebind.backends.torch_api.pages.plans import ClassPlan, ConstructorPlan
from pagebind.backends.torch_api.pages.types import type_of
from pagebind.model.api import Class, Kind, Member
from pagebind.model.plan import Import


def _constructor(member: Member, catalog: Catalog) -> ConstructorPlan:
    """The runtime knows the parameters by their types, whatever a release calls them."""
    parameters, targets = {}, {}
    for param in member.params:
        name, value = parameter_name(param.name), param.value
        parameters[name] = type_of(value, catalog, "item")
        if value.form != "vector":
            target = "defaults"
        else:
            target = "params" if value.items[0].form == "tensor" else "param_groups"
        if target != name:
            targets[name] = target
    return ConstructorPlan("values", parameters, targets)


def _optimizer(cls: Class, catalog: Catalog) -> None:
    entry = by_cpp_name(catalog.binding.selected.optimizers.values(), catalog.binding.api).get(cls.cpp_name)
    options, parent = catalog.binding.api.options_of(cls), catalog.parent(cls)
    if entry is None:
        raise LeftOutError("it has no semantics")
    if options is None or parent is None:
        raise LeftOutError("its options or its base have no page")
    constants = {"_rule": entry.rule, "_options_type": catalog.need(options)}
    constructors = []
    for member in cls.constructors:
        try:
            if member.role != "cast":
                constructors.append(_constructor(member, catalog))
        except LeftOutError as reason:
            catalog.members_left_out[cls.key, member.signature] = str(reason)
    catalog.imports.append(Import("..optim._rules", entry.rule))
    doc = catalog.doc(cls, entry.doc)
    catalog.add(
        cls, ClassPlan(catalog.name(cls), entry.family, doc, (parent,), constants, tuple(constructors))
    )


def _state(cls: Class, catalog: Catalog) -> None:
    raise LeftOutError("no member of the pages passes an optimizer's state; its save and load keep it")


OPTIMIZER_PLANNERS: Mapping[Kind, Planner] = {"optimizer": _optimizer, "optimizer_state": _state}
