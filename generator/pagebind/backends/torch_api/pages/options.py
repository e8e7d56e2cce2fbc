"""Plans options classes: their fields from the page, and their defaults from the semantics."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from pagebind.backends.torch_api.pages.catalog import Catalog, LeftOutError
from pagebind.backends.torch_api.pages.names import field_name, parameter_name
from pagebind.backends.torch_api.pages.plans import ClassPlan, ConstructorPlan, FieldPlan, TypePlan
from pagebind.backends.torch_api.pages.types import class_of, nullable, type_of
from pagebind.backends.torch_api.pages.users import User, target_of, users_of
from pagebind.backends.torch_api.runtime_source import javacpp
from pagebind.model.api import Class, Member, Parameter, Value
from pagebind.model.diagnostics import Position
from pagebind.model.plan import Import
from pagebind.semantics.code import Expression, Scope


@dataclass(frozen=True)
class _Defaults:
    """Where a class's defaults come from. A field that is listed without one maps to None."""

    values: Mapping[str, Expression | None]
    position: Position
    family: str
    doc: str
    source: str


def plan_options(cls: Class, catalog: Catalog) -> None:
    if cls.missing_base not in (None, "Pointer"):
        raise LeftOutError(f"its base {cls.missing_base} has no page")
    users = users_of(cls, catalog)
    defaults = _defaults(cls, users, catalog)
    entry = catalog.entries.get(cls.cpp_name)
    bases = [catalog.parent(cls) or "cpp.Options"]
    runtime_base = javacpp("Options")
    if entry and entry.runtime:
        source, runtime_base = catalog.runtime_class(entry)
        catalog.imports.append(Import(source.module, source.name, f"_{source.name}"))
        bases = [f"_{source.name}", *filter(None, [catalog.parent(cls)])]
    values = {field_name(field.name): field for field in cls.fields}
    types = {name: _field_type(field.name, field.value, catalog) for name, field in values.items()}
    constructors = _constructors(cls, types, catalog)
    given = [
        {each.targets.get(name, name) for name in each.parameters}
        for each in constructors
        if each.action != "array"
    ]
    fields = []
    for name, kind in types.items():
        field = values.get(name)
        default = _default(name, field.value if field else None, defaults, users)
        if default is None and not all(name in names for names in given):
            place = f"{field.position}" if field else cls.name
            catalog.fault(
                defaults.position,
                f"{cls.name}.{name} ({place}) has no default: give one in {defaults.source}",
            )
        doc = catalog.member_doc(cls, field.name) if field else ""
        follows = default.text if default and default.text in types else ""
        spelled = "" if follows or default is None else _constant(default, catalog)
        fields.append(FieldPlan(name, kind, spelled, follows, doc))
    _check_followers(fields, defaults, catalog)
    plan = ClassPlan(
        catalog.name(cls),
        defaults.family,
        catalog.doc(cls, defaults.doc),
        tuple(bases),
        constructors=tuple(constructors),
        fields=tuple(fields),
    )
    catalog.add(cls, plan, runtime_base)


def _defaults(cls: Class, users: list[User], catalog: Catalog) -> _Defaults:
    names = " and ".join(dict.fromkeys(user.name for user in users))
    doc = f"The options of {names}." if users else f"The options `{cls.cpp_name}`."
    section = f'[options."{cls.cpp_name}"]'
    if entry := catalog.options_entries.get(cls.cpp_name):
        values = {parameter.name: parameter.default for parameter in entry.defaults}
        return _Defaults(values, entry.defaults.position, entry.family, entry.doc or doc, section)
    if not users:
        raise LeftOutError("it has no semantics, and no module or function takes it")
    values = {name: default for user in reversed(users) for name, default in user.defaults.items()}
    return _Defaults(values, users[0].position, users[0].family, doc, f"an entry {section}")


def _default(name: str, value: Value | None, defaults: _Defaults, users: list[User]) -> Expression | None:
    """None cannot be the default of a field that a release has made plain; torch.nn's may serve then."""
    candidates = [defaults.values.get(name)]
    if candidates[0] and candidates[0].text == "None":
        candidates += [user.defaults.get(name) for user in users]
    can_be_unset = value is None or value.form in ("optional", "tensor", "object", "opaque")
    return next((code for code in candidates if code and (can_be_unset or code.text != "None")), None)


def _constant(default: Expression, catalog: Catalog) -> str:
    return catalog.respelling.expression(default, Scope(functions={"math": "math", "float": "float"}))


def _check_followers(fields: list[FieldPlan], defaults: _Defaults, catalog: Catalog) -> None:
    order = [field.name for field in fields]
    for field in fields:
        leader = fields[order.index(field.follows)] if field.follows else None
        if leader and leader.follows:
            catalog.fault(
                defaults.position, f"{field.name} follows {leader.name}, which follows another field"
            )


def _field_type(name: str, value: Value, catalog: Catalog) -> TypePlan:
    try:
        return type_of(value, catalog, "field")
    except LeftOutError as reason:
        raise LeftOutError(f"its field {name}: {reason}") from None


def _constructors(cls: Class, types: dict[str, TypePlan], catalog: Catalog) -> list[ConstructorPlan]:
    """Adds to `types` any field that only constructors reach, because Java has no class for its type."""
    plans: list[ConstructorPlan] = []
    for member in cls.constructors:
        if member.role == "cast":
            continue
        try:
            plan = (
                ConstructorPlan("array")
                if member.role == "allocator"
                else _from_values(member, types, catalog)
            )
        except LeftOutError as reason:
            catalog.members_left_out[cls.key, member.signature] = str(reason)
            continue
        if plan not in plans:  # Java has one overload for String and one for BytePointer
            plans.append(plan)
    return plans


def _from_values(member: Member, types: dict[str, TypePlan], catalog: Catalog) -> ConstructorPlan:
    if member.role == "copy":
        raise LeftOutError("copy.copy() copies options, and the pointer cast has this signature")
    parameters, targets = {}, {}
    for param in member.params:
        name, target = parameter_name(param.name), target_of(param, types)
        kind = built_from(param, catalog)
        parameters[name] = kind or type_of(param.value, catalog, "field")
        types.setdefault(target, nullable() if kind else parameters[name])
        if target != name:
            targets[name] = target
    return ConstructorPlan("values", parameters, targets)


def built_from(param: Parameter, catalog: Catalog) -> TypePlan | None:
    """The type of a parameter that stands for the module which its options describe."""
    api, options = catalog.binding.api, class_of(param.value, catalog)
    if options is None or options.kind != "options":
        return None
    for page in catalog.binding.pages.values():
        if api.options_of(page) is options:
            name, module = catalog.need(options), catalog.need(page)
            return TypePlan(f"cpp.BuiltFrom({name}, {module})", f"{name} | {module}", module)
    raise LeftOutError(f"no bound module is built from a {options.name}")
