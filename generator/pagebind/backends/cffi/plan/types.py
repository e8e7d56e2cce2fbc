"""The classes of a package, as its module `_types` spells them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pagebind.backends.cffi.binding.model import Binding, Callback, Function, Struct
from pagebind.backends.cffi.installed.ctype import CType, Record
from pagebind.backends.cffi.plan.spelling import (
    ADDRESS,
    accessor,
    c_type,
    callable_alias,
    class_of,
    given,
    kind,
    literal,
    number_type,
    storage_kind,
    taken,
    unmangled,
)
from pagebind.model.declarations import Declaration
from pagebind.model.literals import quote

Describe = Callable[[str, Declaration], str]


@dataclass(frozen=True)
class StructClass:
    name: str
    bases: tuple[str, ...]
    doc: str
    attributes: tuple[str, ...]


@dataclass(frozen=True)
class CallbackClass:
    name: str
    doc: str
    alias: str
    callable: str
    params: tuple[tuple[str, str], ...]
    returns: str
    signature: tuple[str, ...]


def shapes_of(binding: Binding) -> dict[Record, str]:
    """A name for each struct that a function pointer passes by value: libffi must know its members."""
    records = (each.ctype.record for callback in binding.callbacks for each in callback.signature.passings)
    return {record: f"shape_{number}" for number, record in enumerate(dict.fromkeys(filter(None, records)))}


def shape_declaration(record: Record) -> str:
    def member(ctype: CType, name: str) -> str:
        item = ctype.item
        spelling = (
            shape_declaration(item.record)
            if item.record
            else ADDRESS
            if item.kind == "pointer"
            else number_type(item)
        )
        return f"{spelling} {name}{''.join(f'[{length}]' for length in ctype.lengths)};"

    return f"struct {{ {' '.join(member(each.type, f'm{i}') for i, each in enumerate(record.members))} }}"


def callback_class(callback: Callback, shapes: dict[Record, str], describe: Describe) -> CallbackClass:
    signature = callback.signature
    result, *params = (
        shapes[each.ctype.record] if each.ctype.record else c_type(each) for each in signature.passings
    )
    has_shapes = any(each.form == "value" for each in signature.passings)
    arguments = (
        quote(f"{result}(*)({', '.join(params) or 'void'})"),
        *(kind(each, shapes) for each in signature.passings),
        *["api=_shapes"] * has_shapes,
    )
    returned = "object" if signature.result.form == "void" else taken(signature.result)
    return CallbackClass(
        name=callback.name,
        doc=describe(callback.declaration, callback.page),
        alias=callable_alias(callback.name),
        callable=f"Callable[[{', '.join(given(each.passing) for each in signature.params)}], {returned}]",
        # A subclass gets one type of what it may be called with, so pointers are left open.
        params=tuple(
            (each.name, taken(each.passing) if each.passing.form in ("number", "value") else "Any")
            for each in signature.params
        ),
        returns=given(signature.result),
        signature=arguments,
    )


def struct_classes(binding: Binding, describe: Describe) -> list[StructClass]:
    """Each after its base, and after the classes that are nested in it."""
    structs = {each.name: each for each in binding.structs}
    nested: dict[str, dict[str, str]] = {}
    for each in binding.classes:
        outer, _, inner = each.page.qualified_name.rpartition(".")
        nested.setdefault(outer, {})[inner] = each.name
    constants: dict[str, list[str]] = {}
    for constant in binding.constants:
        if not isinstance(constant.value, Function):
            line = f"{constant.name}: Final = {literal(constant.value)}"
            constants.setdefault(constant.member.owner.qualified_name, []).append(line)
    defined = {each.name for each in binding.classes} - structs.keys()

    def visit(name: str, within: frozenset[str]) -> Iterator[StructClass]:
        struct = structs.get(name)
        if struct is None or name in defined or name in within or struct.base in within:
            return
        inner = nested.get(struct.page.qualified_name, {})
        for other in (struct.base, *inner.values()):
            yield from visit(other, within | {name})
        defined.add(name)
        fields = {field.name for field in struct.fields}
        aliases = [
            f"{alias} = {unmangled(each)}"
            for alias, each in inner.items()
            if each in defined and alias.isidentifier() and alias not in fields
        ]
        aliases += constants.get(struct.page.qualified_name, ())
        yield _struct_class(struct, structs.get(struct.base), aliases, describe)

    return [cls for name in structs for cls in visit(name, frozenset())]


def _struct_class(struct: Struct, base: Struct | None, aliases: list[str], describe: Describe) -> StructClass:
    item = "float" if struct.numbers.startswith(("Float", "Double")) else "int"
    own = "_c.Handle" if struct.is_opaque else f"_c.Numbers[{item}]" if struct.numbers else "_c.Struct"
    bases = [base.name] if base else []
    bases += [own] * (base is None or base.is_opaque != struct.is_opaque)
    attributes = [f"_size = {struct.size}"] * (struct.size is not None)
    attributes += [f"_numbers = {class_of(struct.numbers)}"] * bool(struct.numbers)
    attributes += aliases
    for field in struct.fields:
        cls, arguments = accessor(field.storage, "Field")
        options = ", writable=False" * (not field.storage.writable) + ", is_bits=True" * bool(
            field.storage.bits
        )
        doc = quote(describe(field.declaration, field.member.declaration))
        attributes.append(
            f"{field.name}: _c.{cls}{arguments} = _c.{cls}({field.offset}, lambda: {storage_kind(field.storage)}, {doc}{options})"
        )
    summary = struct.spelling or struct.page.name
    return StructClass(struct.name, tuple(bases), describe(summary, struct.page), tuple(attributes))
