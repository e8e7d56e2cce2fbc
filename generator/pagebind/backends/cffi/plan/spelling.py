"""How a passing is spelled: as a type for cffi, as an annotation, and as a kind of the runtime."""

from __future__ import annotations

import math
from collections.abc import Mapping

from pagebind.backends.cffi.binding.model import Passing, Storage
from pagebind.backends.cffi.binding.names import RUNTIME_CLASSES
from pagebind.backends.cffi.installed.ctype import CType, Record
from pagebind.model.literals import quote

ADDRESS = "uintptr_t"
_REALS = {4: "float", 8: "double"}


def number_type(ctype: CType) -> str:
    """For cffi, which would take a `char` for a string of one byte."""
    match ctype.kind:
        case "bool":
            return "_Bool"
        case "int":
            return f"{'u' * (not ctype.signed)}int{8 * ctype.size}_t"
        case "complex":
            return f"{_REALS[ctype.size // 2]} _Complex"
    return _REALS.get(ctype.size, "long double")


def literal(value: object) -> str:
    if isinstance(value, str):
        return quote(value)
    return f'float("{value}")' if isinstance(value, float) and not math.isfinite(value) else repr(value)


def c_type(passing: Passing) -> str:
    return (
        number_type(passing.ctype)
        if passing.form == "number"
        else "void"
        if passing.form == "void"
        else ADDRESS
    )


def class_of(name: str) -> str:
    """Through its module, since a parameter or a field often has the name of its type."""
    return name if name == "bool" else f"_c.{name}" if name in RUNTIME_CLASSES else f"_t.{unmangled(name)}"


def unmangled(name: str) -> str:
    """An alias of a class such as `__mpz_struct`, whose own name Python would change within another class."""
    return f"_Class{name}" if name.startswith("__") else name


def given(passing: Passing) -> str:
    """The annotation of what Python gets."""
    match passing.form:
        case "void":
            return "None"
        case "number":
            plain = passing.ctype.kind if passing.ctype.kind in ("float", "complex") else "int"
            return class_of(passing.cls) if passing.cls else plain
        case "value":
            return class_of(passing.cls)
        case "refs":
            return "_c.PointerPointer | _c.MaybeNone"
    return f"{'_c.Str' if passing.is_only_text else class_of(passing.cls)} | _c.MaybeNone"


def taken(passing: Passing) -> str:
    """The annotation of what Python may give."""
    cls = class_of(passing.cls)
    match passing.form:
        case "number":
            return "int" if passing.ctype.kind in ("int", "bool") else given(passing)
        case "ref":
            return f"{cls} | None"
        case "refs":
            return f"_c.Pointers[{cls}]"
        case "function":
            return f"{cls} | _t.{callable_alias(passing.cls)} | None"
        case "data":
            return _buffer(passing)
    return given(passing)


def callable_alias(cls: str) -> str:
    return f"_Callable_{cls}"


def _buffer(passing: Passing) -> str:
    if passing.element == "void":
        return "_c.Writable" if passing.writes and not passing.is_text else "_c.Readable"
    if passing.element == "int8" and (passing.is_text or not passing.writes):
        return "_c.Text"
    item = "int" if passing.element.startswith(("int", "bool")) else "float"
    return f"_c.{'Out' if passing.writes else 'In'}[{class_of(passing.cls)}, {item}]"


def kind(passing: Passing, shapes: Mapping[Record, str] | None = None) -> str:
    """`shapes` names the structs that a function pointer passes by value."""
    cls = class_of(passing.cls)
    match passing.form:
        case "void":
            return "None"
        case "number":
            return f'_c.Number("{number_type(passing.ctype)}"{f", {cls}" * bool(passing.cls)})'
        case "data" if passing.is_only_text:
            return f"_c.String(writes={passing.writes})"
        case "data":
            return f"_c.Data({cls}, {buffer_arguments(passing)})"
        case "refs":
            return f"_c.Refs({cls}{item_arguments(passing)})"
        case "value":
            shape = f', "{shapes[passing.ctype.record]}", _shapes' if shapes and passing.ctype.record else ""
            return f"_c.Value({cls}{shape})"
    return f"_c.{passing.form.title()}({cls})"


def buffer_arguments(passing: Passing) -> str:
    return f'"{passing.element}", writes={passing.writes}' + ", takes_text=True" * (
        passing.is_text and passing.writes
    )


def item_arguments(passing: Passing) -> str:
    """What the buffers in a list for `T **` must be."""
    return f', "{passing.element}", {passing.writes}' if passing.element else ""


def storage_kind(storage: Storage) -> str:
    item = kind(storage.passing)
    if storage.bits:
        return f"_c.Bits({item}, {storage.bits[0]}, {storage.bits[1]}, signed={storage.passing.ctype.stores_sign})"
    if storage.lengths:
        stride = f", stride={storage.stride}" * bool(storage.stride)
        return f"_c.Array({item}, {class_of(storage.whole)}, {', '.join(map(str, storage.lengths))}{stride})"
    return f"_c.Indexed({item}, {kind(storage.indexed)})" if storage.indexed else item


def accessor(storage: Storage, noun: str) -> tuple[str, str]:
    """The runtime's class for a `Field` or a `Variable`, and its type arguments."""
    if storage.indexed or len(storage.lengths) > 1:
        return f"Any{noun}", ""
    types = f"{given(storage.passing)}, {taken(storage.passing) if storage.writable else '_c.Never'}"
    return (
        (f"Array{noun}", f"[{class_of(storage.whole)}, {types}]") if storage.lengths else (noun, f"[{types}]")
    )
