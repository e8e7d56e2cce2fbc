"""Finds the modules and operations that take each options class."""

from __future__ import annotations

import ast
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass

from pagebind.backends.torch_api.binding import Binding
from pagebind.backends.torch_api.pages.catalog import Catalog
from pagebind.backends.torch_api.pages.names import field_name, parameter_name
from pagebind.model.api import Api, Class, Parameter
from pagebind.model.diagnostics import Diagnostic, Position
from pagebind.semantics.code import Expression
from pagebind.semantics.entries import ModuleEntry, OperationEntry
from pagebind.semantics.signature import Signature


@dataclass(frozen=True)
class User:
    name: str
    family: str
    position: Position
    defaults: Mapping[str, Expression | None]
    """Those of its signature, by the name of the field."""


def stored_options(page: Class, api: Api) -> dict[str, Class]:
    """The options objects that a module keeps, by accessor; the one that `forward` reads comes first."""
    held = ((field.name, api.get(field.value.cls)) for field in api.fields(page))
    return {name: cls for name, cls in held if cls and cls.kind == "options"}


def constructor_arguments(module: ModuleEntry, page: Class, api: Api) -> set[str]:
    """The arguments of the `nn` signature that a page with no options class takes directly."""
    if stored_options(page, api):
        return set()
    constructors = (
        member for member in page.constructors if member.role not in ("cast", "downcast", "allocator")
    )
    return {parameter_name(param.name) for member in constructors for param in member.params} & {
        *module.signature.names
    }


def why_unbound(module: ModuleEntry, page: Class, api: Api) -> str | None:
    """What the pages lack of a module's options, so that only the `nn` face can have it."""
    stored = stored_options(page, api)
    for field in api.fields(page):
        if field.name == "options" and field.name not in stored:
            return f"its options class {field.type.name} has no page"
    given = {*module.pages.options, *constructor_arguments(module, page, api)}
    for options in list(stored.values())[:1]:
        given |= {field_name(field.name) for field in options.fields}
        given |= {target_of(param, given) for member in options.constructors for param in member.params}
    nn_only = (module.prepare, module.repr)
    for parameter in module.signature:
        is_required = parameter.default is None and parameter.kind in ("positional", "keyword")
        if (
            is_required
            and parameter.name not in given
            and any(parameter.name in code.names for code in module.code() if code not in nn_only)
        ):
            return f"neither an option nor a constructor of its pages gives {parameter.name}, which has no default"
    return None


def unbound_modules(binding: Binding) -> Iterator[Diagnostic]:
    for name, page in binding.pages.items():
        if reason := why_unbound(binding.semantics.modules[name], page, binding.api):
            yield Diagnostic(page.position, f"{page.name} is left out, and only nn.{name} is made: {reason}")


def target_of(param: Parameter, fields: Container[str]) -> str:
    """The field that a constructor's parameter sets."""
    name = field_name(param.name)
    return name if name in fields else field_name(param.name.rstrip("_").removesuffix("_options"))


def renamed(module: ModuleEntry) -> dict[str, str]:
    """The fields that only have another name in the `nn` signature, by that name."""
    return {name: code.text for name, code in module.pages.options.items() if code.text.isidentifier()}


def _defaults(signature: Signature, fields: Mapping[str, str]) -> dict[str, Expression | None]:
    return {fields.get(parameter.name, parameter.name): parameter.default for parameter in signature}


def modules_of(cls: Class, catalog: Catalog) -> list[ModuleEntry]:
    modules = catalog.binding.semantics.modules
    return [modules[name] for name, keys in catalog.options_taken.items() if cls.key in keys]


def users_of(cls: Class, catalog: Catalog) -> list[User]:
    users = [
        User(
            f"{module.name}Impl", module.family, module.position, _defaults(module.signature, renamed(module))
        )
        for module in modules_of(cls, catalog)
    ]
    for operation, arguments in operations_of(cls, catalog):
        fields = {argument: field for field, argument in arguments.items()}
        defaults = _defaults(operation.signature, fields)
        users.append(User(operation.name, operation.family, operation.position, defaults))
    return users


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def _called(module: ModuleEntry) -> list[str]:
    """The operation whose result `forward` returns."""
    match module.forward.body.tree.body[-1] if module.forward else None:
        case ast.Expr(ast.Call(func=ast.Name(name))):
            return [name]
    return []


def operations_of(cls: Class, catalog: Catalog) -> list[tuple[OperationEntry, dict[str, str]]]:
    """The operations that have an argument for every field of `cls`, each with those arguments by field."""
    operations, entry = catalog.binding.selected.operations, catalog.options_entries.get(cls.cpp_name)
    modules = modules_of(cls, catalog)
    stem = _folded(cls.name.removesuffix("Options").removesuffix("Func"))
    names = [name for name in operations if _folded(name) == stem]
    names += [*(entry.functions if entry else ()), *(name for module in modules for name in _called(module))]
    aliases = {field: name for module in modules for name, field in renamed(module).items()}
    aliases |= entry.arguments if entry else {}
    found = []
    for operation in (operations[name] for name in dict.fromkeys(names) if name in operations):
        known = operation.signature.names
        fields = (field_name(field.name) for field in cls.fields)
        arguments = {name: name if name in known else aliases.get(name, name) for name in fields}
        if not operation.private and set(arguments.values()) <= set(known):
            found.append((operation, arguments))
        elif entry and operation.name in entry.functions:
            lacking = ", ".join(sorted(set(arguments.values()) - set(known)))
            catalog.fault(entry.position, f"{operation.name} is private, or has no argument for: {lacking}")
    return found
