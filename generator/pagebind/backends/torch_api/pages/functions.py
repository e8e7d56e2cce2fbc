"""Plans the free functions: the operations of `nn.functional`, which also take their options class."""

from __future__ import annotations

from pagebind.backends.torch_api.functions import public_type
from pagebind.backends.torch_api.pages.catalog import Catalog
from pagebind.backends.torch_api.pages.plans import FreeFunctionPlan
from pagebind.backends.torch_api.pages.users import operations_of
from pagebind.model.api import Class
from pagebind.semantics.entries import OperationEntry
from pagebind.semantics.signature import Signature

_ATEN_NAMES = ("indices", "cudnn_enabled")  # parameters that only ATen has, which the runtime deals with


def plan_functions(catalog: Catalog) -> dict[str, FreeFunctionPlan]:
    """Where two options classes fit one operation, the one for functions wins over the module's."""
    emitted = [cls for cls in catalog.binding.api.of_kind("options") if cls.key in catalog.plans]
    plans = {}
    for cls in sorted(emitted, key=lambda cls: "::functional::" in cls.cpp_name):
        for operation, arguments in operations_of(cls, catalog):
            plans[operation.name] = _function(operation, cls, arguments, catalog)
    return dict(sorted(plans.items()))


def _function(
    operation: OperationEntry, options: Class, arguments: dict[str, str], catalog: Catalog
) -> FreeFunctionPlan:
    functions, respelling = catalog.binding.callables.functions(), catalog.respelling
    inputs = [
        each for each in operation.signature if each.default is None and each.name not in arguments.values()
    ]
    aten = tuple(operation.aten or ())
    known = {*operation.signature.names, *_ATEN_NAMES}
    if unknown := [each.name for each in aten if each.name not in known]:
        catalog.fault(operation.position, f"aten: {operation.name} has no argument for: {', '.join(unknown)}")
    order = f" It also takes ATen's ({', '.join(each.name for each in aten)})." if aten else ""
    return FreeFunctionPlan(
        name=operation.name,
        file=operation.family,
        doc=f"{operation.doc.strip()}\n\nTakes the arguments of `nn.functional.{operation.name}`, or its "
        f"tensors and a {options.name}.{order}",
        operation=functions[operation.name],
        returns=public_type(operation.returns, result=True),
        signature=respelling.parameters(operation.signature, functions),
        inputs=respelling.parameters(Signature(tuple(inputs)), functions),
        options=catalog.name(options),
        arguments=arguments,
        aten=tuple(each.name for each in aten),
        aten_required=sum(each.default is None for each in aten),
        table=_table_parameters(operation.name, catalog),
    )


def _table_parameters(name: str, catalog: Catalog) -> tuple[tuple[str, ...], tuple[str, ...]] | None:
    """Of the table's function that this one hides: the required ones after its tensor, and the others."""
    hidden = catalog.binding.table.functions.get(name)
    if not (hidden and hidden.is_public):
        return None
    _, *parameters = hidden.signatures[0].parameters
    required = tuple(each.name for each in parameters if not each.default)
    return required, tuple(each.name for each in parameters if each.default)
