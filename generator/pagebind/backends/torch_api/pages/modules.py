"""Plans a module's class, with the bases between it and `Module` and the holders that point to it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from pagebind.backends.torch_api.entries import cpp_names
from pagebind.backends.torch_api.functions import FunctionPlan
from pagebind.backends.torch_api.pages.catalog import Catalog, LeftOutError, Planner
from pagebind.backends.torch_api.pages.methods import Methods
from pagebind.backends.torch_api.pages.names import field_name, parameter_name
from pagebind.backends.torch_api.pages.options import built_from
from pagebind.backends.torch_api.pages.plans import COMMON, Behaviour, ClassPlan, ConstructorPlan, Descriptor
from pagebind.backends.torch_api.pages.printing import print_pieces
from pagebind.backends.torch_api.pages.scopes import ModuleScopes
from pagebind.backends.torch_api.pages.types import class_of, type_of
from pagebind.backends.torch_api.pages.users import renamed, target_of, why_unbound
from pagebind.backends.torch_api.runtime_source import javacpp
from pagebind.model.api import Class, Kind, Member
from pagebind.model.literals import quote
from pagebind.semantics.code import Code, Expression, Scope
from pagebind.semantics.entries import ModuleEntry
from pagebind.semantics.pages import PrintedIf

_CLONEABLE = "torch::nn::Cloneable"


def _entry(page: Class, catalog: Catalog) -> ModuleEntry:
    binding = catalog.binding
    for name, bound in binding.pages.items():
        if bound is page:
            return binding.semantics.modules[name]
    has_entry = any(page.cpp_name in cpp_names(module) for module in binding.semantics.modules.values())
    raise LeftOutError("a module that it builds has no page" if has_entry else "it has no semantics")


def _own_bases(page: Class, catalog: Catalog) -> list[Class]:
    """The class templates above a module that no other module derives from, nearest first."""
    bases = catalog.binding.api.lineage(page)[1:]
    return [
        base
        for base in bases
        if base.cpp
        and base.cpp.arguments
        and base.cpp.name != _CLONEABLE
        and len(catalog.heirs[base.key]) == 1
    ]


def _base(cls: Class, catalog: Catalog) -> None:
    """A base that has no behaviour of its own. Those that have are planned with their module."""
    heirs = catalog.heirs.get(cls.key, [])
    if not (bound := [heir for heir in heirs if heir in catalog.binding.pages.values()]):
        raise LeftOutError("no module that derives from it is in the package")
    if cls in _own_bases(bound[0], catalog):
        catalog.need(bound[0])
        return
    file = _entry(bound[0], catalog).family if len(heirs) == 1 else COMMON
    doc = catalog.doc(cls, f"An abstract base of {', '.join(heir.name for heir in bound)}.")
    catalog.add(cls, ClassPlan(catalog.name(cls), file, doc, (_parent(cls, catalog),), constructors=()))


def _parent(cls: Class, catalog: Catalog) -> str:
    return catalog.parent(cls) or "cpp.Module"


def _module(page: Class, catalog: Catalog) -> None:
    module = _entry(page, catalog)
    if module.provided or module.forward is None:
        raise LeftOutError("its entry names no class of the runtime")
    scopes = ModuleScopes(module, page, catalog)
    chain = [page, *_own_bases(page, catalog)]
    if reason := why_unbound(module, page, catalog.binding.api):
        raise LeftOutError(reason)
    option_types = {name: catalog.need(cls) for name, cls in scopes.stored.items()}
    parent = _parent(chain[-1], catalog)
    methods = Methods(scopes, is_child=module.name in catalog.children)
    functions = methods.plans(catalog.name(chain[-1]))
    declared = {
        member.name: cls for cls in reversed(chain) for member in cls.methods if member.name == "forward"
    }
    descriptors, behaviour = _descriptors(scopes), _behaviour(scopes, methods, option_types)
    stated_name = {"_stated_name": quote(module.pages.name)} if module.pages.name else {}
    for cls in reversed(chain):
        is_home = cls is chain[-1]
        plan = ClassPlan(
            catalog.name(cls),
            module.family,
            catalog.doc(cls, module.doc if cls is page else f"The C++ base of {page.name}."),
            (parent,),
            {"_cpp_name": quote(cls.cpp_name), **stated_name},
            _constructors(cls, scopes),
            is_module=True,
            descriptors=descriptors if is_home else (),
            methods=tuple(each for each in functions if declared.get(each.name, chain[-1]) is cls),
            behaviour=behaviour if is_home else None,
        )
        catalog.add(cls, plan, javacpp("Module"))
        parent = plan.name
    _note_unused_fields(scopes, methods)


def _constructors(cls: Class, scopes: ModuleScopes) -> tuple[ConstructorPlan, ...]:
    plans: list[ConstructorPlan] = []
    for member in cls.constructors:
        if member.role in ("cast", "downcast"):
            continue
        try:
            plan = ConstructorPlan("array") if member.role == "allocator" else _constructor(member, scopes)
        except LeftOutError as reason:
            scopes.catalog.members_left_out[cls.key, member.signature] = str(reason)
            continue
        if plan not in plans:
            plans.append(plan)
    return tuple(plans)


def _constructor(member: Member, scopes: ModuleScopes) -> ConstructorPlan:
    catalog, names = scopes.catalog, [parameter_name(param.name) for param in member.params]
    if member.role == "options":
        return ConstructorPlan("options", {names[0]: type_of(member.params[0].value, catalog, "field")})
    # A convenience constructor passes its arguments on to the options' constructor of the same types.
    options = catalog.binding.api.options_of(scopes.page)
    erasures = [param.type.erasure for param in member.params]
    twins = (each for each in (options.constructors if options else ()) if each.role != "allocator")
    twin = next((each for each in twins if [p.type.erasure for p in each.params] == erasures), member)
    targets = {
        name: target_of(param, {*scopes.fields, *scopes.given})
        for name, param in zip(names, twin.params, strict=True)
    }
    if unknown := [name for name, target in targets.items() if target not in {*scopes.fields, *scopes.given}]:
        raise LeftOutError(f"its parameter {unknown[0]} is not one of the module's options")
    if lacking := sorted(name for name in scopes.given - {*names} if scopes.absent[name] is None):
        raise LeftOutError(f"it does not give {lacking[0]}, which has no default")
    types = [built_from(param, catalog) or type_of(param.value, catalog, "field") for param in member.params]
    renames = {name: target for name, target in targets.items() if name != target}
    return ConstructorPlan("values", dict(zip(names, types, strict=True)), renames)


def _descriptors(scopes: ModuleScopes) -> tuple[Descriptor, ...]:
    module, catalog, found = scopes.module, scopes.catalog, []
    for field in catalog.binding.api.fields(scopes.page):
        is_options = field.name in scopes.stored
        if not (is_options or field.name in module.state or field.name in module.pages.attributes):
            continue
        try:
            kind = type_of(field.value, catalog, "field")
        except LeftOutError as reason:
            catalog.members_left_out[field.owner, field.name] = str(reason)
            continue
        descriptor = "OptionsField" if is_options else "State"
        found.append(Descriptor(field_name(field.name), descriptor, kind.returned, kind.runtime))
    return tuple(found)


def _building_code(module: ModuleEntry) -> list[Code]:
    checks = (
        code for check in module.checks if check.face != "nn" for code in (check.require, check.message)
    )
    setup = filter(None, [module.pages.setup or module.setup])
    return [*checks, *module.state.values(), *module.pages.attributes.values(), *setup]


def _printing_code(module: ModuleEntry) -> list[Code]:
    pieces = module.pages.pieces
    return [code for p in pieces for code in ((p.when, p.text) if isinstance(p, PrintedIf) else (p,))]


def _behaviour(scopes: ModuleScopes, methods: Methods, option_types: Mapping[str, str]) -> Behaviour:
    module, respelling, scope = scopes.module, scopes.catalog.respelling, methods.scope
    groups = {
        "derive": list[Code](module.pages.fields.values()),
        "reset": _building_code(module),
        "describe": _printing_code(module),
    }
    code = [*methods.code(), *(part for group in groups.values() for part in group)]
    is_viewed = methods.is_child or any(part.mentions_self for part in code)
    named = {name for part in code for name in part.names}
    absent = {name: value for name, value in scopes.absent.items() if value and (is_viewed or name in named)}

    def expressions(table: Mapping[str, Expression]) -> dict[str, str]:
        return {name: respelling.expression(value, scope) for name, value in table.items()}

    return Behaviour(
        option_types=option_types,
        renamed=renamed(module) if is_viewed else {},
        absent={name: scopes.constant(value) for name, value in absent.items()},
        keeps_arguments=bool(scopes.given),
        derived=expressions(module.pages.fields),
        checks=respelling.checks(module.checks, scope, "pages"),
        attributes=expressions({**module.attributes, **module.pages.attributes}),
        parameters=expressions(module.parameters),
        buffers=expressions(module.buffers),
        children=expressions(module.children),
        setup=respelling.lines(module.pages.setup or module.setup, scope),
        reads=frozenset(name for name, group in groups.items() if scopes.reads_options(group)),
        pieces=print_pieces(scopes, scope),
        factory=_factory(scopes) if methods.is_child else None,
    )


def _factory(scopes: ModuleScopes) -> FunctionPlan:
    module, respelling = scopes.module, scopes.catalog.respelling
    names = [each.name for each in module.signature if each.kind in ("positional", "keyword")]
    scope = Scope(functions=scopes.functions).with_locals(module.signature.names)
    last = f"return cls._with_arguments({', '.join(f'{name}={name}' for name in names)})"
    parameters = ("cls", *respelling.parameters(module.signature, scopes.functions))
    lines = (*respelling.lines(module.prepare, scope), last)
    return FunctionPlan("_from_nn", parameters, "Self", lines, decorators=("classmethod",))


def _note_unused_fields(scopes: ModuleScopes, methods: Methods) -> None:
    module = scopes.module
    code = [*methods.code(), *_building_code(module), *module.pages.options.values()]
    used = (
        {name for part in code for name in part.names}
        | set(module.signature.names)
        | set(module.pages.fields)
    )
    for name in scopes.fields.keys() - used if not any(part.mentions_self for part in code) else ():
        scopes.catalog.notes.append(
            (f"{scopes.page.name}: the option {name}", "it is stored, but nothing reads it")
        )


def _holder(cls: Class, catalog: Catalog) -> None:
    held = class_of(cls.items[0], catalog) if cls.items else None
    if held is None or held not in catalog.binding.pages.values():
        raise LeftOutError("its module is not in the package")
    name, family = catalog.need(held), _entry(held, catalog).family
    plan = ClassPlan(catalog.name(cls), family, catalog.doc(cls, f"Shares one {held.name}, or is empty."), ())
    if parent := catalog.parent(cls):
        catalog.add(cls, replace(plan, bases=(parent,)))
    else:
        constants = {"_holds": quote(held.cpp_name)}
        if any(member.role == "default" for member in cls.constructors):
            constants["_default_module"] = name
        catalog.add(
            cls, replace(plan, bases=(f"cpp.Holder[{name}]",), constants=constants), javacpp("Holder")
        )


MODULE_PLANNERS: Mapping[Kind, Planner] = {"module": _module, "module_base": _base, "holder": _holder}
