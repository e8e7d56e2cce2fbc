"""From what a parameter, result or field holds to the runtime type that converts it."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Literal

from pagebind.backends.torch_api.pages.catalog import Catalog, LeftOutError
from pagebind.backends.torch_api.pages.plans import TypePlan
from pagebind.model.api import Class, Value

Use = Literal["field", "operand", "item"]
"""A tensor in a field is kept and may be unset, an operand may stay an array, and an item is kept."""

_BOOLEAN = TypePlan("cpp.BOOLEAN", "bool", "bool", "cpp.BoolPointer", wraps=False)
LONG = TypePlan("cpp.LONG", "int", "int", "cpp.LongPointer", wraps=False)
_INT = TypePlan("cpp.INT", "int", "int", "cpp.IntPointer", wraps=False)
_DOUBLE = TypePlan("cpp.DOUBLE", "float", "float", "cpp.DoublePointer")
_FLOAT = TypePlan("cpp.FLOAT", "float", "float", "cpp.FloatPointer")
_STRING = TypePlan("cpp.STRING", "cpp.Text", "cpp.BytePointer")
_FUNCTION = TypePlan("cpp.FUNCTION", "Callable[..., Any]", "Callable[..., Any]", wraps=False)
_DTYPE = TypePlan("cpp.DTYPE", "Any", "Any", wraps=False)
_DEVICE = TypePlan("cpp.DEVICE", "Any", "Any", wraps=False)
_MODULE = TypePlan("cpp.MODULE", "Core", "Any", wraps=False)
_TENSORS: dict[Use, TypePlan] = {
    "field": TypePlan("cpp.FIELD_TENSOR", "TensorLike", "Tensor", "cpp.TensorReference", wraps=False),
    "operand": TypePlan("cpp.OPERAND", "TensorLike", "TensorOrArray", wraps=False),
    "item": TypePlan("cpp.TENSOR", "TensorLike", "Tensor", wraps=False),
}
_VECTORS = {"int": "cpp.LongVector", "float": "cpp.DoubleVector", "tensor": "cpp.TensorVector"}
_CALLBACK = re.compile(r"(function_t|Function|Closure|Mapper)$")
_SEQUENCES = {"int": "cpp.Integers", "float": "cpp.Numbers"}


def class_of(value: Value, catalog: Catalog) -> Class | None:
    """The page of a value's type, whatever the page that mentions it calls it."""
    api = catalog.binding.api
    if cls := api.get(value.cls) or (api.by_cpp(value.cpp) if value.cpp else None):
        return cls
    entries = (name for name, entry in catalog.entries.items() if value.name in entry.java)
    return next(filter(None, map(api.by_cpp, entries)), None)


def type_of(value: Value, catalog: Catalog, use: Use) -> TypePlan:
    """Raises LeftOutError for a type that has no Python form."""
    cpp = str(value.cpp or "")
    match value.form:
        case "bool":
            return _BOOLEAN
        case "int":
            return _INT if cpp == "int" else LONG
        case "float":
            return _FLOAT if cpp == "float" else _DOUBLE
        case "string":
            return _STRING
        case "tensor":
            return _TENSORS[use]
        case "function":
            return _FUNCTION
        case "array":
            return _array(value.items[0], value.length or 0, catalog)
        case "tuple" if value.name.endswith("Pointer") and len(set(value.items)) == 1:
            return _array(value.items[0], len(value.items), catalog, expands=False)
    if cpp == "torch::ScalarType" or value.name.endswith("ScalarType"):
        return _DTYPE
    if cpp == "torch::Device" or value.name == "Device":
        return _DEVICE
    cls = class_of(value, catalog)
    if cls and cls.kind in ("module", "module_base"):
        return _MODULE
    if value.form == "vector" and cls and cls.kind != "vector":  # a Java array, whose class is its items'
        cls = None
    if value.form == "vector" and value.cpp and value.cpp.name == "torch::ArrayRef":
        if value.items[0].form == "int":
            return TypePlan("cpp.LongArrayRef", "cpp.Integers", "cpp.LongArrayRef")
        cls = None
    if cls is None:
        return _without_class(value, catalog, use)
    return _of_class(cls, value, catalog)


def _of_class(cls: Class, value: Value, catalog: Catalog) -> TypePlan:
    name = catalog.need(cls)
    plan = TypePlan(name, name, name)
    if cls.kind == "optional":
        item = value.items[0] if value.form == "optional" else cls.items[0]
        held = type_of(item, catalog, "operand")
        plan = replace(plan, accepted=f"{held.accepted} | {name} | None")
        return replace(plan, runtime=f"cpp.Sized({name}, {held.runtime})") if item.form == "array" else plan
    if cls.kind == "variant":
        others = [type_of(item, catalog, "operand").accepted for item in cls.items if item.form != "tag"]
        return replace(plan, accepted=" | ".join(["cpp.Choice", *others]))
    if cls.kind == "tag":
        return replace(plan, accepted=f"{name} | type[{name}] | str")
    if cls.kind == "vector":
        return replace(plan, accepted=_SEQUENCES.get(cls.items[0].form, f"{name} | Iterable[Any]"))
    if cls.kind == "tuple":
        return replace(plan, accepted=f"{name} | tuple[Any, ...]")
    return plan if cls.kind in ("options", "options_base") else replace(plan, accepted="Any")


def _array(item: Value, length: int, catalog: Catalog, *, expands: bool = True) -> TypePlan:
    element = type_of(item, catalog, "item")
    pointer = element.reference or element.returned
    runtime = f"cpp.Fixed({element.runtime}, {length}{'' if expands else ', expands=False'})"
    accepted = _SEQUENCES.get(item.form, f"Sequence[int | None] | {element.accepted}")
    return TypePlan(runtime, accepted, pointer)


def _without_class(value: Value, catalog: Catalog, use: Use) -> TypePlan:
    if value.form == "vector" and (form := value.items[0].form) in _VECTORS:
        return TypePlan(_VECTORS[form], _SEQUENCES.get(form, "Iterable[TensorLike]"), _VECTORS[form])
    if value.form == "optional":
        return nullable(type_of(value.items[0], catalog, "operand"))
    # C++ gives callbacks an alias such as `distance_function_t`, and the pages stop there.
    if value.form == "opaque" and _CALLBACK.search(str(value.cpp or value.name)):
        return nullable(_FUNCTION) if use == "field" else _FUNCTION
    raise LeftOutError(f"its type {value.cpp or value.name} has no page and no Python form")


def nullable(held: TypePlan = _MODULE) -> TypePlan:
    return TypePlan(f"cpp.Nullable({held.runtime})", f"{held.accepted} | None", "Any", "cpp.Reference", False)


def any_length(item: Value, catalog: Catalog) -> TypePlan:
    """The content of an optional. JavaCPP uses one optional class for arrays of every length."""
    return _array(item.items[0], 0, catalog) if item.form == "array" else type_of(item, catalog, "operand")
