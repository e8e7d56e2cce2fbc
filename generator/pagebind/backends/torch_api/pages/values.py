"""Plans the classes that need no semantics: tags, variants and containers, and those of the runtime."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from pagebind.backends.torch_api.entries import cpp_names
from pagebind.backends.torch_api.pages.catalog import Catalog, LeftOutError, Planner
from pagebind.backends.torch_api.pages.names import field_name, parameter_name
from pagebind.backends.torch_api.pages.plans import COMMON, ClassPlan, ConstructorPlan, Descriptor, TypePlan
from pagebind.backends.torch_api.pages.types import any_length, class_of, type_of
from pagebind.backends.torch_api.runtime_source import javacpp
from pagebind.model.api import Class, Kind, Value
from pagebind.model.literals import quote
from pagebind.model.plan import Import
from pagebind.semantics.code import Code, Scope

_OUTSIDE = "it is no module, options class or value type that they use"


def tuple_of(items: Iterable[str]) -> str:
    listed = list(items)
    return f"({', '.join(listed)}{',' * (len(listed) == 1)})"


def _plan(cls: Class, catalog: Catalog, base: str, doc: str, **constants: str) -> ClassPlan:
    entry = catalog.entries.get(cls.cpp_name)
    if any(member.role == "allocator" for member in cls.constructors) and cls.kind != "tag":
        constants["_constructors"] = "cpp.overloads(cpp.ALLOCATOR)"
    return ClassPlan(
        catalog.name(cls), COMMON, catalog.doc(cls, (entry and entry.doc) or doc), (base,), constants
    )


def _item(value: Value, catalog: Catalog) -> TypePlan:
    """The common file imports no family, so a container of a family's class cannot be in it."""
    cls = class_of(value, catalog) if value.form == "object" else None
    if cls and cls.kind not in ("module", "module_base"):
        catalog.need(cls)
        if cls.key in catalog.plans and catalog.plans[cls.key].file != COMMON:
            raise LeftOutError(f"it holds a {cls.name}, which no bound member passes that way")
    return type_of(value, catalog, "operand")


def tag_value(cls: Class, catalog: Catalog) -> str:
    entry = catalog.entries.get(cls.cpp_name)
    return (entry and entry.value) or cls.cpp_name.rpartition("::")[2].removeprefix("k").lower()


def _tag(cls: Class, catalog: Catalog) -> None:
    if any(member.role == "method" for member in cls.methods):  # a helper that shares the tags' namespace
        raise LeftOutError(_OUTSIDE)
    value = tag_value(cls, catalog)
    plan = _plan(cls, catalog, "cpp.Tag", f"The choice that torch.nn spells {value!r}.", _value=quote(value))
    catalog.add(cls, plan, javacpp("Tag"))


def _getters(items: list[TypePlan]) -> tuple[Descriptor, ...]:
    return tuple(Descriptor(f"get{i}", "Getter", item.returned, str(i)) for i, item in enumerate(items))


def _initial(value: Value, catalog: Catalog) -> str:
    if value.form == "tag" and (tag := class_of(value, catalog)):
        return quote(tag_value(tag, catalog))
    if value.form == "array":
        return tuple_of([_initial(value.items[0], catalog)] * (value.length or 0))
    zeros = {"bool": "False", "int": "0", "float": "0.0", "string": '""', "vector": "()"}
    return zeros.get(value.form, "None")


def _variant(cls: Class, catalog: Catalog) -> None:
    items = [_item(item, catalog) for item in cls.items]
    names = [item.name or str(item) if item.form == "tag" else str(item) for item in cls.items]
    plan = _plan(
        cls,
        catalog,
        "cpp.Variant",
        f"Holds one of {', '.join(names)}: at first, the first.",
        _alternatives=tuple_of(item.runtime for item in items),
        _initial=_initial(cls.items[0], catalog),
    )
    catalog.add(cls, replace(plan, descriptors=_getters(items)), javacpp("Variant"))


def _optional(cls: Class, catalog: Catalog) -> None:
    _item(cls.items[0], catalog)
    item = any_length(cls.items[0], catalog)
    doc = f"A value of type {cls.items[0]}, or nothing."
    plan = _plan(cls, catalog, f"cpp.Optional[{item.returned}]", doc, _element=item.runtime)
    catalog.add(cls, plan, javacpp("Optional"))


def _vector(cls: Class, catalog: Catalog) -> None:
    if cls.cpp is None or cls.cpp.name != "std::vector":
        raise LeftOutError("a list or a vector is accepted in its place")
    (value,), doc = cls.items, f"A vector of {cls.items[0]}."
    if value.cpp and value.cpp.name == "std::pair":
        elements = ", ".join(_item(item, catalog).runtime for item in value.items)
        plan = _plan(cls, catalog, "cpp.PairVector", doc, _element=f"cpp.Pair._of({elements})")
        catalog.add(cls, plan, javacpp("PairVector"))
        return
    item = type_of(value, catalog, "item") if value.form == "tensor" else _item(value, catalog)
    catalog.add(
        cls,
        _plan(cls, catalog, f"cpp.Vector[{item.returned}]", doc, _element=item.runtime),
        javacpp("Vector"),
    )


def _tuple(cls: Class, catalog: Catalog) -> None:
    items = [_item(item, catalog) for item in cls.items]
    base = "Pair" if cls.cpp and cls.cpp.name == "std::pair" else "Tuple"
    doc = f"A tuple of {', '.join(map(str, cls.items))}."
    plan = _plan(cls, catalog, f"cpp.{base}", doc, _elements=tuple_of(item.runtime for item in items))
    catalog.add(cls, replace(plan, descriptors=_getters(items)), javacpp(base))


def _struct(cls: Class, catalog: Catalog) -> None:
    if not cls.cpp_name.startswith("torch::nn::") or cls.bases:
        raise LeftOutError(_OUTSIDE)
    types = {field_name(field.name): _item(field.value, catalog) for field in cls.fields}
    constructors = []
    for member in cls.constructors:
        targets = {parameter_name(param.name): field_name(param.name.rstrip("_")) for param in member.params}
        if member.role in ("default", "values") and set(targets.values()) <= types.keys():
            parameters = {name: types[target] for name, target in targets.items()}
            renamed = {name: target for name, target in targets.items() if name != target}
            constructors.append(ConstructorPlan("values", parameters, renamed))
        elif member.role == "allocator":
            constructors.append(ConstructorPlan("array"))
        elif member.role != "cast":
            catalog.members_left_out[cls.key, member.signature] = "its parameters are not the struct's fields"
    plan = replace(
        _plan(cls, catalog, "cpp.Struct", f"A struct of {', '.join(types)}. It also unpacks like a tuple."),
        constants={},
        constructors=tuple(constructors),
        descriptors=tuple(
            Descriptor(name, "Member", item.returned, item.runtime) for name, item in types.items()
        ),
    )
    catalog.add(cls, plan, javacpp("Struct"))


def _iterator(cls: Class, catalog: Catalog) -> None:
    outer = catalog.binding.api.get(cls.key.rpartition(".")[0])
    if outer is None or outer.kind != "vector":
        raise LeftOutError(_OUTSIDE)
    catalog.need(outer)
    catalog.provided[cls.key] = Import("pagebind_runtime.javacpp.sequences", "Cursor")
    catalog.bases[cls.key] = javacpp("Cursor")


def plan_from_entry(cls: Class, catalog: Catalog) -> None:
    """A class of the runtime, one that derives from such, or one that only stands between two others."""
    entry, semantics = catalog.entries.get(cls.cpp_name), catalog.binding.semantics
    if entry is None or not entry.runtime:
        if not cls.bases or (
            cls.methods and any(m.role not in ("position", "get_pointer") for m in cls.methods)
        ):
            raise LeftOutError("it has no semantics" if cls.cpp_name.startswith("torch::optim") else _OUTSIDE)
        parent = catalog.binding.api[cls.bases[0]]
        if parent.kind not in ("options_base", "optimizer_state"):
            raise LeftOutError(_OUTSIDE)
        catalog.add(
            cls,
            ClassPlan(
                catalog.name(cls), COMMON, catalog.doc(cls, f"`{cls.cpp_name}`."), (catalog.need(parent),)
            ),
        )
        return
    source, base = catalog.runtime_class(entry)
    if not (cls.bases or entry.members or cls.kind == "module"):
        catalog.provided[cls.key], catalog.bases[cls.key] = source, base
        return
    parent_name, alias = catalog.parent(cls), f"_{source.name}"
    catalog.imports.append(replace(source, alias=alias))
    scope = Scope(
        functions=catalog.binding.callables.functions() | _class_names(entry.members.values(), catalog)
    )
    constants = {name: catalog.respelling.expression(code, scope) for name, code in entry.members.items()}
    if cls.kind == "module":
        constants["_cpp_name"] = quote(cls.cpp_name)
    module = next((each for each in semantics.modules.values() if cls.cpp_name in cpp_names(each)), None)
    doc = catalog.doc(cls, entry.doc or (module.doc if module else f"`{cls.cpp_name}`."))
    bases = (alias, *filter(None, [parent_name]))
    catalog.add(cls, ClassPlan(catalog.name(cls), entry.family, doc, bases, constants), base)


def _class_names(members: Iterable[Code], catalog: Catalog) -> dict[str, str]:
    """The classes of the pages that an entry's members name."""
    named = (catalog.binding.api.get(name) for code in members for name in sorted(code.names))
    return {cls.identifier: catalog.need(cls) for cls in named if cls}


VALUE_PLANNERS: Mapping[Kind, Planner] = {
    "tag": _tag,
    "variant": _variant,
    "optional": _optional,
    "vector": _vector,
    "tuple": _tuple,
    "struct": _struct,
    "iterator": _iterator,
    "other": plan_from_entry,
}
